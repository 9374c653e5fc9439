"""The parquet file of one shard."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow._parquet import ParquetWriter  # `pyarrow.parquet` wraps this, and loads 12 MiB of cloud clients too.

from stream_curate.model.arrays import sizes_of
from stream_curate.model.presets import Preset
from stream_curate.runtime.disk import Sink
from stream_curate.units import MIB
from stream_curate.write.rows import CONSTANT_COLUMNS, SCHEMA, Kept, as_table

_CHUNK = 2 * MIB
_CHUNKS_IN_A_GROUP = 4  # A group is held whole, but each one adds some 30 KiB to the footer, which is held too.
_ROW_OVERHEAD = 48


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

    def __init__(self, sink: Sink, style: Preset) -> None:
        self._style = style
        self._outlet = _Outlet(sink)
        self._buffer = pa.BufferedOutputStream(pa.PythonFile(self._outlet, mode="w"), MIB // 4)  # Writes take the GIL.
        self._writer = ParquetWriter(
            self._buffer,
            SCHEMA,
            version="2.6",
            data_page_version="1.0",
            writer_engine_version="V2",
            compression="zstd",
            compression_level=1,
            use_dictionary=CONSTANT_COLUMNS,
            write_statistics=False,
            store_schema=False,
            write_batch_size=256,  # A page can end only between batches, and readers hold a page whole.
        )
        self._waiting: list[Kept] = []
        self._size = 0
        self._chunks: list[pa.Table] = []

    def write(self, rows: Kept) -> None:
        style = self._style
        sizes = style.prompt_sizes(sizes_of(rows.problems).astype(np.int64)) + len(style.data_source) + _ROW_OVERHEAD
        ends = np.cumsum(sizes + sizes_of(rows.answers) + sizes_of(rows.solutions) + sizes_of(rows.ids))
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
        self._chunks.append(as_table(rows, self._style))
        if large or len(self._chunks) == _CHUNKS_IN_A_GROUP:
            self._write_group()

    def _write_group(self) -> None:
        chunks, self._chunks = self._chunks, []
        self._writer.write_table(pa.concat_tables(chunks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._outlet.sink = None
