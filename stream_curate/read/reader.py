"""Reading one source from start to end in this process, whatever its format."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.formats.base import Cutting, Format, Part, Request
from stream_curate.read.formats.table import format_of
from stream_curate.read.sources import Source
from stream_curate.read.streams import Content, open_source
from stream_curate.runtime.budget import ReadSizes
from stream_curate.units import MIB

SAMPLE_RECORDS, _SAMPLE_BYTES = 200, 2 * MIB


@dataclass(frozen=True, slots=True)
class WholeRecord:
    line: int
    fields: dict[str, Any]  # Empty if it has a fault.
    fault: str | None


@dataclass(frozen=True)
class Reader:
    scratch: Path
    sizes: ReadSizes

    def batches(self, source: Source, paths: Sequence[FieldPath]) -> Iterator[Batch]:
        """Their lines count from the start of the source."""
        return self._batches(source, paths, paths)

    def records(self, source: Source) -> Iterator[WholeRecord]:
        for batch in self.batches(source, [WHOLE]):
            yield from _whole_records(batch)

    def sample(self, source: Source, most: int = SAMPLE_RECORDS) -> list[WholeRecord]:
        return first_records(self._batches(source, [WHOLE], ()), most)

    def _batches(self, source: Source, paths: Sequence[FieldPath], to_the_end: Sequence[FieldPath]) -> Iterator[Batch]:
        """Only the paths that are read `to_the_end` are worth a copy of the file, where a format would make one."""
        before = 0
        with open_source(source, self.sizes) as content:
            found = format_of(content)
            for part in self.parts(found, content, to_the_end):
                for batch in self.decode(found, part, paths):
                    yield replace(batch, lines=before + batch.lines)
                    before += batch.span

    def parts(self, found: Format, content: Content, paths: Sequence[FieldPath] = ()) -> Iterator[Part]:
        """As few as can be. Each lasts until the next is drawn."""
        size = MIB if content.file is None else sys.maxsize
        for part in found.cut(content, Cutting(self.scratch, size, paths, largest_whole=size, room_for_windows=True)):
            yield part
            part.file.discard()

    def decode(self, found: Format, part: Part, paths: Sequence[FieldPath]) -> Iterator[Batch]:
        with part.file.checked():
            yield from found.decode(part, Request(paths, self.sizes))


def first_records(batches: Iterable[Batch], most: int = SAMPLE_RECORDS) -> list[WholeRecord]:
    """Of batches that were read `WHOLE`. They are fewer where the records are large."""
    found: list[WholeRecord] = []
    size = 0
    for batch in batches:
        for at, record in enumerate(_whole_records(batch)):
            found.append(record)
            size += len(batch.raw(at))
            if len(found) == most or size > _SAMPLE_BYTES:
                return found
    return found


def _whole_records(batch: Batch) -> Iterator[WholeRecord]:
    for at, (line, fields) in enumerate(zip(batch.lines.tolist(), batch.column(WHOLE), strict=True)):
        yield WholeRecord(line, {} if at in batch.faults else fields, batch.faults.get(at))
