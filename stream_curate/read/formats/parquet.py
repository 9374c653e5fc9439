"""Parquet, which is cut between row groups. Only a process that meets such a file loads pyarrow for it."""

from collections.abc import Iterator
from typing import Self

from stream_curate.read.batch import Batch
from stream_curate.read.formats.base import Part, Request
from stream_curate.read.formats.grouped import Group, GroupedFormat
from stream_curate.read.streams import Content


class Parquet(GroupedFormat):
    name = "parquet"

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        return cls() if content.head.startswith(b"PAR1") else None

    def groups(self, path: str, name: str, request: Request) -> Iterator[Group]:
        from stream_curate.read.formats.parquet_file import row_groups

        return (Group(rows, size, end, 0) for end, (rows, size) in enumerate(row_groups(path, name), 1))

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        from stream_curate.read.formats.parquet_file import read_batches

        assert part.span is not None
        return read_batches(part.file.path, part.file.source.name, part.span, request)
