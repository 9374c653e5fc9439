"""Whether two answers agree, however each was written down."""

import ast
import re
from enum import Enum, auto
from functools import lru_cache
from math import isclose

from stream_curate.rules.leaks.spelling import fold
from stream_curate.rules.leaks.tokens import MATH, Kind, tokenize

_LONGEST = 400
_NUMBER = re.compile(r"(-?\d*\.?\d+(?:e-?\d{1,2})?)(?:/(\d*\.?\d+))?")
_PLAIN = r"[-\d.]+|-?\\frac\{\d\}\{\d\}|\d?\\sqrt\{\d\}"
_NAME = re.compile(r"^[a-z]{1,3}=")


class Agreement(Enum):
    SAME = auto()
    DIFFERENT = auto()
    UNKNOWN = auto()
    """An answer is missing, or they are formulas that may be equal in another form."""


def agreement(one: str | None, other: str | None) -> Agreement:
    left, right = _canonical(one or ""), _canonical(other or "")
    if not left or not right:
        return Agreement.UNKNOWN
    if left == right:
        return Agreement.SAME
    left_value, right_value = _value(left), _value(right)
    if left_value is None or right_value is None:
        return Agreement.UNKNOWN
    return Agreement.SAME if isclose(left_value, right_value, rel_tol=1e-9) else Agreement.DIFFERENT


def rare_spellings(answer: str | None) -> list[bytes]:
    """The usual ways to write an answer, or none if unrelated problems often share it."""
    written = (answer or "").rpartition("####")[2].strip().strip("$").removesuffix(".0")
    tight = re.sub(r"\s|,(?=\d{3})", "", written).replace("\\dfrac", "\\frac")
    tight = tight.lstrip("0") if tight.isdigit() else tight
    digits = re.sub(r"\D", "", tight)
    if len(tight) > _LONGEST or (len(digits.rstrip("0")) < 3 and (len(tight) < 6 or re.fullmatch(_PLAIN, tight))):
        return []
    forms = (tight, written, tight.replace("\\frac", "\\dfrac"), re.sub("[=+]", r" \g<0> ", tight))
    return [form.encode(errors="ignore") for form in forms]


@lru_cache(maxsize=64)
def _short_canonical(answer: str) -> str:
    if re.fullmatch(r"-?[1-9]\d*", answer):
        return answer
    if re.fullmatch(r"""\[(['"])[^'"]*\1\]""", answer):
        try:
            answer = ast.literal_eval(answer)[0]
        except (SyntaxError, ValueError):
            answer = answer[2:-2]
    tokens = [token for token in tokenize(fold(f"${answer.replace('$', '')}$")) if token.kind is not Kind.BRACKET]
    # Words beside a number are its unit.
    kept = [token for token in tokens if token.kind in MATH and token.text != "%"] or tokens
    return _NAME.sub("", "".join(token.text for token in kept))


def _canonical(answer: str) -> str:
    answer = answer.rpartition("####")[2].strip()
    return _short_canonical(answer) if len(answer) <= _LONGEST else ""


def _value(canonical: str) -> float | None:
    number = _NUMBER.fullmatch(canonical)
    if number is None or len(canonical) > 30 or not float(number[2] or 1):
        return None
    return float(number[1]) / float(number[2] or 1)
