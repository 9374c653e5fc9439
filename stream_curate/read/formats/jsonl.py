"""JSONL, and the base of every format that can be rewritten with one record a line."""

import os
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Self

from stream_curate.read import sniff
from stream_curate.read.batch import WHOLE, Batch
from stream_curate.read.formats.base import Cutting, Format, Part, Request
from stream_curate.read.framing import Structure, blocks_within, few_lines, is_blank, line_blocks, lines_of, whole_lines
from stream_curate.read.json_values import decode_lines
from stream_curate.read.lines import Lines
from stream_curate.read.stored import Stored, spool
from stream_curate.read.streams import Chunks, Content, open_source
from stream_curate.runtime.budget import ReadSizes
from stream_curate.runtime.disk import naming

_TYPICAL_COMPRESSION = 3


class LineFormat(Format):
    """A subclass needs only `name`, `recognise` and `as_lines`."""

    blanks_count = False  # Whether a blank line is a record, and so a malformed one.

    def as_lines(self, content: Content) -> Chunks:
        """The content as JSON lines, in chunks that can end anywhere."""
        return content.chunks

    def count(self, block: bytes, limit: int) -> int:
        """The records among some lines."""
        lines = lines_of(block)
        return len(lines) - sum(is_blank(line, limit) for line in lines if b"{" not in line)

    def check(self, lines: Lines, name: str, before: int) -> None:
        """Fails if what is wrong with some decoded lines is more than their own fault."""

    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]:
        file = content.file
        fits = file and file.size <= cutting.largest_whole and (cutting.room_for_windows or not content.windowed)
        if file and fits and not cutting.counting:
            yield Part(file, None, file.size * (1 if content.verbatim else _TYPICAL_COMPRESSION), share=file.size)
            return
        limit = content.sizes.record_bytes
        blocks = whole_lines(self.as_lines(content), limit)
        lines = records = done = 0

        def up_to(size: int, first: bytes) -> Chunks:
            nonlocal lines, records
            for block in chain([first], blocks):
                yield block
                lines += block.count(b"\n") if self.blanks_count else 0
                records += sum(self.count(part, limit) for part in few_lines(block)) if cutting.counting else 0
                if (size := size - len(block)) <= 0:
                    break

        for first in blocks:
            before, records = lines, 0
            # A pipe's parts start small, so that one that is all malformed is stopped without waiting for more.
            copy = spool(
                content.source, up_to(cutting.size if file else min(done, cutting.size), first), cutting.scratch
            )
            del first  # It can be a large record, and the scan may run in this process.
            done += copy.size
            yield Part(copy, range(copy.size), copy.size, records=records, lines_before=before)

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        blocks = line_blocks(self._chunks(part, request.sizes), request.sizes.record_bytes)
        return self.decode_blocks(blocks, request, part.file.source.name, part.lines_before)

    def decode_blocks(self, blocks: Chunks, request: Request, name: str, before: int = 0) -> Iterator[Batch]:
        """Each block in one batch if Arrow takes it, and else in smaller ones."""
        limit, columns = request.sizes.record_bytes, None
        lists_count = any(path == WHOLE or path[0].isdecimal() for path in request.paths)
        if request.in_columns and not lists_count:
            from stream_curate.read.json_columns import ColumnDecoder

            columns = ColumnDecoder(request.paths, request.as_doubles)

        def checked(lines: Lines, batch: Batch) -> Batch:
            nonlocal before
            self.check(lines, name, before)
            before += len(lines)
            return batch

        for block in blocks:
            if columns and (found := columns.decode(block, limit, self.blanks_count)):
                yield checked(*found)
            else:
                # As Python values, JSON can take thirty times its room.
                for part in blocks_within(block, request.sizes.chunk_bytes * 9 // 8):
                    lines = Lines(part, limit, self.blanks_count, lists_count)
                    yield checked(lines, decode_lines(lines, request.paths))
                    del part, lines
            block = found = None  # type: ignore[assignment]  # They are freed before the next is read.

    def _chunks(self, part: Part, sizes: ReadSizes) -> Chunks:
        if part.span is None:
            with open_source(part.file.source, sizes) as content:
                yield from self.as_lines(content)
            return
        step = sizes.chunk_bytes * 3 // 2  # Each block takes some hundred calls, however small it is.
        with open(part.file.path, "rb", buffering=0) as file, naming(part.file.source.name):
            for start in part.span[::step]:
                yield os.pread(file.fileno(), min(step, part.span.stop - start), start)


class JsonLines(LineFormat):
    name = "JSONL"
    can_hold_bare_ids = True

    @classmethod
    def recognise(cls, content: Content) -> Self:
        return cls()

    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]:
        file, limit = content.file, content.sizes.record_bytes
        if content.verbatim and file:
            deque(_watching_the_end(_end_of(file, limit), content), maxlen=0)
            if not cutting.counting:
                return _cut_in_place(file, cutting.size, content.sizes.chunk_bytes // 8 + 1)
        elif content.verbatim:  # Compressed data tells by itself whether it is whole.
            content.chunks = _watching_the_end(content.chunks, content)
        return super().cut(content, cutting)

    def check(self, lines: Lines, name: str, before: int) -> None:
        for at in sorted(lines.faults):
            sniff.refuse_array_among_lines(lines[at], lines[at + 1] if at + 1 in lines.faults else b"", name)


def _end_of(file: Stored, limit: int) -> Chunks:
    """Enough to hold its last line, if that is within the limit and has no line break."""
    with open(file.path, "rb", buffering=0) as raw, naming(file.source.name):
        if os.pread(raw.fileno(), 1, max(0, file.size - 1)) != b"\n":
            yield os.pread(raw.fileno(), limit + 1, max(0, file.size - limit - 1))


def _watching_the_end(chunks: Chunks, content: Content) -> Chunks:
    """The same chunks. If they stop inside a record, that is a warning."""
    last, limit = bytearray(), content.sizes.record_bytes
    for chunk in chunks:
        if start := chunk.rfind(b"\n") + 1:
            last.clear()
        last += chunk[start : start + limit + 1 - len(last)]
        yield chunk
    if len(last) <= limit and sniff.start_of(bytes(last)).startswith(b"{") and Structure.after(bytes(last)).depth > 0:
        content.warnings.append(
            f"{content.name} ends in the middle of a record, so it may be truncated, with more records missing. "
            "Check whatever wrote or fetched it."
        )


def _cut_in_place(file: Stored, most: int, look: int) -> Iterator[Part]:
    start, step = 0, file.size // (file.size // most + 1)
    with open(file.path, "rb", buffering=0) as raw, naming(file.source.name):
        while start < file.size:
            stop = start + step
            while (chunk := os.pread(raw.fileno(), look, stop)) and b"\n" not in chunk:
                stop += len(chunk)
            stop = min(file.size, stop + chunk.find(b"\n") + 1) if chunk else file.size
            yield Part(file, range(start, stop), stop - start, share=stop - start)
            start = stop
