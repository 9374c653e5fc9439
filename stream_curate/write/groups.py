"""Cutting kept rows into the row groups of a parquet file.

The cuts depend on the rows' own bytes alone, never on the parts in which they arrive, so the budget leaves no trace.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import sizes_of
from stream_curate.model.layouts.layout import Layout
from stream_curate.units import MIB
from stream_curate.write.rows import Kept

_GROUP = 8 * MIB  # A group is held whole, but each one adds some 30 KiB to the footer, which is held too.
_LARGE_ROW = 2 * MIB  # A larger row counts double, since it is copied whole wherever it is handled.
_MOST_PARTS = 200  # Where nearly all records are rejected, a part has one row, and takes kilobytes besides.
_ROW_OVERHEAD = 52  # Bytes of offsets, the index, and the row's origin.
_FIXED_WIDTH = 8  # Bytes, at most, of a kept field that is not text.


class Groups:
    def __init__(self, layout: Layout, write: Callable[[Kept], None]) -> None:
        self._layout, self._write = layout, write
        self._waiting: list[Kept] = []
        self._size = 0

    def add(self, rows: Kept) -> None:
        """There must be at least one row."""
        sizes = row_sizes(rows, self._layout)
        ends = np.cumsum(np.where(sizes > _LARGE_ROW, 2 * sizes, sizes))
        start, before = 0, -self._size
        while (stop := int(ends.searchsorted(before + _GROUP, "right"))) < len(rows):
            stop = max(stop, start + (not self._waiting))  # A row that is larger still has a group to itself.
            self._waiting += [rows[start:stop]] if stop > start else []
            self.flush()
            start, before = stop, int(ends[stop - 1]) if stop else 0
        if start < len(rows):
            self._waiting.append(rows[start:])
        if len(self._waiting) > _MOST_PARTS:
            self._waiting = [self._joined()]
        self._size = int(ends[-1]) - before

    def flush(self) -> None:
        if self._waiting:
            self._write(self._joined())

    def _joined(self) -> Kept:
        parts = {name: [part.columns[name] for part in self._waiting] for name in self._waiting[0].columns}
        self._waiting = []
        # Each column's parts are freed as soon as they are joined, so the group is never held twice.
        return Kept({name: pa.concat_arrays(parts.pop(name)) for name in list(parts)})


def row_sizes(rows: Kept, layout: Layout) -> NDArray[np.int64]:
    sizes, same_in_all = np.zeros(len(rows), np.int64), _ROW_OVERHEAD
    for leaf in layout.leaves.values():
        if isinstance(leaf, str):
            same_in_all += len(leaf)
        elif pa.types.is_string(rows.columns[leaf.column].type):
            sizes += sizes_of(rows.columns[leaf.column]).astype(np.int64) * (len(leaf.around) - 1)
            same_in_all += len("".join(leaf.around).encode())
        elif leaf.is_kept_field:
            same_in_all += _FIXED_WIDTH
    return sizes + same_in_all
