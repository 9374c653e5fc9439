"""Where a problem asks for something, in English and Chinese."""

import re

SEEK = "find|determine|calculate|compute|evaluate|solve"
PROVE = r"prove|show(?= that|:| \$)|demonstrate that|verify that"
_OTHER_VERBS = (
    "simplify|estimate|identify|derive|predict|compare|discuss|judge|factor|factori[sz]e|convert|construct|describe"
    "|analy[sz]e|explain|investigate|list|count|sketch|fill in|write (?:down|out|the|an?)|express|state|give|provide"
)


class Command:
    """Verbs at the start of a clause. Elsewhere, as in "they find a coin", a verb only tells a story."""

    def __init__(self, verbs: str) -> None:
        # Python skips quickly to a pattern's first character, so two patterns are faster than their union.
        self._after_mark = re.compile(rf"[.,:;?!)\]}}$*>\n，。：；？）、①-⑩]\s{{0,8}}(?:{verbs})\b")
        self._after_word = re.compile(rf" (?:and|then|also|please|hence|now|first|try to|directly) (?:{verbs})\b")

    def is_in(self, lower: str) -> bool:
        return bool(self._after_mark.search("\n" + lower) or self._after_word.search(" " + lower))


_ANY_COMMAND = Command(f"{SEEK}|{PROVE}|{_OTHER_VERBS}")
_QUESTION_WORD = re.compile(r"what\b|how (?:many|much|long|far|old)\b")
_IN_CHINESE = re.compile(
    r"？|求(?<![要需追]求)|计算(?![机器])|化简|解(?:下列)?(?:方程|不等式)|判断|写出|证明|多少|是否|讨论"
)
_SENTENCE_END = re.compile(r"([.?!](?=\s+[^\sa-z0-9])|[。？！](?=.))\s*")
_ON_THE_FORM = re.compile(r"(?:your|the) (?:final )?answers? (?:as|in|to|with)")
_END_READ = 1500  # Characters. The question is at the end, and a problem can be megabytes long.


def requests(lower: str) -> bool:
    """Say whether a text in lower case holds a question, or a command such as "find"."""
    return (
        "?" in lower
        or _ANY_COMMAND.is_in(lower)
        or bool(_QUESTION_WORD.search(lower) or (not lower.isascii() and _IN_CHINESE.search(lower)))
    )


def sentences(problem: str) -> list[str]:
    """Return the sentences at the end of a problem, in lower case. There is at least one."""
    pieces = _SENTENCE_END.split(problem[-_END_READ:].strip())
    return [(words + mark).lower() for words, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True)]


def last_question(problem: str) -> str:
    """Return, in lower case, the last sentence that asks something, and any later ones on the form of the answer.

    If no sentence asks, the last one leaves a gap to fill.
    """
    said, forms = sentences(problem), []
    while len(said) > 1 and _ON_THE_FORM.search(said[-1]):
        forms.append(said.pop())
    return " ".join([next(filter(requests, reversed(said)), said[-1]), *reversed(forms)])
