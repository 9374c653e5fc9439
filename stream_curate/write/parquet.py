"""The parquet file of one shard."""

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from stream_curate.model.layouts.layout import Layout, Path
from stream_curate.model.parquet import ParquetWriter
from stream_curate.runtime.disk import Sink
from stream_curate.sort.texts import slices_within
from stream_curate.units import MIB
from stream_curate.write.groups import row_sizes
from stream_curate.write.rows import Kept, as_table, schema_of

_TABLE = 3 * MIB // 2  # Made at a time. The columns that are the same in every row are shared between tables.
_CHUNK = MIB // 2  # A page can also end between chunks, which keeps pages small where rows are long.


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

    def write(self, group: Kept) -> None:
        sizes, chunks = row_sizes(group, self._layout), []
        for rows in slices_within(sizes, _TABLE):
            table = as_table(group[rows], self._layout)
            chunks += [table[part] for part in slices_within(sizes[rows], _CHUNK)]
        self._writer.write_table(pa.concat_tables(chunks))

    def finish(self) -> None:
        self._writer.close()
        self._buffer.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._outlet.sink = None


def _column_name(path: Path) -> str:
    """As parquet names a leaf."""
    return ".".join("list.element" if isinstance(key, int) else key for key in path)
