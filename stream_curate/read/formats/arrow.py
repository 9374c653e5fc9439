"""Arrow's files (Feather) and streams, as `datasets` saves them. They are cut between batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from stream_curate.read.batch import Batch
from stream_curate.read.formats.arrow_layout import FILE_MAGIC, STREAM_MAGIC, BrokenLayoutError, messages_in
from stream_curate.read.formats.base import Part, Request
from stream_curate.read.formats.grouped import Group, GroupedFormat, damaged
from stream_curate.read.streams import Content


@dataclass(frozen=True)
class Arrow(GroupedFormat):
    is_stream: bool  # If so, spans are in bytes, and else in batches.

    name = "Arrow"

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        is_stream = content.head.startswith(STREAM_MAGIC)
        return cls(is_stream) if is_stream or content.head.startswith(FILE_MAGIC) else None

    def groups(self, path: str, name: str, request: Request) -> Iterator[Group]:
        """Each batch. A stream with dictionaries can only be read from its start, so it is one group."""
        count = rows = size = memory = dictionaries = 0
        has_dictionaries = False
        try:
            for message in messages_in(path):
                unpacked = 2 * message.size if message.is_compressed else 0  # With its compressed form beside it.
                if message.is_dictionary:
                    has_dictionaries, dictionaries = True, dictionaries + 2 * message.size
                    continue
                count, rows, size = count + 1, rows + message.rows, size + message.size
                memory, end = max(memory, dictionaries + unpacked), message.end if self.is_stream else count
                if not (self.is_stream and (has_dictionaries or not rows)):
                    yield Group(rows, size, end, memory)
                    rows = size = 0
        except BrokenLayoutError as error:
            raise damaged(name, self.name, "its layout", error) from None
        if rows:
            yield Group(rows, size, end, memory)

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        from stream_curate.read.formats.arrow_file import read_batches

        assert part.span is not None
        return read_batches(part.file.path, part.file.source.name, self.is_stream, part.span, request)
