"""`--keep-field`: carrying a field to the output, with its type."""

import json
import math
from dataclasses import dataclass
from types import NoneType
from typing import Any, Self

import msgspec
import numpy as np

from stream_curate.errors import UsageError
from stream_curate.model.reasons import Number, sweep
from stream_curate.model.records import Extra, ValueKind
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.fields.selector import Column, is_nameable, parse_paths, values_at
from stream_curate.units import as_typed

_INT64 = range(-(2**63), 2**63)
_LONGEST_SAFE_INTEGER = 18  # In characters. Any integer that is written so short fits in int64.
_KINDS = {
    NoneType: ValueKind.NULL,
    int: ValueKind.INTEGER,
    float: ValueKind.FLOAT,
    bool: ValueKind.BOOLEAN,
    str: ValueKind.STRING,
}


@dataclass(frozen=True)
class Kept:
    option: str  # As it was given.
    name: str
    paths: tuple[FieldPath, ...]

    @classmethod
    def parse(cls, option: str) -> Self:
        name, named, spec = option.partition("=")
        paths = parse_paths(spec if named else option)
        name = as_typed(name).strip() if named else paths[0][-1]
        if not is_nameable(name):
            raise UsageError(f"--keep-field takes PATH or NAME=PATH, such as level=meta.level, not {option!r}.")
        return cls(as_typed(option), name, paths)

    def read(self, batch: Batch, column: Column) -> Extra:
        if found := batch.strings and batch.strings(self.paths, False):
            texts, missing = found
            kinds = np.full(len(batch), ValueKind.STRING.value, np.uint8)
            kinds[missing] = ValueKind.NULL.value
            return Extra(kinds, texts)
        values = values_at(column, self.paths)
        return _all_at_once(values) or _one_by_one(values)


def with_floats(values: list[Any]) -> list[Any]:
    """Only a label needs every digit of a number as it was written."""
    if Number not in set(map(type, values)):
        return values
    return [float(value.text) if type(value) is Number else value for value in values]


def _all_at_once(values: list[Any]) -> Extra | None:
    """For strings, or for numbers and booleans, with any nulls. It gives None where a value needs more care."""
    types = set(map(type, values))
    if not (types <= {str, NoneType} or types <= _KINDS.keys() - {str}):
        return None
    kinds = np.frombuffer(bytes(map(_KINDS.__getitem__, map(type, values))), np.uint8).copy()
    if types <= {str, NoneType}:
        encoded, failures = sweep(map(str.encode, values), (TypeError, UnicodeError), b"")
        return None if kinds[failures].any() else Extra(kinds, Strings.of(encoded))
    # None of these values holds a comma, so the JSON of the whole list can be cut at its commas.
    listed = np.frombuffer(msgspec.json.encode(values)[1:-1].replace(b"null", b"") + b",", np.uint8)
    is_comma = listed == ord(",")
    offsets = np.append(0, np.flatnonzero(is_comma) - np.arange(len(values))).astype(np.int32)
    texts = Strings(offsets, listed[~is_comma])
    kinds[texts.sizes == 0] = ValueKind.NULL.value  # NaN and the infinities were written as null too.
    may_overflow = (texts.sizes > _LONGEST_SAFE_INTEGER) & (kinds == ValueKind.INTEGER.value)
    return None if may_overflow.any() else Extra(kinds, texts)


def _one_by_one(values: list[Any]) -> Extra:
    pairs = [_kind_and_text(_as_json_value(value)) for value in values]
    return Extra(np.array([kind for kind, _ in pairs], np.uint8), Strings.of([text for _, text in pairs]))


def _kind_and_text(value: Any) -> tuple[ValueKind, bytes]:
    if value is None:
        return ValueKind.NULL, b""
    if type(value) is str:
        return ValueKind.STRING, value.encode("utf-8", "backslashreplace")
    if type(value) in _KINDS and (type(value) is not int or value in _INT64):
        return _KINDS[type(value)], msgspec.json.encode(value)
    return ValueKind.JSON, json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")


def _as_json_value(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value) is list:
        return list(map(_as_json_value, value))
    if type(value) is dict:
        return {key: _as_json_value(member) for key, member in value.items()}
    if type(value) in (Number, float):
        number = float(value.text) if type(value) is Number else value
        return number if math.isfinite(number) else None
    return str(value)
