"""Numbers that a scorer does not see through."""

import re
from dataclasses import dataclass

from stream_curate.rules.labels.scorers import Scorer

LEADING_ZERO = "the number has a leading zero"
DIGIT_STRING = "the number has a leading zero, or is a digit string"
TRAILING_ZERO = "the number has trailing decimal zeros"
THOUSANDS = "the number has thousands separators"
THOUSANDS_OR_LIST = "the number has thousands separators, or is a list"

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
SEPARATOR = re.compile(r",\\! ?|\{,\}|\\,|,")
_NUMBER = re.compile(
    rf"(?P<sign>-?(?:\\\$)?)(?P<whole>\d+|[1-9]\d{{0,2}}(?:(?:{SEPARATOR.pattern})\d{{3}})+)(?P<decimals>\.\d+)?"
    r"(?P<unit> ?\\%|\^\\circ|\^\{\\circ\}| ?\\text\{ [a-z ]+\})?",
    re.ASCII,
)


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
