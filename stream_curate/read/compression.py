"""Undoing gzip, zstd, bzip2 and xz, a chunk at a time."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.runtime.budget import ReadSizes, memory_for_window
from stream_curate.units import KIB, MIB, show_size

_COMPRESSIONS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),  # pzstd starts with a skippable frame.
    "bzip2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
}
HEADER_BYTES = 64
_LARGEST_ZSTD_WINDOW_LOG = 31
# After the stream's header come the first block's size, flags and filters. LZMA2's one setting is its dictionary.
_XZ_DICTIONARY = re.compile(rb"(?s).{14}.{0,40}?\x21\x01([\x00-\x28])")


def compression_of(head: bytes) -> str | None:
    return next((kind for kind, magic in _COMPRESSIONS.items() if magic.match(head)), None)


def window_of(header: bytes) -> int:
    """The memory that a member of zstd or xz asks for, as its first bytes state it."""
    if compression_of(header) == "xz" and (found := _XZ_DICTIONARY.match(header)):
        return (2 | found[1][0] & 1) << (found[1][0] // 2 + 11)
    if not header.startswith(b"\x28\xb5\x2f\xfd") or len(header) < 6:
        return 0
    flags = header[4]  # RFC 8878, section 3.1.1.1.
    if flags & 0x20:  # A single segment, whose window is its content. That size follows the dictionary's id.
        return int.from_bytes(header[5 + (0, 1, 2, 4)[flags & 3] :][: 1 << (flags >> 6)], "little")
    return (KIB << (header[5] >> 3)) * (8 + (header[5] & 7)) // 8


def decompressed(chunks: Iterator[bytes], compression: str, name: str, sizes: ReadSizes) -> Iterator[bytes]:
    """Every member to its end. The libraries' own file readers take a damaged later member for the end of the file."""
    member, position, header = None, 0, b""
    for data in chunks:
        position += len(data)
        while member or (data := data.lstrip(b"\0")):  # Zeros between members are padding.
            header = ((header if member else b"") + data[:HEADER_BYTES])[:HEADER_BYTES]
            member = member or _decompressor(compression, sizes.window_bytes)
            try:
                chunk = member.decompress(data, sizes.chunk_bytes)
            except Exception as error:  # Each library has its own kind.
                if (window := window_of(header)) > 1 << sizes.window_bytes.bit_length() - 1:
                    raise _too_wide(name, compression, window) from error
                raise CurateError(
                    f"{name} is damaged: its {compression} data breaks before byte {position:,} ({error}). "
                    "Fetch or make it again."
                ) from error
            if chunk:
                yield chunk
            data = b""
            if member.eof:
                data, member = member.unused_data, None
            elif member.needs_input and len(chunk) < sizes.chunk_bytes:
                break
    if member:
        raise CurateError(
            f"{name} is truncated: its {compression} data stops short at byte {position:,}. Fetch or make it again."
        )


def _too_wide(name: str, compression: str, window: int) -> CurateError:
    command = "xz -dc" if compression == "xz" else f"zstd -dc --long={_LARGEST_ZSTD_WINDOW_LOG}"
    memory = memory_for_window(1 << (window - 1).bit_length())  # zstd's limit is a power of two.
    return CurateError(
        f"{name} was compressed with a window of {show_size(window)}, which must be in memory to read it. "
        f"Give --memory {memory // MIB}MiB, or pipe it through `{command}`."
    )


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
    log = min(_LARGEST_ZSTD_WINDOW_LOG, window.bit_length() - 1)
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: log})
