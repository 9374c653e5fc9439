"""Parquet, which is cut between row groups. Only a process that meets such a file loads pyarrow for it."""

from collections.abc import Iterator
from typing import Self

from stream_curate.read.batch import Batch
from stream_curate.read.formats.base import Cutting, Format, Part, Request, in_groups
from stream_curate.read.streams import Content


class Parquet(Format):
    name = "parquet"

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        return cls() if content.head.startswith(b"PAR1") else None

    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]:
        from stream_curate.read.formats.parquet_file import row_groups

        return in_groups(content, cutting, row_groups)

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        from stream_curate.read.formats.parquet_file import read_batches

        assert part.span is not None
        return read_batches(part.file.path, part.file.source.name, part.span, request)
