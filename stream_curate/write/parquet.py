"""The parquet file of one shard."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import sizes_of
from stream_curate.model.layouts.layout import Layout, Path
from stream_curate.model.parquet import ParquetWriter
from stream_curate.runtime.disk import Sink
from stream_curate.units import MIB
from stream_curate.write.rows import Kept, as_table, schema_of

_CHUNK = 2 * MIB
_CHUNKS_IN_A_GROUP = 4  # A group is held whole, but each one adds some 30 KiB to the footer, which is held too.
_ROW_OVERHEAD = 36  # Bytes of offsets and the index.
_FIXED_WIDTH = 8  # Bytes, at most, of a kept field that is not text.


@dataclass
class _Outlet:
    """Arrow writes again when it disposes of a writer that failed, and prints what goes wrong then. Cut it off."""

    sink: Sink | None
    closed: bool = False

    def write(self, data: bytes) -> None:
        if self.sink:
            self.sink.write(data)

    def flush(self) -> None:
        pass

    close = flush


class ParquetSink:
    """Parquet bytes depend on how a table is chunked, so chunks and row groups are cut by the rows' own bytes."""

    def __init__(self, sink: Sink, layout: Layout) -> None:
        self._layout = layout
        constants = [path for path, leaf in layout.leaves.items() if isinstance(leaf, str)]
        self._outlet = _Outlet(sink)
        self._buffer = pa.BufferedOutputStream(pa.PythonFile(self._outlet, mode="w"), MIB // 4)  # Writes take the GIL.
        self._writer = ParquetWriter(
            self._buffer,
            schema_of(layout),
            version="2.6",
            data_page_version="1.0",
            writer_engine_version="V2",
            compression="zstd",
            compression_level=1,
            use_dictionary=[_column_name(path) for path in constants if path[-1] != "content"],
            write_statistics=False,
            store_schema=False,
            write_batch_size=256,  # A page can end only between batches, and readers hold a page whole.
        )
        self._waiting: list[Kept] = []
        self._size = 0
        self._chunks: list[pa.Table] = []

    def write(self, rows: Kept) -> None:
        ends = np.cumsum(_row_sizes(rows, self._layout))
        start, before = 0, -self._size
        while (stop := int(ends.searchsorted(before + _CHUNK, "right"))) < len(rows):
            stop = max(stop, start + (not self._waiting))  # A row that is larger still has a chunk to itself.
            self._waiting += [rows[start:stop]] if stop > start else []
            end = int(ends[stop - 1]) if stop else 0
            self._end_chunk(large=end - before > _CHUNK)
            start, before = stop, end
        if start < len(rows):
            self._waiting.append(rows[start:])
        self._size = int(ends[-1]) - before

    def finish(self) -> None:
        if self._waiting:
            self._end_chunk()
        if self._chunks:
            self._write_group()
        self._writer.close()
        self._buffer.flush()

    def _end_chunk(self, large: bool = False) -> None:
        rows, self._waiting = Kept.joined(self._waiting), []
        self._chunks.append(as_table(rows, self._layout))
        if large or len(self._chunks) == _CHUNKS_IN_A_GROUP:
            self._write_group()

    def _write_group(self) -> None:
        chunks, self._chunks = self._chunks, []
        self._writer.write_table(pa.concat_tables(chunks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._outlet.sink = None


def _column_name(path: Path) -> str:
    """As parquet names a leaf."""
    return ".".join("list.element" if isinstance(key, int) else key for key in path)


def _row_sizes(rows: Kept, layout: Layout) -> NDArray[np.int64]:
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
