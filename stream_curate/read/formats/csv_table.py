"""CSV and TSV, with a header. Every cell is text, so `007` stays as it is."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from stream_curate.model.reasons import sweep
from stream_curate.read import sniff
from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.formats.base import Request
from stream_curate.read.formats.csv_header import Header, find_header
from stream_curate.read.formats.csv_rows import INNER_BREAK, STRAY, cells_in, rows_as_lines
from stream_curate.read.formats.jsonl import LineFormat
from stream_curate.read.framing import lines_of, record_of
from stream_curate.read.lines import Lines
from stream_curate.read.parsing import NOT_UTF8, too_large
from stream_curate.read.streams import BOM, Chunks, Content
from stream_curate.runtime import allocators

if TYPE_CHECKING:
    import pyarrow as pa

_RELEASE_EVERY = 4  # Blocks. Arrow's parser leaves holes in the heap, which would add up to 25 MiB.
_STRAY = "text follows a cell's closing quote; a quote inside a cell must be doubled, and the cell quoted"
_SPACED = "a space stands before a cell's opening quote"


@dataclass(frozen=True)
class Csv(LineFormat):
    header: Header

    name = "CSV"
    can_hold_bare_ids = True

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        header = None if sniff.may_be_json(content.head) else find_header(content.head, content.name)
        if header and header.has_title:
            content.warnings.append(
                f"the header of {content.name} is in row {header.row}. What is above it was skipped."
            )
        return cls(header) if header else None

    def as_lines(self, content: Content) -> Chunks:
        """The header and what is above it become blank lines, so that lines count as a spreadsheet's rows do."""
        chunks = (chunk if at else chunk.removeprefix(BOM) for at, chunk in enumerate(content.chunks))
        to_blank = self.header.row
        for chunk in rows_as_lines(chunks, ord(self.header.delimiter), content.name):
            while to_blank and chunk:
                _, line_end, chunk = chunk.partition(b"\n")
                to_blank -= len(line_end)
                yield line_end
            yield chunk

    def count(self, block: bytes, limit: int) -> int:
        lines = Lines(block, limit, blanks_count=False)
        return len(lines) - len(self._blanks(lines))

    def decode_blocks(self, blocks: Chunks, request: Request, name: str, before: int = 0) -> Iterator[Batch]:
        for number, block in enumerate(blocks, 1):
            yield self._decode(request, block)
            if number % _RELEASE_EVERY == 0:
                allocators.release()

    def _decode(self, request: Request, block: bytes) -> Batch:
        from stream_curate.model.arrays import take
        from stream_curate.read.arrow_values import as_batch

        lines = Lines(block, request.sizes.record_bytes, blanks_count=False)
        lines.blanks = self._blanks(lines)
        table = self._sound_rows(lines)
        batch, whole = lines.batch(lambda _: []), as_batch(table, lines.limit)
        is_sound = np.ones(len(batch), np.bool_)
        is_sound[list(batch.faults)] = False
        places = is_sound.cumsum() * is_sound  # In the table, whose first row stands for those that are broken.
        wanted = self._columns_for(request.paths)
        columns = [take(table[name], places) if batch.faults else table[name].slice(1) for name in wanted.values()]
        rows = as_batch(table.from_arrays(columns, list(wanted)), lines.limit)

        def raw(at: int) -> bytes:
            return (
                whole.raw(places[at]) if places[at] else batch.raw(at).replace(INNER_BREAK, b"\n").replace(STRAY, b"")
            )

        return replace(batch, column=rows.column, strings=rows.strings, raw=raw)

    def _columns_for(self, paths: Sequence[FieldPath]) -> dict[str, str]:
        """By the name that is asked for. Headers are often capitalised, so `problem` also finds `Problem`."""
        names = self.header.names
        known = {name.lower(): name for name in reversed(names)} | {name: name for name in names}
        asked = names if WHOLE in paths else [path[0] for path in paths]
        return {name: known[name] for name in asked if name in known} or {names[0]: names[0]}

    def _blanks(self, lines: Lines) -> set[int]:
        """Rows of empty cells, and the header again, as after `cat` of several files."""
        header = self.header
        filler, longest = f'{header.delimiter}" \t'.encode(), max(len(header.line), 3 * len(header.names))
        short = np.flatnonzero(lines.sizes <= min(longest + len(BOM + b"\r\n"), lines.limit)).tolist()
        return {at for at in short if (row := record_of(lines[at])) == header.line or not row.strip(filler)}

    def _sound_rows(self, lines: Lines) -> "pa.RecordBatch":
        """The others get their faults. Cells are counted only if Arrow finds that some row has the wrong number."""
        import pyarrow as pa

        for at, fault in self._faults(lines):
            if at not in lines.blanks:
                lines.faults.setdefault(at, fault)
        skipped, columns = lines.blanks | set(lines.faults), len(self.header.names)
        with suppress(pa.ArrowInvalid):
            return self._parse(_without(lines, skipped))
        rest = np.delete(np.arange(len(lines)), list(skipped))
        cells = cells_in(_without(lines, skipped), ord(self.header.delimiter))
        for at, count in zip(rest[cells != columns].tolist(), cells[cells != columns].tolist(), strict=True):
            lines.faults[at] = f"the row has too {'few' if count < columns else 'many'} cells: the header has {columns}"
        return self._parse(_without(lines, lines.blanks | set(lines.faults)))

    def _faults(self, lines: Lines) -> Iterator[tuple[int, str]]:
        for at in np.flatnonzero(lines.sizes > lines.limit).tolist():
            if len(record_of(lines[at])) > lines.limit:
                yield at, too_large(lines.limit)
        if self.header.is_padded:
            spaced = re.compile(b'%b +"(?!")' % re.escape(self.header.delimiter.encode()))
            yield from ((at, _SPACED) for at, row in enumerate(lines_of(lines.block)) if spaced.search(row))
        try:
            lines.block.replace(INNER_BREAK, b"\n").decode()
        except UnicodeError:
            rows = (row.replace(INNER_BREAK, b"\n") for row in lines_of(lines.block))
            for at in sweep(map(len, map(bytes.decode, rows)), (UnicodeError,), 0)[1]:
                yield at, _STRAY if STRAY in lines[at] else NOT_UTF8

    def _parse(self, rows: bytes) -> "pa.RecordBatch":
        """After a first row of empty cells."""
        import pyarrow as pa
        from pyarrow import csv

        names, delimiter = self.header.names, self.header.delimiter
        text = delimiter.join(['""'] * len(names)).encode() + b"\n" + rows.replace(INNER_BREAK, b"\n")
        (table,) = csv.open_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        if not self.header.is_padded:
            return table
        from stream_curate.model.arrays import without

        # The space after each delimiter is no part of its cell.
        return table.from_arrays([table.column(0), *(without(cells, "^ ", "") for cells in table.columns[1:])], names)


def _without(lines: Lines, unwanted: set[int]) -> bytes:
    if not unwanted:
        return lines.block
    return b"".join(lines.between(start + 1, stop) for start, stop in pairwise([-1, *sorted(unwanted), len(lines)]))
