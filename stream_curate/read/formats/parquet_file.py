"""Reading parquet in small batches, and only the columns that are needed."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from stream_curate.errors import CurateError
from stream_curate.model.parquet import ParquetReader
from stream_curate.read.arrow_values import as_batch
from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.formats.base import Request
from stream_curate.read.formats.grouped import Group, damaged
from stream_curate.read.stored import Stored
from stream_curate.runtime.budget import CHUNK
from stream_curate.units import MIB

ROWS_A_READ = 128


@contextmanager
def open_parquet(
    path: str, name: str, place: str = "its footer", mapped: mmap.mmap | None = None
) -> Iterator[ParquetReader]:
    with open(path, "rb", buffering=0) as file:
        try:
            reader = ParquetReader()
            reader.open(
                file if mapped is None else pa.BufferReader(pa.py_buffer(mapped)),
                buffer_size=MIB if mapped is None else 0,
                pre_buffer=False,
                page_checksum_verification=True,
                arrow_extensions_enabled=True,
            )
            yield reader
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise damaged(name, "parquet", place, error) from error


def row_groups(path: str, name: str) -> list[Group]:
    with open_parquet(path, name) as file:
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        chunks = [groups[-1].column(at) for at in range(groups[-1].num_columns)] if groups else []
        data_end = max((chunk.data_page_offset for chunk in chunks), default=0)
        found = [Group(group.num_rows, group.total_byte_size, end) for end, group in enumerate(groups, 1)]
    with open(path, "rb") as raw:  # The last footer can describe the first file too, and hide the second.
        raw.seek(max(0, data_end))
        tail = b""
        while chunk := raw.read(CHUNK):
            if b"\0PAR1PAR1" in (tail := tail[-8:] + chunk):
                raise CurateError(f"{name} is several parquet files joined together. Give them as separate files.")
    return found


def tables(
    file: ParquetReader, groups: range, columns: list[int] | None = None, size: int = CHUNK, step: int = ROWS_A_READ
) -> Iterator[pa.RecordBatch]:
    """Batches of about `size` bytes. Nothing tells how large the next rows are, so at most `step` are read at once."""
    parts: list[pa.RecordBatch] = []
    held, rows = 0, 1
    for group in groups:
        expected = file.metadata.row_group(group).num_rows
        for part in file.iter_batches(rows, [group], columns, use_threads=False) if expected else ():
            weight = part.get_total_buffer_size() + 1
            fitting = max(1, part.num_rows * size // weight)
            file.set_batch_size(rows := min(step, 8 * rows, fitting))
            expected -= part.num_rows
            for start in range(0, part.num_rows, fitting):
                parts.append(part.slice(start, fitting))
                held += weight * parts[-1].num_rows // part.num_rows
                if held > size // 2:
                    yield pa.concat_batches(parts) if len(parts) > 1 else parts[0]
                    parts, held = [], 0
        if expected:
            raise pa.ArrowInvalid("the rows are not as many as the footer says")
    if parts:
        yield pa.concat_batches(parts)


def read_batches(stored: Stored, groups: range, request: Request, step: int, is_mapped: bool) -> Iterator[Batch]:
    place = f"row group {groups.start + 1}" if len(groups) == 1 else f"row groups {groups.start + 1} to {groups.stop}"
    mapped = stored.mapped() if is_mapped else None
    with open_parquet(stored.path, stored.source.name, place, mapped) as file:
        for table in tables(file, groups, columns_for(file, request.paths), request.sizes.chunk_bytes, step):
            if mapped is not None:
                mapped.madvise(mmap.MADV_DONTNEED)
            yield as_batch(table, request.sizes.record_bytes)


def columns_for(file: ParquetReader, paths: Sequence[FieldPath]) -> list[int]:
    """At least one, so that the rows can be counted."""
    schema = file.schema_arrow
    needed = [stored for path in paths if (stored := _stored_as(schema, path)) or path == WHOLE]
    return [at for at, leaf in enumerate(file.column_paths) if any(leaf[: len(n)] == n for n in needed)] or [0]


def _stored_as(schema: pa.Schema, path: FieldPath) -> list[str]:
    """The deepest column or struct member on the way to `path`."""
    found: list[str] = []
    members = schema
    for key in path:
        if not isinstance(members, pa.Schema | pa.StructType):
            break
        if members.get_field_index(key) < 0:
            return []
        found.append(key)
        members = members.field(key).type
    return found
