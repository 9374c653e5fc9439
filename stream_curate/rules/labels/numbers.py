"""Numbers that a scorer does not see through, and whether the problem allows them to be respelled."""

import re
from dataclasses import dataclass

from stream_curate.rules.labels.scorers import Scorer

LEADING_ZERO = "the number has a leading zero"
DIGIT_STRING = "the number has a leading zero, or is a digit string"
TRAILING_ZERO = "the number has trailing decimal zeros"
THOUSANDS = "the number has thousands separators"
THOUSANDS_OR_LIST = "the number has thousands separators, or is a list"

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SEPARATOR = re.compile(r",\\! ?|\{,\}|\\,|,")
_NUMBER = re.compile(
    rf"(?P<sign>-?(?:\\\$)?)(?P<whole>\d+|[1-9]\d{{0,2}}(?:(?:{_SEPARATOR.pattern})\d{{3}})+)(?P<decimals>\.\d+)?"
    r"(?P<unit> ?\\%|\^\\circ|\^\{\\circ\}| ?\\text\{ [a-z ]+\})?",
    re.ASCII,
)

# What a problem, in lower case, says when its answer is more than a quantity.
_DIGIT_STRING = re.compile(
    r"digit|code|string|password|binary|ternary|octal|base[ -]?\$?\d|base[ -]|repetend|repeating|recurring|period of"
    r"|\b(?:bits?|bytes?|pin|zip|serial|phone|plate|version|bearing|padded|leading zeros?|odometer|display)\b"
    r"|clock|date|what time|time (?:is|was|will) it"
    r"|\bwhen (?:do|does|did|will|should|must)\b|\b[ap]\.m\b|\d ?[ap]m\b| 0\d"
)
_PRECISION = re.compile(
    r"decimal|hundredth|thousandth|significant|accura|precision|correct to|\bsig\.? ?fig|(?:\b|\d)(?:d\.?p|s\.?f)\b"
    r"|nearest\W+(?:0?\.\d|(?:one.)?tenth|cent\b|penny|1/10|frac|10\^)|to (?:\d|one|two|three|four) places?"
    r"|\bround(?:ed)?\b[^?]{0,40}\bto\b(?! the nearest (?:integer|whole))"
)
_MONEY_CUES = ("\\$", "dollar", "cost", "price", "pay", "paid", "yuan", "euro")
_LIST_CUES = ("find all", "determine all", "list", "separated", "respectively", "coordinates", "ordered", "what are")
_PLURAL_CUES = ("values", "solutions", "roots", "and how", "and what", "and the", "and its", "and find", "pair")
_SEVERAL = re.compile(
    r"\b(?:solve|which|(?:find|determine|compute|give) (?:the )?(?:two|three|both|each|every))\b"
    r"|\b(?:each|both)\b[^.,]*\?"
)
_ONE_QUANTITY = re.compile(
    r"how (?:many|much|far|long)|\b(?:what is|find|compute|determine|calculate) the (?:total|sum|product|number of"
    r"|area|volume|remainder|(?:largest|smallest|greatest|least|maximum|minimum) (?:possible )?(?:value|number)\b)"
    r"|\b(?:dollars|euros|yuan|costs?|price|salary)\b|\\\$"
)
_ENGLISH = re.compile(r"\b(?:the|what|how|find|compute|calculate|evaluate|simplify|of|is)\b")
_OTHER_SCRIPT = re.compile("[\u0400-\u06ff\u0900-\u0e7f\u3040-\ud7af]")  # The cues are English.


@dataclass(frozen=True)
class OddNumber:
    """A number with a spelling that the scorer does not see through."""

    sign: str
    whole: str
    decimals: str
    unit: str
    grouped: bool


def is_plain_number(label: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(label.replace(",", "")) and _NUMBER.fullmatch(label))


def odd_number(label: str, scorer: Scorer) -> OddNumber | None:
    match = _NUMBER.fullmatch(label)
    if not match:
        return None
    sign, whole, decimals, unit = match.groups("")
    grouped = not whole.isdigit()
    padded = (whole.startswith("0") and whole != "0") or decimals.endswith("0")
    if scorer is Scorer.SYMPY:
        odd = "\\," in whole
    elif scorer is Scorer.ANSWER_LINE:
        odd = padded or "\\," in whole or ("," in re.sub(r",\\!|\{,\}", "", whole) and bool(decimals or "-" in sign))
    else:
        odd = padded or grouped
    return OddNumber(sign, whole, decimals, unit, grouped) if odd else None


def judge_number(number: OddNumber, problem: str) -> tuple[str | None, str]:
    """Return the fault, if the problem leaves one, and the number with every safe repair."""
    whole, decimals, fault = number.whole, number.decimals, None
    if decimals.endswith("0") and not _precision_is_asked(decimals, problem):
        fault = TRAILING_ZERO
        # `27.000` is a thousand times more in much of Europe, and `3.10` can be a time or a date.
        if decimals != ".000" and (decimals == ".0" or not _may_be_digit_string(problem)):
            decimals = decimals.rstrip("0").rstrip(".")
    if number.grouped:
        if _may_be_list(number, problem):
            return THOUSANDS_OR_LIST, f"{number.sign}{whole}{number.decimals}{number.unit}"
        fault, whole = THOUSANDS, _SEPARATOR.sub("", whole)
    elif whole.startswith("0") and whole != "0":
        # Contests pad to three digits. Anything longer is more likely a code or a repeating decimal.
        if len(whole) > 3 or number.decimals or _may_be_digit_string(problem):
            return DIGIT_STRING, f"{number.sign}{whole}{number.decimals}{number.unit}"
        fault, whole = LEADING_ZERO, str(int(whole))
    sign = number.sign.lstrip("-") if whole + decimals == "0" else number.sign
    return fault, f"{sign}{whole}{decimals}{number.unit}"


def _mentions(problem: str, cues: tuple[str, ...]) -> bool:
    return any(map(problem.__contains__, cues))


def _in_other_script(problem: str) -> bool:
    return not problem.isascii() and _OTHER_SCRIPT.search(problem) is not None


def _precision_is_asked(decimals: str, problem: str) -> bool:
    is_cents = len(decimals) == 3 and decimals != ".00"
    return bool(_PRECISION.search(problem)) or (is_cents and _mentions(problem, _MONEY_CUES))


def _may_be_digit_string(problem: str) -> bool:
    return bool(_DIGIT_STRING.search(problem)) or _in_other_script(problem)


def _may_be_list(number: OddNumber, problem: str) -> bool:
    """A bare comma is a thousands separator only on positive evidence."""
    if number.sign.endswith("$") or not number.whole.replace(",", "").isdigit():
        return False  # `\$1,250`, `1{,}250` and `1,\!250` are how one number is typeset.
    if ",0" in number.whole:
        # No list of quantities has `000` or `017` in it, but one of digit strings may, and so may a decimal comma.
        if number.whole.count(",") == 1 and not number.decimals and not _ENGLISH.search(problem):
            return True
        return (_mentions(problem, _LIST_CUES) or bool(_SEVERAL.search(problem))) and _may_be_digit_string(problem)
    return (
        not (number.decimals or _ONE_QUANTITY.search(problem))
        or bool(_SEVERAL.search(problem))
        or _mentions(problem, _LIST_CUES)
        or _mentions(problem, _PLURAL_CUES)
        or problem.count("?") > 1
        or len(re.findall("__+", problem)) > 1
        or _in_other_script(problem)
    )
