"""Decoding JSON lines that share one shape straight to columns, with Arrow, which makes no object for a value.

Arrow checks too little of a field that it skips, so it is told every field, and any surprise sends the block elsewhere.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from stream_curate.model.arrays import matching, strings_of
from stream_curate.model.reasons import Number
from stream_curate.read.arrow_texts import texts_of
from stream_curate.read.arrow_values import column_of, nearest
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.framing import record_of
from stream_curate.read.lines import Lines
from stream_curate.runtime.budget import CHUNK
from stream_curate.units import KIB

_IS_STRICT = int(pa.__version__.split(".")[0]) >= 27  # Earlier ones take `Inf`, and bytes that are not UTF-8.
_LARGEST_BLOCK = 3 * CHUNK
_SAMPLE = 32 * KIB
_MOST_COLUMNS = 64  # Each takes room in every row, however few have a value.
_SCALARS: list[tuple[set[type], pa.DataType]] = [
    ({str}, pa.string()),
    ({int}, pa.int64()),
    ({bool}, pa.bool_()),
    ({int, Number}, pa.float64()),
]


class _IrregularError(Exception):
    """The lines are not for Arrow."""


class ColumnDecoder:
    """For the blocks of one piece. It gives up on a piece where it fails more often than not."""

    def __init__(self, paths: Sequence[FieldPath], as_doubles: Sequence[FieldPath] = ()) -> None:
        self._paths, self._as_doubles = paths, as_doubles
        self._options: pa.json.ParseOptions | None = None
        self._patience = 2

    def decode(self, block: bytes, limit: int, blanks_count: bool = False) -> tuple[Lines, Batch] | None:
        if not (_IS_STRICT and self._patience and _is_mostly_text(block)):
            return None
        lines = Lines(block, limit, blanks_count)
        try:
            self._options = self._options or _options_for(lines, self._paths, self._as_doubles)
            whole = pa.json.ReadOptions(use_threads=False, block_size=2 * _LARGEST_BLOCK)
            (table,) = pa.json.open_json(pa.BufferReader(_settle_odd_lines(lines)), whole, self._options)
            if len(table) != len(lines) - len(lines.blanks) or _hides_integers(table, block, self._as_doubles):
                raise _IrregularError
        except (_IrregularError, pa.ArrowException, ValueError):
            self._options, self._patience = None, self._patience - 1
            return None
        self._patience += 1
        return lines, replace(lines.batch(partial(column_of, table)), strings=partial(texts_of, table, checked=True))


def _is_mostly_text(block: bytes) -> bool:
    """And of a usual size. Long lists, as of tokens, are faster skipped than built."""
    return (
        len(block) <= _LARGEST_BLOCK and not block.isspace() and block[::61].count(b",") <= 4 + len(block) // 61 // 14
    )


def _settle_odd_lines(lines: Lines) -> bytes:
    """One broken line would fail the block. Returns it with one braced line for each that is not blank."""
    closers = lines.from_the_end(2)  # A line that was cut short after `\frac{1}` is braced, but ends as few others do.
    usual = lines.braced() & (lines.sizes <= lines.limit) & (np.bincount(closers)[closers] > len(lines) // 16)
    odd = sorted({*np.flatnonzero(~usual).tolist(), *lines.with_endless_integers()})
    if len(odd) > 2 + len(lines) // 16:
        raise _IrregularError
    parts: list[bytes | memoryview] = []
    done = 0
    for at in odd:
        lines.settle(at)
        parts.append(lines.between(done, at))
        if at not in lines.blanks:
            parts += record_of(lines[at]).strip() if lines.is_record(at) else b"{}", b"\n"
        done = at + 1
    return b"".join([*parts, lines.between(done, len(lines))]) if odd else lines.block


def _hides_integers(table: pa.RecordBatch, block: bytes, paths: Sequence[FieldPath]) -> bool:
    """In a column of floats Arrow reads 3 as 3.0, and a kept field must keep its type."""
    keys = [path[-1] for path in paths if nearest(table, path)[0].type == pa.float64()]
    if not all(key.isascii() and key.replace(".", "_").isidentifier() for key in keys):
        return True  # Such a key may be written with escapes, so it cannot be searched for.
    return bool(keys) and bool(matching(strings_of([block]), rf'"({"|".join(keys)})"\s*:\s*-?[0-9]+\s*[,}}]')[0])


def _options_for(lines: Lines, paths: Sequence[FieldPath], as_doubles: Sequence[FieldPath]) -> pa.json.ParseOptions:
    sample = [lines.settle(at) for at in range(np.count_nonzero(lines.bounds[:-1] < _SAMPLE))]
    shape = _type_of(sample, _MOST_COLUMNS)
    if not all(_is_exact(shape, path, path in as_doubles) for path in paths):
        raise _IrregularError
    return pa.json.ParseOptions(pa.schema(shape), unexpected_field_behavior="error")


def _type_of(values: list[Any], columns: int) -> pa.DataType:
    """A type for the values, of at most so many columns."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if kinds == {list} and columns > 1:
        return pa.list_(_type_of(list(chain.from_iterable(values)), columns // 8))
    if kinds == {dict} and len(keys := dict.fromkeys(chain.from_iterable(values))) < columns:
        members = {key: [value.get(key) for value in values] for key in keys}
        nested = sum(any(type(value) in (list, dict) for value in member) for member in members.values())
        share = (columns - len(keys)) // max(1, nested)
        return pa.struct([(key, _type_of(member, share)) for key, member in members.items()])
    for allowed, kind in _SCALARS:
        if kinds <= allowed:
            return kind
    raise _IrregularError


def _is_exact(kind: pa.DataType, path: FieldPath, as_double: bool) -> bool:
    """Whether Arrow should build the field. A float would lose digits, and msgspec builds lists faster."""
    if path and pa.types.is_struct(kind):
        return kind.get_field_index(path[0]) < 0 or _is_exact(kind.field(path[0]).type, path[1:], as_double)
    return kind in (pa.string(), pa.int64(), pa.bool_()) or (as_double and kind == pa.float64())
