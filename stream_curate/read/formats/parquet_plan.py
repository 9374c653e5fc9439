"""Working out from a parquet file's footer and page headers how to read it, and in how much memory."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from stream_curate.read.batch import FieldPath
from stream_curate.read.formats.grouped import damaged
from stream_curate.read.formats.parquet_file import ROWS_A_READ, columns_for, open_parquet
from stream_curate.read.formats.parquet_pages import FileBytes, chunk_span, decompressed_copy, footer_size, pages_in
from stream_curate.runtime.budget import Footprint
from stream_curate.units import MIB, Buffer

_FOOTER_GROWTH = 11  # Measured: a footer takes 9 times its size once parsed, and is itself held meanwhile.
_SMALL_GROUP = 8 * MIB  # Its pages cannot be large, so their headers are not read.
_MOST_FOR_PAGES = 28 * MIB  # With this much for each process, the default budget still has two workers.
_BYTES_A_READ = 4 * MIB


@dataclass(frozen=True)
class Plan:
    footprint: Footprint
    rows_a_read: int = ROWS_A_READ
    to_decompress: Sequence[int] = ()  # Columns, if it is to be read from such a copy.


def plan(path: str, name: str, paths: Sequence[FieldPath], most: int = sys.maxsize) -> Plan:
    """A footer that would take more than `most` is not loaded."""
    with _opened(path, name) as data:
        if (footer := _FOOTER_GROWTH * footer_size(data)) > most:
            return Plan(Footprint(name, footer))
        direct = dictionaries = largest = value = 0
        with open_parquet(path, name) as file:
            columns = columns_for(file, paths)
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                its_direct = its_dictionaries = 0
                for chunk in map(group.column, columns if group.total_byte_size > _SMALL_GROUP else ()):
                    span = chunk_span(chunk.dictionary_page_offset, chunk.data_page_offset, chunk.total_compressed_size)
                    size = stored = dictionary = 0
                    for page in pages_in(data, span):
                        size, stored = max(size, page.size), max(stored, page.stored_size)
                        dictionary += page.size * page.is_dictionary
                        value = max(value, page.size // page.values)
                    # pyarrow copies a dictionary, and has its old and its new buffer at once when a page is larger.
                    its_direct, its_dictionaries = (
                        its_direct + dictionary + 2 * size + stored,
                        its_dictionaries + dictionary,
                    )
                    largest = max(largest, size + stored)
                direct, dictionaries = max(direct, its_direct), max(dictionaries, its_dictionaries)
    rows = max(1, min(ROWS_A_READ, _BYTES_A_READ // max(1, value)))
    if direct <= _MOST_FOR_PAGES:
        return Plan(Footprint(name, footer + direct), rows)
    return Plan(Footprint(name, footer + 2 * dictionaries, cutting=2 * footer + largest), rows, columns)


def copy_for(plan: Plan, path: str, name: str) -> Iterator[Buffer]:
    with _opened(path, name) as data:
        yield from decompressed_copy(data, list(plan.to_decompress))


@contextmanager
def _opened(path: str, name: str) -> Iterator[FileBytes]:
    with open(path, "rb", buffering=0) as file:
        try:
            yield FileBytes(file.fileno())
        except (LookupError, ValueError, TypeError, RecursionError, pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise damaged(name, "parquet", "a page", error) from error
