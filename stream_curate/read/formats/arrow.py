"""Arrow's files (Feather) and streams, as `datasets` saves them. They are cut between batches."""

from collections.abc import Iterable, Iterator, Sequence

from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.formats.arrow_layout import FILE_MAGIC, STREAM_MAGIC, messages_in
from stream_curate.read.formats.base import Cutting, Part, Request
from stream_curate.read.formats.grouped import Group, GroupedFormat
from stream_curate.read.stored import Stored
from stream_curate.runtime.budget import Footprint


class Arrow(GroupedFormat):
    """The spans of a stream are in bytes, and those of a file in batches."""

    name = "Arrow"
    magic = (FILE_MAGIC, STREAM_MAGIC)

    @classmethod
    def footprint(cls, path: str, name: str, paths: Sequence[FieldPath], most: int) -> Footprint:
        dictionaries = batch = 0
        for message in messages_in(path, name):
            if message.is_dictionary:
                dictionaries += message.size + message.compressed_size
            elif message.compressed_size:  # Any other batch is read in slices from where it lies.
                batch = max(batch, message.size + message.compressed_size)
        return Footprint(name, dictionaries + batch)

    def groups(self, file: Stored, cutting: Cutting) -> tuple[Stored, Iterable[Group]]:
        return file, _batches(file)

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        from stream_curate.read.formats.arrow_file import read_batches

        assert part.span is not None
        return read_batches(part.file, part.span, request)


def _batches(file: Stored) -> Iterator[Group]:
    """A stream with dictionaries can only be read from its start, so there all batches are one group."""
    with open(file.path, "rb") as raw:
        is_stream = raw.read(len(STREAM_MAGIC)) == STREAM_MAGIC
    count = rows = size = end = 0
    is_whole = False
    for message in messages_in(file.path, file.source.name):
        is_whole |= is_stream and message.is_dictionary
        count += not message.is_dictionary
        if message.rows:
            rows, size, end = rows + message.rows, size + message.size, message.end if is_stream else count
        if rows and not is_whole:
            yield Group(rows, size, end)
            rows = size = 0
    if rows:
        yield Group(rows, size, end)
