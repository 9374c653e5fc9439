"""From a file's bytes to its content: decompressed, and as UTF-8."""

import codecs
import fcntl
import io
import re
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

from stream_curate.errors import CurateError
from stream_curate.runtime.disk import naming
from stream_curate.units import KIB, MIB, Buffer, show_size

Chunks = Iterator[bytes]

CHUNK = 512 * KIB  # A chunk and the objects decoded from it stay in the processor's cache.
BOM = codecs.BOM_UTF8

_COMPRESSIONS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),  # pzstd starts with a skippable frame.
    "bzip2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
}
_MOST_LAYERS = 3
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    BOM: "utf-8",
}


@dataclass
class Content:
    head: bytes  # The start, for telling what it is. `chunks` still yields it.
    chunks: Chunks
    verbatim: bool  # The chunks are the file's own bytes.
    windowed: bool = False  # Its compression lets the file say how much memory it needs.

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(b"PAR1")


def read_chunks(file: BinaryIO, name: str, tell: Callable[[int], None] = lambda _: None) -> Chunks:
    with suppress(OSError, AttributeError):  # Only pipes on Linux can grow; a large one needs fewer reads.
        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, MIB)
    with naming(name):
        while (chunk := file.read(CHUNK)) != b"":
            if chunk is None:  # Some programs hand over a non-blocking pipe.
                select.select([file], [], [])
                continue
            tell(len(chunk))
            yield chunk


def open_content(chunks: Chunks, name: str, encoding: str | None, window: int) -> Content:
    """Undo compression and encoding. `window` is the most memory that a decompressor may ask for."""
    head, chunks = _peek(chunks, 16)
    verbatim, windowed = True, False
    for _ in range(_MOST_LAYERS):
        if compression := next((kind for kind, magic in _COMPRESSIONS.items() if magic.match(head)), None):
            head, chunks = _peek(_decompressed(chunks, compression, name, window), 16)
            verbatim, windowed = False, windowed or compression in ("zstd", "xz")
    encoding = next((codec for mark, codec in _MARKED_ENCODINGS.items() if head.startswith(mark)), encoding)
    if encoding and not codecs.lookup(encoding).name.startswith("utf-8") and not head.startswith(b"PAR1"):
        chunks, verbatim = _recoded(chunks, encoding, name), False
    return Content(*_peek(chunks, 64 * KIB, lines=1000), verbatim, windowed)


def _peek(chunks: Chunks, size: int, lines: int | None = None) -> tuple[bytes, Chunks]:
    """The first `size` bytes, or `lines` lines if those come sooner. A pipe may give a byte at a time."""
    seen, newlines = bytearray(), 0
    for chunk in chunks:
        seen += chunk
        newlines += chunk.count(b"\n", 0, size)
        if len(seen) >= size or (lines and newlines >= lines and seen.strip()):
            break
    return bytes(seen[:size]), chain([bytes(seen)] if seen else [], chunks)


def _decompressor(compression: str, window: int) -> Any:
    if compression == "gzip":
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)
    if compression == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    if compression == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=window + MIB)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: min(31, window.bit_length() - 1)})


def _decompressed(chunks: Chunks, compression: str, name: str, window: int) -> Chunks:
    """Every member to its end. The libraries' own file readers take a damaged later member for the end of the file."""
    member, position = None, 0
    for data in chunks:
        position += len(data)
        while member or (data := data.lstrip(b"\0")):  # Zeros between members are padding.
            member = member or _decompressor(compression, window)
            try:
                chunk = member.decompress(data, CHUNK)
            except Exception as error:  # Each library has its own kind.
                if "memory" in str(error).lower():
                    raise CurateError(
                        f"{name} needs over {show_size(window)} to decompress. Raise --memory, or decompress it first."
                    ) from error
                raise CurateError(
                    f"{name} is damaged: its {compression} data breaks before byte {position:,} ({error}). "
                    "Fetch or make it again."
                ) from error
            if chunk:
                yield chunk
            data = b""
            if member.eof:
                data, member = member.unused_data, None
            elif member.needs_input and len(chunk) < CHUNK:
                break
    if member:
        raise CurateError(
            f"{name} is truncated: its {compression} data stops short at byte {position:,}. Fetch or make it again."
        )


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
