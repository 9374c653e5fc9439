"""A piece of an input, which any worker can read by itself."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING

from stream_curate.errors import CurateError
from stream_curate.model.reasons import NOT_JSON
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.bulk import starts_soundly
from stream_curate.read.framing import array_as_lines, blocks_within, line_blocks, lines_of
from stream_curate.read.jsonl import decode_lines
from stream_curate.read.judge import start_of_oversized, too_large
from stream_curate.read.lines import Lines
from stream_curate.read.sources import Stamp, check_unchanged
from stream_curate.read.streams import CHUNK, Chunks, Content, open_content, read_chunks
from stream_curate.runtime.disk import check_scratch_file, naming

if TYPE_CHECKING:
    from stream_curate.read.jsonl_columns import ColumnDecoder

_BLOCK = CHUNK * 3 // 2  # Each takes some hundred calls, however small it is.
_BLOCK_OF_OBJECTS = CHUNK * 9 // 8  # As Python values, JSON can take thirty times its room.


class Container(Enum):
    LINES = "JSONL"
    ARRAY = "JSON array"
    PARQUET = "parquet"


@dataclass(frozen=True)
class Unpacking:
    encoding: str | None
    window: int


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
    unpacking: Unpacking | None = None  # In place of a span: the whole file, which is not plain lines.

    def batches(self, paths: Sequence[FieldPath], limit: int, in_columns: bool = False) -> Iterator[Batch]:
        """Decoding JSON `in_columns` is faster, but loads pyarrow."""
        try:
            if self.container is Container.PARQUET:
                from stream_curate.read import parquet

                for batch in parquet.read_batches(self.path, self.name, self.span, paths):
                    yield replace(batch, raw=partial(_within, limit, batch))
            else:
                yield from self.decode_all(line_blocks(self.chunks(_BLOCK), limit), paths, limit, in_columns)
        except CurateError:
            self._check_file()
            raise
        self._check_file()

    def decode_all(
        self, blocks: Iterator[bytes], paths: Sequence[FieldPath], limit: int, in_columns: bool
    ) -> Iterator[Batch]:
        """Each block in one batch if Arrow takes it, and else in smaller ones."""
        before, columns = self.records_before, _column_decoder(paths) if in_columns else None
        for block in blocks:
            batch = columns.decode(block, limit, self.container is Container.ARRAY) if columns else None
            if batch is not None:
                self._check_elements(batch, block, limit, before)
                before += len(batch)
                yield batch
            else:
                for part in blocks_within(block, _BLOCK_OF_OBJECTS):
                    batch = self.decode(part, paths, limit, before)
                    before += len(batch)
                    yield batch
                    del part
            del batch, block  # Before the next is read.

    def decode(self, block: bytes, paths: Sequence[FieldPath], limit: int, before: int) -> Batch:
        batch = decode_lines(Lines(block, limit, blanks_count=self.container is Container.ARRAY), paths)
        self._check_elements(batch, block, limit, before)
        return batch

    def _check_elements(self, batch: Batch, block: bytes, limit: int, before: int) -> None:
        """Past broken syntax in an array, no element's bounds can be trusted: a large one may be thousands."""
        for at, detail in batch.faults.items() if self.container is Container.ARRAY else ():
            if detail == too_large(limit) and not starts_soundly(lines_of(block)[at].removesuffix(b"\n")):
                detail = f"{NOT_JSON}: it does not end where it should, perhaps for an unescaped quote"
            if detail.startswith(NOT_JSON):
                element = f"element {before + at + 1:,}"
                raise CurateError(f"{self.name} is a damaged JSON array: {element} is {detail}. Mend it there.")

    def _check_file(self) -> None:
        if self.spool_crc is not None:
            check_scratch_file(self.path, self.stamp[0], self.spool_crc)
        else:
            check_unchanged(self.name, self.path, self.stamp)

    def chunks(self, step: int) -> Chunks:
        """Its lines. Those of a span are read `step` bytes at a time."""
        with open(self.path, "rb", buffering=0) as file, naming(self.name):
            if how := self.unpacking:
                yield from self.as_lines(
                    open_content(read_chunks(file, self.name), self.name, how.encoding, how.window)
                )
            else:
                for start in self.span[::step]:
                    yield os.pread(file.fileno(), min(step, self.span.stop - start), start)

    def as_lines(self, content: Content) -> Chunks:
        return array_as_lines(content.chunks, self.name) if self.container is Container.ARRAY else content.chunks


def _column_decoder(paths: Sequence[FieldPath]) -> "ColumnDecoder":
    from stream_curate.read.jsonl_columns import ColumnDecoder

    return ColumnDecoder(paths)


def _within(limit: int, batch: Batch, at: int) -> bytes:
    raw = batch.raw(at)
    return raw if len(raw) <= 2 * limit else start_of_oversized(raw)
