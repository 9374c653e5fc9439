"""Parquet files with very large pages, as pandas and DuckDB write for long solutions: up to 100 MiB, where 1 is usual.

pyarrow holds such a page up to four times over. If the page is not compressed, it can read it from a mapped file
without holding it at all. So the file is first copied with those pages decompressed, one at a time.
The numbers of the fields are those of `parquet.thrift`.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from isal.isal_zlib import crc32

from stream_curate.read.formats import thrift
from stream_curate.runtime import allocators
from stream_curate.runtime.budget import CHUNK
from stream_curate.units import Buffer

_CODECS = {1: "snappy", 2: "gzip", 4: "brotli", 6: "zstd", 7: "lz4_raw"}
_ROW_GROUPS, _COLUMNS, _COLUMN_METADATA = 4, 1, 3  # The way from the footer to a column chunk.
_CODEC, _CHUNK_BYTES, _DATA_START, _DICTIONARY_START = 4, 7, 9, 11  # Of a column chunk.
_FULL_SIZE, _STORED_SIZE, _CRC, _DATA_V1, _DICTIONARY, _DATA_V2 = 2, 3, 4, 5, 7, 8  # Of a page's header.
_VALUES, _LEVEL_SIZES, _IS_COMPRESSED = 1, (5, 6), 7  # Of the last of those.


class FileBytes:
    """A file that can be sliced. Mapping it would keep every page that was touched in memory."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._size = descriptor, os.fstat(descriptor).st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        return os.pread(self._descriptor, max(0, min(span.stop, self._size) - span.start), span.start)


@dataclass(frozen=True)
class Page:
    header: thrift.Struct
    body: slice

    @property
    def size(self) -> int:
        return int(self.header[_FULL_SIZE][1])

    @property
    def stored_size(self) -> int:
        return int(self.body.stop - self.body.start)

    @property
    def is_dictionary(self) -> bool:
        return _DICTIONARY in self.header

    @property
    def values(self) -> int:
        return max(
            [1, *(self.header[at][1][_VALUES][1] for at in (_DATA_V1, _DICTIONARY, _DATA_V2) if at in self.header)]
        )


def chunk_span(dictionary_start: int | None, data_start: int, size: int) -> range:
    start = dictionary_start if dictionary_start and dictionary_start < data_start else data_start
    return range(start, start + size)


def pages_in(data: FileBytes, chunk: range) -> Iterator[Page]:
    decoder = thrift.Decoder(data, chunk.start)
    while decoder.position < chunk.stop:
        header = decoder.struct()
        body = slice(decoder.position, decoder.position + header[_STORED_SIZE][1])
        if not body.start <= body.stop <= len(data):
            raise ValueError("a page is larger than the file")
        yield Page(header, body)
        decoder.position = body.stop


def footer_size(data: FileBytes) -> int:
    """Zero if the file does not end as it should."""
    tail = data[max(0, len(data) - 8) : len(data)]
    size = int.from_bytes(tail[:4], "little")
    return size if tail.endswith(b"PAR1") and size < len(data) else 0


def decompressed_copy(data: FileBytes, columns: list[int]) -> Iterator[Buffer]:
    """The same file, with no compression in those columns."""
    footer = thrift.Decoder(data, len(data) - 8 - footer_size(data)).struct()
    yield b"PAR1"
    position = len(b"PAR1")
    for group in footer[_ROW_GROUPS][1][1]:
        for number, column in enumerate(group[_COLUMNS][1][1]):
            chunk, start = column[_COLUMN_METADATA][1], position
            span = chunk_span(chunk.pop(_DICTIONARY_START, (0, 0))[1], chunk[_DATA_START][1], chunk[_CHUNK_BYTES][1])
            if codec := _CODECS.get(chunk[_CODEC][1]) if number in columns else None:
                parts = (part for page in pages_in(data, span) for part in _decompressed(data, page, codec))
                chunk[_CODEC] = thrift.I32, 0
            else:
                parts = (data[at : min(at + CHUNK, span.stop)] for at in span[::CHUNK])
            for part in parts:
                yield part
                position += len(part)
                del part  # It is freed before the next page is read.
            # A reader takes the first page for what its header says, be it a dictionary or data.
            chunk[_DATA_START], chunk[_CHUNK_BYTES] = (thrift.I64, start), (thrift.I64, position - start)
    encoded = thrift.encode(thrift.STRUCT, footer)
    yield encoded + len(encoded).to_bytes(4, "little") + b"PAR1"


def _decompressed(data: FileBytes, page: Page, codec: str) -> Iterator[Buffer]:
    header, body = dict(page.header), memoryview(data[page.body])
    if _CRC in header and crc32(body) != header.pop(_CRC)[1] % 2**32:
        raise ValueError("a page's checksum is wrong")
    header[_STORED_SIZE] = header[_FULL_SIZE]
    yield thrift.encode(thrift.STRUCT, header)
    # In the second version of data pages, the levels come first and are never compressed.
    version2 = header.get(_DATA_V2, (0, {}))[1]
    levels = sum(version2[at][1] for at in _LEVEL_SIZES if at in version2)
    if _IS_COMPRESSED in version2 and version2[_IS_COMPRESSED][0] == thrift.FALSE:
        levels = len(body)
    yield bytes(body[:levels])
    if page.size > levels:
        yield pa.decompress(body[levels:], page.size - levels, codec)
    del body
    allocators.release()
