"""Where a problem asks for something, in English and Chinese. Every pattern here reads text in lower case."""

import re

_VERBS = (
    "find|determine|calculate|compute|evaluate|solve|simplify|estimate|identify|derive|predict|compare|discuss|judge"
    "|factor|factorize|factorise|convert|construct|describe|investigate|list|count|sketch|fill in|write (?:down|out|the"
    "|an?)|express|state|give|provide"
)
PROVE = r"prove|show(?= that|:| \$)|demonstrate that|verify that|求证|证明(?![)）了])"
# A verb is a request only at the start of a clause. In "they find a coin" it tells a story.
CLAUSE_START = (
    r"(?:^|[.,:;?!)\]}$*>\n，。：；？）、①-⑩]|\b(?:and|then|also|please|hence|now|first|try to|directly))\s{0,8}"
)
_REQUEST = re.compile(
    rf"{CLAUSE_START}(?:{_VERBS}|{PROVE})\b|\bwhat\b|\bhow (?:many|much|long|far|old)\b|[?？]"
    r"|(?<![要需追])求|计算(?![机器])|化简|解(?:下列)?(?:方程|不等式)|判断|写出|证明|多少|是否|讨论"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?![a-z0-9])|(?<=[。？！])(?=.)")
_END_READ = 1500  # Characters. The question is at the end, and a problem can be megabytes long.


def requests(text: str) -> bool:
    """Say whether the text holds a question, or a command such as "find"."""
    return _REQUEST.search(text) is not None


def questions(problem: str) -> list[str]:
    """Return the sentences that ask something, in lower case. If none does, the last one leaves a gap to fill."""
    sentences = [sentence.lower() for sentence in _SENTENCE_END.split(problem.strip()[-_END_READ:])]
    return list(filter(requests, sentences)) or sentences[-1:]
