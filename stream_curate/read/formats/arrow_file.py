"""Reading Arrow's batches in small slices. One can be gigabytes, so the file is mapped and let go of bit by bit."""

import mmap
from collections.abc import Iterator

import pyarrow as pa

from stream_curate.read.arrow_values import as_batch
from stream_curate.read.batch import WHOLE, Batch
from stream_curate.read.formats.arrow_layout import STREAM_MAGIC
from stream_curate.read.formats.base import Request
from stream_curate.read.formats.grouped import damaged
from stream_curate.read.stored import Stored

_MOST_ROWS = 4096
_MOST_SLICES = 64  # Joined into one batch, where a file was written a few rows at a time.


def read_batches(file: Stored, span: range, request: Request) -> Iterator[Batch]:
    mapped = file.mapped()
    is_stream = mapped[: len(STREAM_MAGIC)] == STREAM_MAGIC
    try:
        for table in _tables(_stored(pa.BufferReader(pa.py_buffer(mapped)), is_stream, span), request):
            table.validate(full=True)
            mapped.madvise(mmap.MADV_DONTNEED)
            yield as_batch(table, request.sizes.record_bytes)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise damaged(file.source.name, "Arrow", "a batch", error) from error


def _stored(source: pa.BufferReader, is_stream: bool, span: range) -> Iterator[pa.RecordBatch]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(source, options=options)
    _names_in(pa.struct(reader.schema))  # Fails here, and not while values are built, if a name is not UTF-8.
    if not is_stream:
        yield from map(reader.get_batch, span)
        return
    source.seek(max(span.start, source.tell()))
    while source.tell() < span.stop:
        yield reader.read_next_batch()


def _names_in(kind: pa.DataType) -> list[str]:
    return [name for field in map(kind.field, range(kind.num_fields)) for name in (field.name, *_names_in(field.type))]


def _tables(stored: Iterator[pa.RecordBatch], request: Request) -> Iterator[pa.RecordBatch]:
    """Copies of the wanted columns, each of about a chunk's size."""
    wanted, size = {path[0] for path in request.paths if path}, request.sizes.chunk_bytes
    held: list[pa.RecordBatch] = []
    weight = 0
    for table in stored:
        table.validate()
        columns = [at for at, column in enumerate(table.schema.names) if column in wanted or WHOLE in request.paths]
        table = table.select(columns or [0][: table.num_columns])
        shared, start = table.slice(0, 0).nbytes, 0  # Dictionaries and views count their whole store in every slice.
        average = table.get_total_buffer_size() // max(1, len(table)) + size // _MOST_ROWS + 1
        while start < len(table):
            rows = table.slice(start, size // average + 1)
            while (own := rows.nbytes - shared) > 2 * size and len(rows) > 1:
                rows = rows.slice(0, len(rows) // 2)
            held.append(pa.concat_batches([rows]))
            start, weight = start + len(rows), weight + max(own, average * len(rows))
            if weight >= size // 2 or len(held) == _MOST_SLICES:
                yield pa.concat_batches(held) if len(held) > 1 else held[0]
                held, weight = [], 0
        table = rows = None  # They are freed before the next is decompressed.
    if held:
        yield pa.concat_batches(held)
