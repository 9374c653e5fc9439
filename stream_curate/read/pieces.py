"""A piece of an input, which any worker can read by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.fields import Extracted, Fields, extract
from stream_curate.read.formats.base import Format, Part, Request
from stream_curate.read.inputs import InputSpec
from stream_curate.runtime.budget import ReadSizes


@dataclass
class Decoded:
    """Its records are made on first use, so that the caller can make room for a large batch."""

    batch: Batch
    fields: Fields
    first_number: int

    @cached_property
    def records(self) -> Extracted:
        return extract(self.batch, self.fields, self.first_number)


@dataclass(frozen=True)
class Piece:
    spec: InputSpec
    format: Format
    part: Part
    sizes: ReadSizes
    first_number: int  # The id of its first record, if its input is numbered.

    def read(self) -> Iterator[Decoded]:
        """By the fields of its input. A batch of blank lines has no records."""
        number = self.first_number
        for batch in self.batches(self.spec.fields.paths, in_columns=True):
            yield Decoded(batch, self.spec.fields, number)
            number += len(batch)
            del batch  # It is freed before the next is read.

    def batches(self, paths: Sequence[FieldPath], in_columns: bool = False) -> Iterator[Batch]:
        with self.part.file.checked():
            yield from self.format.decode(
                self.part, Request(paths, self.sizes, in_columns, self.spec.fields.side_paths)
            )
