"""From a file's bytes to its content: decompressed, and as UTF-8."""

import codecs
import fcntl
import io
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from stream_curate.errors import CurateError
from stream_curate.read.compression import compression_of, decompressed
from stream_curate.read.sources import Source
from stream_curate.read.stored import Stored, stamp_of
from stream_curate.runtime.budget import CHUNK, ReadSizes
from stream_curate.runtime.disk import naming
from stream_curate.units import KIB, MIB, Buffer

Chunks = Iterator[bytes]

BOM = codecs.BOM_UTF8
HEAD_BYTES = 64 * KIB

_MAGIC_BYTES = 16
_NOT_TEXT = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")  # How parquet and Arrow start.
_MOST_LAYERS = 3
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    BOM: "utf-8",
}


class Content:
    """What a source holds, with its compression and its encoding undone."""

    def __init__(self, source: Source, raw: Chunks, sizes: ReadSizes) -> None:
        self.source, self.name, self.sizes = source, source.name, sizes
        self.file = None if source.size is None else Stored(source, source.path, stamp_of(source.path))
        self.bytes_read = 0
        self.warnings: list[str] = []  # From whoever cuts it.
        self.verbatim = True  # Whether the chunks are the file's own bytes.
        self.windowed = False  # Whether its compression lets the file say how much memory it needs.
        head, chunks = _peek(self._counted(raw), _MAGIC_BYTES)
        for _ in range(_MOST_LAYERS):
            if compression := compression_of(head):
                head, chunks = _peek(decompressed(chunks, compression, self.name, sizes), _MAGIC_BYTES)
                self.verbatim, self.windowed = False, self.windowed or compression in ("zstd", "xz")
        encoding = next((codec for mark, codec in _MARKED_ENCODINGS.items() if head.startswith(mark)), source.encoding)
        if encoding and not codecs.lookup(encoding).name.startswith("utf-8") and not head.startswith(_NOT_TEXT):
            chunks, self.verbatim = _recoded(chunks, encoding, self.name), False
        self.head, self.chunks = _peek(chunks, HEAD_BYTES, lines=1000)  # The chunks still yield the head.

    def _counted(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self.bytes_read += len(chunk)
            yield chunk


@contextmanager
def open_source(source: Source, sizes: ReadSizes) -> Iterator[Content]:
    if source.members:  # They are too many to be sent along with each piece.
        yield Content(replace(source, members=()), _one_a_line(source.members, sizes.chunk_bytes), sizes)
        return
    with source.open() as file:
        content = Content(source, read_chunks(file, source.name, sizes.chunk_bytes), sizes)
        yield content
    del content.chunks  # They refer back to the content, and such a cycle would keep a chunk until Python collects it.
    if content.file:
        content.file.check()


def _one_a_line(members: tuple[Source, ...], size: int) -> Chunks:
    lines = bytearray()
    for member in members:
        with member.open() as file, naming(member.name):
            # Like a newline, a tab is legal in JSON only between tokens.
            lines += file.read().removeprefix(BOM).strip().replace(b"\n", b"\t") + b"\n"
        if len(lines) >= size or member is members[-1]:
            yield bytes(lines)
            lines.clear()


def read_chunks(file: BinaryIO, name: str, size: int = CHUNK) -> Chunks:
    with suppress(OSError, AttributeError):  # Only pipes on Linux can grow; a large one needs fewer reads.
        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, MIB)
    with naming(name):
        while (chunk := file.read(size)) != b"":
            if chunk is None:  # Some programs hand over a non-blocking pipe.
                select.select([file], [], [])
            else:
                yield chunk


def _peek(chunks: Chunks, size: int, lines: int | None = None) -> tuple[bytes, Chunks]:
    """The first `size` bytes, or `lines` lines if those come sooner. A pipe may give a byte at a time."""
    seen, newlines = bytearray(), 0
    for chunk in chunks:
        seen += chunk
        newlines += chunk.count(b"\n", 0, size)
        if len(seen) >= size or (lines and newlines >= lines and seen.strip()):
            break
    return bytes(seen[:size]), chain([bytes(seen)] if seen else [], chunks)


def _recoded(chunks: Chunks, encoding: str, name: str) -> Chunks:
    # What cannot be decoded becomes bytes that are not UTF-8, so that only its own record is malformed.
    decode = codecs.getincrementaldecoder(encoding)("surrogatepass" if "utf" in encoding.lower() else "surrogateescape")
    position = 0
    try:
        for chunk in chunks:
            position += len(chunk)
            yield decode.decode(chunk).encode("utf-8", "surrogatepass")
        yield decode.decode(b"", final=True).encode("utf-8", "surrogatepass")
    except UnicodeError as error:
        raise CurateError(
            f"{name} is not valid {encoding} before byte {position:,}. Check that it is whole, and check --encoding."
        ) from error


class ChunkFile(io.RawIOBase):
    """Chunks as a file, for libraries that want one."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
