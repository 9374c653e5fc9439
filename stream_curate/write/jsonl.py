"""Writing columns as JSON lines, without making a Python object for any row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import msgspec
import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import (
    concatenated,
    constant,
    data_of,
    kernel,
    lists,
    offsets_of,
    sizes_of,
    strings,
    substituted,
)
from stream_curate.model.vectors import sparse_positions
from stream_curate.sort.texts import slices_within
from stream_curate.units import KIB, Buffer

_SLICE = 1024 * KIB  # Small enough for the cache, and large enough to spend little time under the GIL.
_MOST_ESCAPES = 2**17  # At a time: each takes some fifty bytes while it is made.
_LETTERS = np.arange(256, dtype=np.uint8)
_LETTERS[list(b"\b\t\n\f\r")] = list(b"btnfr")


@dataclass(frozen=True)
class Quoted:
    """A column that goes between quotation marks, so needs escaping."""

    array: pa.StringArray


Part: TypeAlias = bytes | pa.StringArray | Quoted  # The first two are JSON already; bytes are the same in every line.


def quoted(text: str) -> bytes:
    return msgspec.json.encode(text)[1:-1]


def json_lines(parts: Sequence[Part], size: int = _SLICE) -> Iterator[Callable[[], Buffer]]:
    """Join the parts row by row. Each function yielded makes a bounded piece of the bytes, on any thread."""
    parts = [escaped(p.array) if isinstance(p, Quoted) and p.array.nbytes < _SLICE // 2 else p for p in parts]
    arrays = [part.array if isinstance(part, Quoted) else part for part in parts if not isinstance(part, bytes)]
    sizes = np.sum([sizes_of(array) for array in arrays], axis=0) + sum(len(p) for p in parts if isinstance(p, bytes))
    for rows in slices_within(sizes, size):
        if rows.stop == rows.start + 1 and sizes[rows.start] > _SLICE // 4:
            yield from (partial(memoryview, piece) for piece in _one_long_line(parts, rows))
        else:
            yield partial(_some_lines, parts, rows)


def _some_lines(parts: Sequence[Part], rows: slice) -> Buffer:
    return data_of(concatenated([_sliced(part, rows) for part in parts]))


def _sliced(part: Part, rows: slice) -> bytes | pa.StringArray:
    if isinstance(part, Quoted):
        return escaped(part.array[rows])
    return part if isinstance(part, bytes) else part[rows]


def _one_long_line(parts: Sequence[Part], row: slice) -> Iterator[Buffer]:
    for part in parts:
        if isinstance(part, Quoted):
            data = data_of(part.array[row])
            for start in range(0, len(data), _SLICE // 4):
                piece = data[start : start + _SLICE // 4]
                yield data_of(escaped(strings(np.array([0, len(piece)], np.int32), piece)))
        else:
            yield part if isinstance(part, bytes) else data_of(part[row])


def escaped(array: pa.StringArray) -> pa.StringArray:
    """Cut the text before each byte that needs a backslash, and have Arrow join the cuts with one."""
    data = data_of(array)
    marks = ((data ^ 2) <= 32) | (data == ord("\\"))  # Flipping bit 1 puts `"` beside the controls.
    count = np.count_nonzero(marks)
    if not count:
        return array
    if count > _MOST_ESCAPES and len(array) > 1:
        return pa.concat_arrays([escaped(array[: len(array) // 2]), escaped(array[len(array) // 2 :])])
    hits = sparse_positions(marks)
    cuts = np.empty(len(hits) + 2, np.int32)
    cuts[0], cuts[1:-1], cuts[-1] = 0, hits, len(data)
    joined = kernel("binary_join", lists(np.array([0, len(hits) + 1], np.int32), strings(cuts, data)), constant(b"\\"))
    text = data_of(joined)
    found = data.take(hits)
    controls = np.flatnonzero(found < 32)
    letters = _LETTERS.take(found.take(controls))
    text[hits.take(controls) + controls + 1] = letters
    offsets = offsets_of(array) - offsets_of(array)[0]
    result = strings(offsets + cuts[1:-1].searchsorted(offsets).astype(np.int32), text)
    for rare in set(letters[letters < 32].tolist()):
        result = substituted(result, chr(rare), f"u{rare:04x}")
    return result
