"""A piece of an input, which any worker can read by itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial

from stream_curate.disk import check_scratch_file, naming
from stream_curate.errors import CurateError
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.bulk import starts_soundly
from stream_curate.read.framing import line_blocks
from stream_curate.read.jsonl import decode_lines
from stream_curate.read.judge import start_of_oversized, too_large
from stream_curate.read.lines import Lines
from stream_curate.read.sources import Stamp, check_unchanged
from stream_curate.read.streams import CHUNK, Chunks
from stream_curate.rules import NOT_JSON

_BLOCK = 2 * CHUNK  # Each takes some hundred calls, however small it is.
_Decoder = Callable[[Lines], Batch | None]


class Container(Enum):
    LINES = "JSONL"
    ARRAY = "JSON array"
    PARQUET = "parquet"


@dataclass(frozen=True)
class Piece:
    source: int  # Its input's place among the inputs.
    name: str
    container: Container
    path: str = ""
    stamp: Stamp = (0, 0)
    span: range = range(0)  # Bytes, or parquet's row groups.
    size: int = 0  # Uncompressed.
    records_before: int = 0  # In its input. Counted only where it matters: in arrays, and for numbering.
    first_number: int = 0
    spool_crc: int | None = None  # Set on the last piece of a spool, which can be removed once that is read.

    def batches(self, paths: Sequence[FieldPath], limit: int, in_columns: bool = False) -> Iterator[Batch]:
        """Decoding JSON `in_columns` is faster, but loads pyarrow."""
        try:
            if self.container is Container.PARQUET:
                from stream_curate.read import parquet

                for batch in parquet.read_batches(self.path, self.name, self.span, paths):
                    yield replace(batch, raw=partial(_within, limit, batch))
            else:
                before, faster = self.records_before, _column_decoder(paths) if in_columns else None
                for block in line_blocks(self._chunks(), limit):
                    batch = self.decode(block, paths, limit, before, faster)
                    before += len(batch)
                    yield batch
                    del batch, block  # Before the next is read.
        except CurateError:
            self._check_file()
            raise
        self._check_file()

    def _check_file(self) -> None:
        if self.spool_crc is not None:
            check_scratch_file(self.path, self.stamp[0], self.spool_crc)
        else:
            check_unchanged(self.name, self.path, self.stamp)

    def decode(
        self, block: bytes, paths: Sequence[FieldPath], limit: int, before: int, faster: _Decoder | None = None
    ) -> Batch:
        is_array = self.container is Container.ARRAY
        lines = Lines(block, limit, blanks_count=is_array)
        batch = (faster and faster(lines)) or decode_lines(lines, paths)
        if is_array:  # Past broken syntax, no element's bounds can be trusted: a large one may be thousands.
            for at, detail in batch.faults.items():
                if detail == too_large(limit) and not starts_soundly(lines[at].removesuffix(b"\n")):
                    detail = f"{NOT_JSON}: it does not end where it should, perhaps for an unescaped quote"
                if detail.startswith(NOT_JSON):
                    element = f"element {before + at + 1:,}"
                    raise CurateError(f"{self.name} is a damaged JSON array: {element} is {detail}. Mend it there.")
        return batch

    def _chunks(self) -> Chunks:
        with open(self.path, "rb", buffering=0) as file, naming(self.name):
            for start in self.span[::_BLOCK]:
                yield os.pread(file.fileno(), min(_BLOCK, self.span.stop - start), start)


def _column_decoder(paths: Sequence[FieldPath]) -> _Decoder:
    from stream_curate.read.jsonl_columns import ColumnDecoder

    return ColumnDecoder(paths).decode


def _within(limit: int, batch: Batch, at: int) -> bytes:
    raw = batch.raw(at)
    return raw if len(raw) <= 2 * limit else start_of_oversized(raw)
