"""Where the batches of an Arrow file or stream are, and how large.

pyarrow tells a batch's size only once it has decompressed it, which is too late for a budget. So the few numbers that
are needed are read here from the headers, which are FlatBuffers (`Message.fbs` and `File.fbs` in Arrow's format).
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from stream_curate.errors import CurateError
from stream_curate.read.formats.grouped import damaged

FILE_MAGIC, STREAM_MAGIC = b"ARROW1", b"\xff\xff\xff\xff"

_DICTIONARY, _RECORD_BATCH = 2, 3  # Kinds of message.
_BLOCK, _BUFFER = struct.Struct("<qi4xq"), struct.Struct("<qq")
_MOST_COMPRESSION = 2**15  # zstd's: four bytes can stand for a block of 128 KiB.
_MOST_PADDING = 128  # Between a file's last batch and its footer.


@dataclass(frozen=True)
class Message:
    end: int  # The position after it.
    rows: int
    size: int  # Of its body, uncompressed.
    compressed_size: int  # Zero if it is not compressed.
    is_dictionary: bool


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table, whose fields go by number."""

    data: bytes
    start: int

    @classmethod
    def root(cls, data: bytes) -> Self:
        return cls(data, struct.unpack_from("<I", data)[0])

    def _read(self, kind: str, at: int) -> int:
        return int(struct.unpack_from(f"<{kind}", self.data, at)[0])

    def place(self, field: int) -> int:
        """Zero where the field is absent."""
        index, slot = self.start - self._read("i", self.start), 4 + 2 * field
        offset = self._read("H", index + slot) if slot < self._read("H", index) else 0
        return offset and self.start + offset

    def number(self, field: int, kind: str) -> int:
        return self._read(kind, at) if (at := self.place(field)) else 0

    def table(self, field: int) -> "_Table":
        return _Table(self.data, self.place(field) + self.number(field, "I"))

    def items(self, field: int, item: struct.Struct) -> Iterator[tuple[Any, ...]]:
        at = self.table(field).start
        return item.iter_unpack(self.data[at + 4 :][: item.size * self._read("I", at)] if at else b"")


def messages_in(path: str, name: str) -> Iterator[Message]:
    """A file's dictionaries come before its batches."""
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size

        def broken(cause: str) -> CurateError:
            return damaged(name, "Arrow", "its layout", cause)

        def read(start: int, count: int) -> bytes:
            if not 0 <= start <= start + count <= size:
                raise broken(f"it stops short at byte {size:,}")
            return os.pread(file.fileno(), count, start)

        def message_at(start: int) -> Message | None:
            """None at the mark that ends a stream."""
            if read(start, 4) != STREAM_MAGIC:
                raise broken(f"no batch starts at byte {start:,}")
            if not (length := int.from_bytes(read(start + 4, 4), "little")):
                return None
            header, body = _Table.root(read(start + 8, length)), start + 8 + length
            kind, stored = header.number(1, "B"), header.number(3, "Q")
            read(body + stored, 0)
            if kind not in (_DICTIONARY, _RECORD_BATCH):
                return Message(body + stored, 0, 0, 0, False)
            batch = header.table(2).table(1) if kind == _DICTIONARY else header.table(2)
            compressed, unpacked = bool(batch.place(3)), 0
            for offset, count in batch.items(2, _BUFFER) if compressed else ():
                # Each buffer starts with its full size, or with -1 if it was left as it is.
                unpacked += count and max(count, int.from_bytes(read(body + offset, 8), "little", signed=True))
            if unpacked > _MOST_COMPRESSION * stored:
                raise broken(f"the batch at byte {start:,} has an impossible size")
            rows = 0 if kind == _DICTIONARY else batch.number(0, "Q")
            return Message(
                body + stored, rows, unpacked if compressed else stored, stored * compressed, kind == _DICTIONARY
            )

        try:
            end = 0
            if read(0, len(FILE_MAGIC)) != FILE_MAGIC:
                while message := message_at(end):
                    yield message
                    end = message.end
                unread = size - end - 8
            else:
                length, magic = struct.unpack("<I6s", read(size - 10, 10))
                if magic != FILE_MAGIC:
                    raise broken("its footer is missing")
                footer = _Table.root(read(size - 10 - length, length))
                for start, _, _ in [*footer.items(2, _BLOCK), *footer.items(3, _BLOCK)]:
                    if not (message := message_at(start)):
                        raise broken(f"no batch starts at byte {start:,}")
                    yield message
                    end = max(end, message.end)
                unread = end and size - 10 - length - end - _MOST_PADDING
        except struct.error:
            raise broken("a header points outside itself") from None
        if unread > 0:
            raise broken(f"more follows its last batch, at byte {end:,}")
