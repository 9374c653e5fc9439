"""The fields of `--keep-field`: each record's value as the scan stored it, into one typed column, and into JSON."""

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import (
    as_arrow,
    as_text,
    cast,
    choose,
    concatenated,
    matching,
    replaced,
    take,
    valid_in,
    with_nulls,
    without_nulls,
)
from stream_curate.model.manifest import ColumnType
from stream_curate.model.records import Extra, ValueKind
from stream_curate.write.jsonl import Part, Quoted, escaped

ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "string": pa.string(),
    "json": pa.string(),
}


def as_column(field: Extra, kind: ColumnType) -> pa.Array:
    texts = as_arrow(field.texts)
    if kind == "json" and len(at := np.flatnonzero(field.kinds == ValueKind.STRING)):
        texts = replaced(texts, at, concatenated([b'"', escaped(take(texts, at)), b'"']))
    return cast(with_nulls(texts, field.kinds != ValueKind.NULL), ARROW_TYPES[kind])


def nullable_as_json(column: pa.Array) -> list[Part]:
    valid, texts = valid_in(column), without_nulls(as_text(column))
    if pa.types.is_string(column.type):
        return [choose([b"null", b'"'], valid), Quoted(texts), choose([b"", b'"'], valid)]
    # Arrow writes the float 2.0 as 2, and a reader of the JSONL would then take the column for one of integers.
    looks_whole = matching(texts, r"^-?\d+$") if pa.types.is_floating(column.type) else 0
    return [texts, choose([b"null", b"", b".0"], valid.astype(np.intp) + looks_whole)]


def value_as_json(field: Extra) -> list[Part]:
    """Each value with the type that it had in its own record, which a reject's need not share with the column."""
    is_string, is_null = field.kinds == ValueKind.STRING, field.kinds == ValueKind.NULL
    texts, others = as_arrow(field.texts), np.flatnonzero(~is_string)
    if not is_string.any():
        return [texts, choose([b"", b"null"], is_null)]
    return [
        replaced(choose([b'"'], np.zeros(len(texts))), others, take(texts, others)),
        Quoted(replaced(texts, others, choose([b""], np.zeros(len(others))))),
        choose([b"", b'"', b"null"], is_string + 2 * is_null),
    ]
