"""Problems that ask several things, of which a label answers one."""

import re
from collections import defaultdict
from itertools import pairwise

from stream_curate.rules.fitness.row import Check, Row
from stream_curate.text.answers import answer_value
from stream_curate.text.questions import SEEK, last_question, requests, sentences

_SERIES = ["1234", ("i", "ii", "iii", "iv"), "ⅰⅱⅲⅳ", "abcd", "①②③④", "⑴⑵⑶⑷"]
_PLACES = {ordinal: (series, place) for series, run in enumerate(_SERIES) for place, ordinal in enumerate(run)}
_ORDINAL = "[1-4a-dⅰ-ⅳ]|iii?|iv|i"
# Each style has a pattern of its own, which starts with a character to which Python skips quickly.
_STYLES = [
    re.compile(rf"[(（](?<![a-z0-9^_}}'].) ?(?:\\[a-z]{{4,6}}\{{)?({_ORDINAL})\}}? ?[)）]"),
    re.compile(rf"[\n>*;；。:：.?](?<!\d\.) ?\$?({_ORDINAL})(?:[)）、]|\.(?=[ *]))"),
    re.compile(r"([①-④⑴-⑷])"),
    re.compile(rf"part ({_ORDINAL})\b"),
]
# Translated sets often put each bracket of a marker in math mode, as in `$($I$)$`.
_LONE_BRACKET = re.compile(r"\$([()])\$|\\\\?\(([()])\\\\?\)")
_CONDITIONS = re.compile(
    r"such that|so that|satisf|condition|propert|\brules?\b|requirement|constraint|criteri|\bholds?\b|\bknown\b"
    r"|\bfor which\b|\btrue\b|\bwhere\b|\bgiven\b|\bif\W{0,3}$|\bways\b|\bsystem\b|满足|条件|性质|规则|已知|方程组"
)
_INTRODUCES_PARTS = re.compile(
    rf"(?:{SEEK}|求|计算) ?[:：](?:\W|br){{0,9}}$"
    r"|(?:in|for|under) (?:each of )?the following (?:cases|situations|scenarios)"
)
_CLAUSE_END = re.compile(r"[.?]\s|[。？]")
_BLANK = re.compile(r"_(?:\\?_)+|\\boxed\{\\text|\\underline\{(?:\\q?quad|\\hspace|\\? )")
_WORDS = re.compile(r"[a-z]{3} |[,;，；]")

# Sets with integer labels often join the parts into one question.
_JOINS_ANSWERS = re.compile(
    r"(?:sum|product) of (?:\w{1,6} ){0,3}(?:answers|results)|please (?:provide|give|find) the (?:value|sum)"
)
_COMBINES = re.compile(
    r"\b(?<!and the )(?:sum|product|difference|ratio|average|mean|total|between|distance)\b"
    r"|[a-z] ?\+ ?[a-z]\W{0,5}$|之[和差积]"
)
_SEVERAL_VALUES = re.compile(r"[,;]|and|or|\\pm|和|或")
_QUESTION_WORD = re.compile(r"\b(?:what|how|which|who|when|where)\b|多少|几|什么|哪")
_REPHRASES = re.compile(r"\W{0,3}(?:that is|in other words|i\.e|specifically|more|equivalently|or\b|hint|note)")
_QUESTION_AFTER_QUESTION = re.compile(r"\?\s[^?.]{0,200}?(?:wh|how)(?:[^?.]|\.\d){0,200}+\?|？[^？。]{1,200}+？")
_FURTHER = re.compile(rf"(?:also|additionally|furthermore),? (?:{SEEK}|what|how)\b")
_ASKS = re.compile(rf"(?:{SEEK}|what|how)\b|求")
_GIVENS_BEGIN = re.compile(r" (?:if|where|given|such that|when|whose|that|with)\b")
_AND_ASKS = re.compile(rf" and (?:also )?(?:{SEEK}|what|how)\b|并求")
_TWO_THINGS = re.compile(
    r"(?:max|min)imum (?:values? )?and (?:the )?(?:max|min)imum|最[大小]值[和与及]最[大小]值"
    r"|^\w+ (?:are )?the values of [^?]{1,40} and "
    r"| and (?:its\b|the corresponding|the (?:value|area|length|equation|m[a-z]{3}mum|sum of all|coordinates"
    r"|probability|perimeter|volume|range of)\b)"
)


def _lists_questions(row: Row) -> bool:
    text = "\n" + _LONE_BRACKET.sub(lambda found: found[1] or found[2], row.lower)
    for style in _STYLES:
        if any(_are_questions(run, text) for run in _numbered_runs(style, text)[-4:]):
            return not _JOINS_ANSWERS.search(text[-200:])
    return False


