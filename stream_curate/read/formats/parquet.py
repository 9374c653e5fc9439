"""Parquet, which is cut between row groups. Only a process that meets such a file loads pyarrow for it."""

from collections.abc import Iterable, Iterator, Sequence

from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.formats.base import Cutting, Part, Request
from stream_curate.read.formats.grouped import Group, GroupedFormat
from stream_curate.read.stored import Stored, spool
from stream_curate.runtime.budget import Footprint


class Parquet(GroupedFormat):
    name = "parquet"
    magic = (b"PAR1",)

    _rows_a_read = 1
    _is_decompressed = False

    @classmethod
    def footprint(cls, path: str, name: str, paths: Sequence[FieldPath], most: int) -> Footprint:
        from stream_curate.read.formats.parquet_plan import plan

        return plan(path, name, paths, most).footprint

    def groups(self, file: Stored, cutting: Cutting) -> tuple[Stored, Iterable[Group]]:
        from stream_curate.read.formats.parquet_file import row_groups
        from stream_curate.read.formats.parquet_plan import copy_for, plan

        name = file.source.name
        groups, found = row_groups(file.path, name), plan(file.path, name, cutting.paths)
        self._rows_a_read, self._is_decompressed = found.rows_a_read, bool(found.to_decompress)
        if not found.to_decompress:
            return file, groups
        with file.checked():
            copy = spool(file.source, copy_for(found, file.path, name), cutting.scratch)
        file.discard()
        return copy, groups

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        from stream_curate.read.formats.parquet_file import read_batches

        assert part.span is not None
        return read_batches(part.file, part.span, request, self._rows_a_read, self._is_decompressed)
