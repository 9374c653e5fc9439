"""Whether the problem allows an oddly written number to be respelled."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from stream_curate.rules.labels.numbers import (
    DIGIT_STRING,
    LEADING_ZERO,
    SEPARATOR,
    THOUSANDS,
    THOUSANDS_OR_LIST,
    TRAILING_ZERO,
    OddNumber,
)
from stream_curate.text.questions import last_question

# What a question, in lower case, says when it asks for digits and not for a quantity.
_DIGIT_STRING = re.compile(
    r"\b(?:last|final|first|rightmost|what|which|the|these)(?: are)?(?: the)? (?:\S+ ){0,2}digits\b"
    r"|digit (?:number formed|code|string|sequence)|repetend|repeating|recurring|\bperiod of"
    r"|\b(?:code|string|password|binary|ternary|octal|bits|pin|serial|phone|plate|bearing|padded|leading zeros?)\b"
    r"|base[ -]\$?(?:[2-9]|1[1-6]|two|three)\b|末.{0,3}位|后.{0,2}位|编号|号码|密码|进制|循环节"
)
_ZERO_PADDED = re.compile(r" 0\d")
_TIME_OR_DATE = re.compile(
    r"clock|\bdate\b|what time|time (?:is|was|will) it|\bwhen (?:do|does|did|will|should|must)\b"
)
_PRECISION = re.compile(
    r"decimal|hundredth|thousandth|significant|accura|precision|correct to|\bsig\.? ?fig|(?:\b|\d)(?:d\.?p|s\.?f)\b"
    r"|nearest\W+(?:0?\.\d|(?:one.)?tenth|cent\b|penny|1/10|frac|10\^)|to (?:\d|one|two|three|four) places?"
    r"|\bround(?:ed)?\b[^?]{0,40}\bto\b(?! the nearest (?:integer|whole))"
)
_MONEY_CUES = ("\\$", "dollar", "cost", "price", "pay", "paid", "yuan", "euro")
# What a question says when it asks for several values, and when it asks for one.
_SEVERAL = re.compile(
    r"\b(?:list|separated|coordinates|what are|what values|solve|which \w{3,}s|the point|values|solutions"
    r"|roots|ordered|(?:find|determine|compute|give) (?:the )?(?:all|two|three|both|each|every))\b"
    r"|\bmax\w* and min|\bmin\w* and max|所有"
)
_SECOND_QUESTION = re.compile(
    r"\band (?:how|what|find|determine|calculate)\b|\b(?:is|are) each\W{0,3}$|respectively\W{0,3}$|分别"
    r"|__[^_]{1,80}[^_\\]{3}\\?_\\?_"
)
_ONE_QUANTITY = re.compile(
    r"how (?:many|much|far|long)|\bthe (?:\w+ )?(?:total|sum|product|number of|area|volume|remainder|difference)\b"
    r"|\b(?:what is|find|compute|determine|calculate) the (?:largest|smallest|greatest|least|maximum|minimum)\b"
    r"|\$?[a-z] ?\+ ?[a-z]\W{0,5}$|多少|几种|个数|之和|余数"
)
_ENGLISH = re.compile(r"\b(?:the|what|how|find|compute|calculate|evaluate|simplify|solve|which|equals|of|is|are|and)\b")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_CONTEST_WIDTH = 3  # The AIME pads its answers to three digits.


class Reading(Enum):
    """What the problem shows an oddly written number to be."""

    QUANTITY = auto()
    AS_WRITTEN = auto()  # A list, a string of digits or a time, which a correct response writes as the label does.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Respelling:
    """The fault of a number, if it has one, and how to write it. `text` is None where no spelling is safe."""

    fault: str | None
    text: str | None


def respell_number(number: OddNumber, problem: str | None) -> Respelling:
    """Write a number as a solver would. `problem` is None where the label is known to be one quantity."""
    whole, decimals, fault, reading = number.whole, number.decimals, None, Reading.QUANTITY
    if decimals.endswith("0") and not (problem and _precision_is_asked(decimals, problem.lower())):
        fault, decimals = TRAILING_ZERO, decimals.rstrip("0").rstrip(".")
        if problem is not None:
            reading = _read_trailing_zeros(number, problem)
    if number.grouped:
        fault, whole = THOUSANDS, SEPARATOR.sub("", whole)
        if problem is not None and (commas := _read_commas(number, problem)) is not Reading.QUANTITY:
            fault, reading = THOUSANDS_OR_LIST, commas
    elif whole.startswith("0") and whole != "0":
        fault, whole = LEADING_ZERO, whole.lstrip("0") or "0"
        if problem is not None and (zeros := _read_leading_zeros(number, problem)) is not Reading.QUANTITY:
            fault, reading = DIGIT_STRING, zeros
    if reading is Reading.UNKNOWN:
        return Respelling(fault, None)
    if reading is Reading.AS_WRITTEN:
        whole, decimals = number.whole, number.decimals
    sign = number.sign.lstrip("-") if whole + decimals == "0" else number.sign
    return Respelling(fault, f"{sign}{whole}{decimals}{number.unit}")


def _precision_is_asked(decimals: str, problem: str) -> bool:
    is_cents = len(decimals) == 3 and decimals != ".00"
    return bool(_PRECISION.search(problem)) or (is_cents and any(map(problem.__contains__, _MONEY_CUES)))


def _cues_apply(problem: str) -> bool:
    """The cues are English and Chinese, so their absence says nothing about a problem in another language."""
    return bool(_ENGLISH.search(problem.lower()) or _CHINESE.search(problem))


def _read_trailing_zeros(number: OddNumber, problem: str) -> Reading:
    if number.decimals == ".000" and len(number.whole) <= 3:
        return Reading.UNKNOWN  # `27.000` is a thousand times more in much of Europe.
    may_be_time = len(number.decimals) == 3 and _TIME_OR_DATE.search(last_question(problem))
    return Reading.AS_WRITTEN if may_be_time else Reading.QUANTITY


def _read_leading_zeros(number: OddNumber, problem: str) -> Reading:
    question = last_question(problem)
    if not _ONE_QUANTITY.search(question) and (_DIGIT_STRING.search(question) or _ZERO_PADDED.search(problem)):
        return Reading.AS_WRITTEN
    # Anything wider than a contest's answer is more likely a code or a repeating decimal.
    if len(number.whole) > _CONTEST_WIDTH or number.decimals or not (problem.isascii() or _cues_apply(problem)):
        return Reading.UNKNOWN
    return Reading.QUANTITY


def _read_commas(number: OddNumber, problem: str) -> Reading:
    if number.sign.endswith("$") or number.decimals or not number.whole.replace(",", "").isdigit():
        return Reading.QUANTITY  # `\$1,250`, `1{,}250` and `1,\!250` are how one number is typeset.
    if not _cues_apply(problem):
        # One comma may be a decimal comma, and several may part a list.
        return Reading.QUANTITY if ",0" in number.whole and number.whole.count(",") > 1 else Reading.UNKNOWN
    question = last_question(problem)
    if ",0" in number.whole:
        # No list of quantities has `000` or `017` in it, but one of digit strings may.
        several = bool(_DIGIT_STRING.search(question)) and _asks_for_several(question)
    else:
        question_marks = problem.count("?") + problem.count("？")
        several = question_marks > 1 or bool(_SECOND_QUESTION.search(question)) or _asks_for_several(question)
    return Reading.AS_WRITTEN if several else Reading.QUANTITY


def _asks_for_several(question: str) -> bool:
    """The first cue decides: "the sum of all values" is one number, and "all values whose sum is 9" are several."""
    several, one = _SEVERAL.search(question), _ONE_QUANTITY.search(question)
    return several is not None and (one is None or (several.start() < one.start() and not one[0].startswith("how")))