def _numbered_runs(style: re.Pattern[str], text: str) -> list[list[re.Match[str]]]:
    """Find markers that count up, such as (i), (ii). Others, such as a mention of (i) in (ii), are passed over."""
    runs: dict[int, list[re.Match[str]]] = defaultdict(list)
    found = []
    for marker in style.finditer(text):
        series, place = _PLACES[marker[1]]
        run = runs[series]
        if run and place == _PLACES[run[-1][1]][1] + 1:
            run.append(marker)
            if len(run) == 2:
                found.append(run)
        elif place == 0 or not run:
            runs[series] = [marker]
    return found


def _are_questions(run: list[re.Match[str]], text: str) -> bool:
    """Tell the parts of a problem from numbered conditions, steps and equations."""
    items = [text[marker.end() : after.start() + 1] for marker, after in pairwise(run)] + [text[run[-1].end() :]]
    asking = [requests(item) or bool(_BLANK.search(item)) for item in items]
    if sum(asking) > 1:
        return True
    # One request can also govern every item, as in "Solve: (1) ... (2) ...".
    lead = _CLAUSE_END.split(text[: run[0].start() + 1].rstrip("(（ \n$")[-300:])[-1]
    if _INTRODUCES_PARTS.search(lead[-80:]):
        return True
    if not requests(lead) or _CONDITIONS.search(lead[-80:]) or min(len(item.strip()) for item in items) < 4:
        return False
    # A question in words after the items is the real one, and makes them its givens.
    return not (asking[-1] and _ASKS.search(items[-1])) or lead.rstrip("<br/> ").endswith(":")


def _asks_twice(row: Row) -> bool:
    if row.text.count("?") + row.text.count("？") < 2 or not _QUESTION_AFTER_QUESTION.search(row.lower):
        return False
    said = sentences(row.text)
    direct = [sentence.endswith(("?", "？")) and bool(_QUESTION_WORD.search(sentence)) for sentence in said]
    again = (direct[at] and direct[at - 1] and not _REPHRASES.match(said[at]) for at in range(1, len(said)))
    return any(again) and not _JOINS_ANSWERS.search(said[-1])


def _asks_further(row: Row) -> bool:
    *earlier, last = sentences(row.text)
    return bool(_FURTHER.match(last)) and any(map(requests, earlier))


def _leaves_two_blanks(row: Row) -> bool:
    """Blanks in a pattern or a sum are no questions, so words must stand between these, and no question follow."""
    _, *gaps = _BLANK.split(row.lower)
    return any(map(_WORDS.search, gaps[:-1])) and not requests(gaps[-1])


def _asks_for_two_things(row: Row) -> bool:
    question = last_question(row.text)
    ask = _ASKS.search(question)
    if ask is None or _COMBINES.search(question, ask.end()):
        return False
    wanted = _GIVENS_BEGIN.split(question[ask.start() :], maxsplit=1)[0]
    # A label with several values can answer two things that are asked for in one breath.
    asks_two = _AND_ASKS.search(question, ask.end()) or _TWO_THINGS.search(wanted)
    return bool(asks_two) and not _SEVERAL_VALUES.search(answer_value(row.label))


NUMBERED = Check(
    "multi_part",
    _lists_questions,
    (
        "(1)|( 1 )|（1|\n1)|\n1.|1) |1. |*1.|>1.|1、|I)|I}|I )|I）|\nI.|(i)|\ni)|a)|A)|\na.|\nA.|Ⅰ|Ⅱ|ⅰ|①|⑴|Part "
        "|$)$|\\()",
        "(2)|( 2 )|（2|\n2)|\n2.| 2) |. 2. |; 2. |? 2. |*2.|>2.|2、|II|ii)|b)|B)|\nb.|B.|Ⅱ|ⅱ|②|⑵|Part |$)$|\\()",
    ),
)
_OPENERS = ("Wh", "How", "And", "If", "For", "In ", "At ", "By ")
_GAPS = (" ", "  ", "\n", "\n\n", " \n", "  \n")
REPEATED = Check(
    "multi_part", _asks_twice, ("|".join(["？", *(f"?{gap}{word}" for gap in _GAPS for word in _OPENERS)]),)
)
FURTHER = Check("multi_part", _asks_further, ("Also|Additionally|Furthermore",))
BLANKS = Check("multi_part", _leaves_two_blanks, ("__|_\\_|boxed{\\text|underline{\\|underline{ ",))
PAIRED = Check(
    "multi_part",
    _asks_for_two_things,
    (
        "and also |and find|and determine|and calculate|and compute|and what|and how|and its|and the value|and the area"
        "|and the length|and the equat|and the corr|and the max|and the min|and the sum of|and the coord|and the prob"
        "|and the perim|and the volume|and the range|mum and|mum value and|d the values of"
        "|e the values of|并求|值和最|值与最|值及最",
    ),
)
