"""`--where`: a test on one field of each record."""

import operator
import re
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stream_curate.errors import UsageError
from stream_curate.read.batch import FieldPath
from stream_curate.read.fields.selector import parse_paths
from stream_curate.units import as_typed

# What a test makes of a value. The first two fail it, as there is nothing to compare.
MISSING, UNLIKE, FAILS, HOLDS = range(4)

_COMPARISONS = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXACT = 2**53  # Any smaller integer is a float too.
_TEST = re.compile(r"([^=!<>]+)([=!<>]+)(.*)", re.DOTALL)
_SECOND_TEST = re.compile(r"(?:\s(?:and|or)\s|[&|,;])[^=<>]*[=<>]", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?")
_TRUTHS = {spelling: word for word in ("true", "false") for spelling in (word, word.title(), word.upper())}


@dataclass(frozen=True)
class Where:
    option: str  # As it was given.
    paths: tuple[FieldPath, ...]
    sign: str
    wanted: int | float | str

    @classmethod
    def parse(cls, option: str) -> Self:
        found = _TEST.fullmatch(as_typed(option))
        if not found or not found[1].strip() or found[2] not in _COMPARISONS or not (text := found[3].strip()):
            raise UsageError(
                f"--where takes a path, one of = != < <= > >=, and a number or text, not {option!r}. "
                "Put it in quotes, so that the shell leaves < and > alone: --where 'level>=3'."
            )
        if _SECOND_TEST.search(text) and text[0] not in "'\"":
            raise UsageError(f"--where takes one test, not {option!r}. Repeat --where for each that must hold.")
        number = _number_in(text)
        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            text = text[1:-1]
        wanted = _TRUTHS.get(text, text) if number is None else number
        return cls(found[0], parse_paths(found[1]), found[2], wanted)

    def outcomes(self, values: list[Any]) -> NDArray[np.uint8]:
        types = set(map(type, values))
        if types <= {int, float, NoneType} and not isinstance(self.wanted, str) and abs(self.wanted) < _EXACT:
            # A larger integer is rounded, but never past the wanted number. One too large for a float goes on below.
            with suppress(OverflowError):
                numbers = np.array(values, np.float64)  # A null becomes NaN.
                holds = _COMPARISONS[self.sign](numbers, self.wanted)
                return np.where(np.isnan(numbers), MISSING, FAILS + holds).astype(np.uint8)
        if types <= {str, int, NoneType}:  # Such a column mostly has few distinct values.
            known = {value: self._outcome(value) for value in set(values)}
            return np.frombuffer(bytes(map(known.__getitem__, values)), np.uint8)
        return np.frombuffer(bytes(map(self._outcome, values)), np.uint8)

    def _outcome(self, value: Any) -> int:
        if value is None or value != value:  # Only NaN differs from itself.
            return MISSING
        if type(value) in (list, dict):
            return UNLIKE
        if type(value) in (int, float) and not isinstance(self.wanted, str):
            return FAILS + bool(_COMPARISONS[self.sign](value, self.wanted))
        if type(value) in (int, float) and self.sign[0] in "<>":  # As text, 10 would come before 9.
            return UNLIKE
        text = str(value).strip()
        found = _TRUTHS.get(text, text) if type(self.wanted) is str else _number_in(text)
        if found is not None:
            return FAILS + bool(_COMPARISONS[self.sign](found, self.wanted))
        if not text:  # A table writes a missing number as an empty cell.
            return MISSING
        return HOLDS if self.sign == "!=" else UNLIKE


def _number_in(text: str) -> int | float | None:
    """An integer stays one, since a float would round a long id."""
    found = _NUMBER.fullmatch(text)
    return None if not found else float(text) if any(found.groups()) else int(text)
