"""Reading parquet in small batches, and only the columns that are needed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow._parquet import ParquetReader  # `pyarrow.parquet` wraps this, and loads 12 MiB of cloud clients too.

from stream_curate.errors import CurateError
from stream_curate.read.batch import Batch, FieldPath, descend
from stream_curate.read.streams import CHUNK
from stream_curate.rules import Number
from stream_curate.units import MIB

_MOST_ROWS = 2048


@contextmanager
def open_parquet(path: str, name: str, place: str = "its footer") -> Iterator[ParquetReader]:
    with open(path, "rb", buffering=0) as file:
        try:
            reader = ParquetReader()
            reader.open(file, buffer_size=MIB, pre_buffer=False, page_checksum_verification=True)
            yield reader
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            cause = str(error).strip().splitlines()[0].rstrip(".")
            raise CurateError(
                f"{name} is a truncated or damaged parquet file: {place} cannot be read ({cause}). "
                "Fetch or make it again."
            ) from error


def row_groups(path: str, name: str) -> list[tuple[int, int]]:
    """The rows and the uncompressed bytes of each."""
    with open_parquet(path, name) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return [(group.num_rows, group.total_byte_size) for group in groups]


def tables(
    file: ParquetReader, groups: range, columns: list[int] | None = None, size: int = CHUNK
) -> Iterator[pa.RecordBatch]:
    """Batches of about `size` bytes. The footer cannot tell their size, as a dictionary stores a repeat once."""
    expected = sum(file.metadata.row_group(group).num_rows for group in groups)
    rows = 1
    for table in file.iter_batches(rows, list(groups), columns, use_threads=False) if expected else ():
        rows = max(1, min(_MOST_ROWS, 8 * rows, table.num_rows * size // (table.get_total_buffer_size() + 1)))
        file.set_batch_size(rows)
        expected -= table.num_rows
        yield table
    if expected:
        raise pa.ArrowInvalid("the rows are not as many as the footer says")


def read_batches(path: str, name: str, groups: range, paths: Sequence[FieldPath]) -> Iterator[Batch]:
    place = f"row group {groups.start + 1}" if len(groups) == 1 else f"row groups {groups.start + 1} to {groups.stop}"
    with open_parquet(path, name, place) as file:
        needed = [stored for wanted in paths if (stored := _stored_as(file.schema_arrow, wanted))]
        columns = [at for at, leaf in enumerate(file.column_paths) if any(leaf[: len(n)] == n for n in needed)]
        for table in tables(file, groups, columns or [0]):
            table.validate(full=True)
            rows = table.num_rows
            yield Batch(np.arange(1, rows + 1), rows, partial(_column, table), partial(_raw, table))


def first_records(path: str, name: str) -> list[Any]:
    """A few rows with all their columns."""
    with open_parquet(path, name, "its first rows") as file:
        return [row for table in islice(tables(file, range(file.num_row_groups)), 2) for row in table.to_pylist()]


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


def _column(table: pa.RecordBatch, path: FieldPath) -> list[Any]:
    if table.schema.get_field_index(path[0]) < 0:
        return [None] * table.num_rows
    array, path = table.column(path[0]), path[1:]
    while path and pa.types.is_struct(array.type) and (member := array.type.get_field_index(path[0])) >= 0:
        array, path = array.flatten()[member], path[1:]
    if pa.types.is_float32(array.type) or pa.types.is_decimal(array.type):  # A double would show other digits.
        return [text and Number(text) for text in array.cast(pa.string()).to_pylist()]
    if pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type):  # Some writers do not mark text.
        return [data if data is None else data.decode("utf-8", "surrogateescape") for data in array.to_pylist()]
    return descend(array.to_pylist(maps_as_pydicts="lossy"), path)


def _raw(table: pa.RecordBatch, at: int) -> bytes:
    return json.dumps(table.slice(at, 1).to_pylist()[0], ensure_ascii=False, default=str).encode()
