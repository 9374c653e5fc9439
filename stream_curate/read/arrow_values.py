"""Arrow arrays as the values that the same data would have in JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from stream_curate.model.reasons import MalformedError, Number
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import WHOLE, Batch, FieldPath, as_json, descend
from stream_curate.read.parsing import parse_value, start_of_oversized

BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())  # Some writers do not mark text as such.


@dataclass(frozen=True)
class Timestamp:
    """A date or a time. It is no string, so that it is never taken for a label, and Python cannot hold them all."""

    text: str

    def __str__(self) -> str:
        return self.text


def as_batch(table: pa.RecordBatch, limit: int) -> Batch:
    def raw(at: int) -> bytes:
        record = as_json(column_of(table.slice(at, 1), WHOLE)[0])
        return record if len(record) <= 2 * limit else start_of_oversized(record)  # As JSON, text grows.

    def strings(paths: Sequence[FieldPath], trim: bool) -> tuple[Strings, list[int]] | None:
        from stream_curate.read.arrow_texts import texts_of  # The coordinator need not load Arrow's kernels.

        return texts_of(table, paths, trim)

    return Batch(np.arange(1, len(table) + 1), len(table), partial(column_of, table), raw, strings=strings)


def column_of(table: pa.RecordBatch, path: FieldPath) -> list[Any]:
    if path == WHOLE:
        return values_of(table.to_struct_array())
    array, rest = nearest(table, path)
    return descend(values_of(array), rest)


def nearest(table: pa.RecordBatch, path: FieldPath) -> tuple[pa.Array, FieldPath]:
    """The deepest column or struct member on the way to `path`, and the rest of the way."""
    if (at := table.schema.get_field_index(path[0])) < 0:
        return pa.nulls(len(table)), ()
    array, path = table.column(at), path[1:]
    while path and types.is_struct(array.type) and (at := array.type.get_field_index(path[0])) >= 0:
        array, path = array.flatten()[at], path[1:]
    return array, path


def values_of(array: pa.Array) -> list[Any]:
    kind = array.type
    if types.is_dictionary(kind):
        return values_of(array.dictionary_decode())
    if isinstance(kind, pa.UuidType):
        return [value and str(value) for value in array.to_pylist()]
    if isinstance(kind, pa.JsonType):
        return [text and _parsed(text) for text in values_of(array.storage)]
    if isinstance(kind, pa.BaseExtensionType):
        return values_of(array.storage)
    if types.is_temporal(kind):
        return [text and Timestamp(text) for text in _times(array)]
    if types.is_struct(kind):
        members = zip(*map(values_of, array.flatten()), strict=True) if kind.num_fields else [()] * len(array)
        return _where_valid(array, [dict(zip(kind.names, row, strict=True)) for row in members])
    if types.is_map(kind):
        pairs = values_of(array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        return [row and {str(key): value for key, value in map(dict.values, row)} for row in pairs]
    if types.is_nested(kind) and not (types.is_union(kind) or types.is_run_end_encoded(kind)):
        from stream_curate.model.arrays import kernel  # The array's own methods would load all of `pyarrow.compute`.

        items = values_of(kernel("list_flatten", array))
        ends = np.cumsum([0, *(length or 0 for length in kernel("list_value_length", array).to_pylist())]).tolist()
        return _where_valid(array, [items[start:stop] for start, stop in pairwise(ends)])
    return _scalars(array)


def _parsed(text: str) -> Any:
    """A cell of JSON text, as `datasets` stores objects that differ in shape. What is not JSON stays text."""
    try:
        return parse_value(text.encode())
    except (ValueError, MalformedError, RecursionError):
        return text


def _times(array: pa.Array) -> list[Any]:
    """In ISO 8601, and in UTC where there is a time zone, since the zones' names may be unknown here."""
    try:
        array = array.view(pa.timestamp(array.type.unit)) if types.is_timestamp(array.type) else array
        return list(array.cast(pa.string()).to_pylist())
    except pa.ArrowException:
        return _where_valid(array, ["(a date or a time)"] * len(array))


def _scalars(array: pa.Array) -> list[Any]:
    kind = array.type
    if types.is_decimal(kind):
        return [
            value if value is None else Number(f"{value:f}") if kind.scale else int(value)
            for value in array.to_pylist()
        ]
    if types.is_float32(kind) or types.is_float16(kind):  # As a double, 0.1 would grow digits that nobody wrote.
        narrow = np.float32 if types.is_float32(kind) else np.float16
        doubles = array.cast(pa.float64()).to_pylist()
        return [value if value is None or value.is_integer() else float(str(narrow(value))) for value in doubles]
    if kind not in BINARY:
        try:
            return list(array.to_pylist())
        except UnicodeDecodeError:
            array = array.cast(pa.large_binary())
    return [data if data is None else data.decode("utf-8", "surrogateescape") for data in array.to_pylist()]


def _where_valid(array: pa.Array, values: list[Any]) -> list[Any]:
    if not array.null_count:
        return values
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)]
