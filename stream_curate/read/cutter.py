"""Cutting inputs into pieces."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from stream_curate.read import sniff
from stream_curate.read.advice import Probation
from stream_curate.read.fields import Fields
from stream_curate.read.framing import few_lines, is_blank, lines_of, whole_lines
from stream_curate.read.pieces import Container, Piece, Unpacking
from stream_curate.read.sources import Source, check_unchanged, stamp_of
from stream_curate.read.streams import CHUNK, Chunks, Content, open_content, read_chunks
from stream_curate.runtime.disk import ScratchFile, fresh_path

_TYPICAL_COMPRESSION = 3


@dataclass(frozen=True)
class Handover:
    """Which of the files that cannot be cut where they lie may go to a worker whole."""

    largest: int
    windowed: bool  # Whether each worker has room for a decompressor's window.

    def takes(self, size: int, content: Content) -> bool:
        return size <= self.largest and not content.is_parquet and (self.windowed or not content.windowed)


@dataclass
class Cutter:
    """Plain files are cut where they lie. Others go to a worker whole if they are small, or are spooled to scratch."""

    scratch: Path
    size: int
    window: int
    limit: int
    encoding: str | None = None
    fields: Fields | None = None  # With them, an input that is all malformed is stopped early.
    warnings: list[str] = field(default_factory=list)
    _bytes_cut: int = 0
    _bytes_scanned_whole: int = 0
    _records: int = 0

    def cut(self, source: Source, number: int = 0, handover: Handover | None = None) -> Iterator[Piece]:
        stamp = None if source.size is None else stamp_of(source.path)
        bytes_before = self._bytes_cut
        with source.open() as file:
            content = open_content(read_chunks(file, source.name, self._tell), source.name, self.encoding, self.window)
            piece = Piece(number, source.name, _container_of(content, source.name))
            if stamp and content.verbatim and piece.container is not Container.ARRAY:
                piece = replace(piece, path=source.path, stamp=stamp)
            elif stamp and handover and handover.takes(stamp[0], content) and not self._numbered:
                unpacking = Unpacking(self.encoding, self.window)
                size = stamp[0] * (1 if content.verbatim else _TYPICAL_COMPRESSION)
                piece = replace(piece, path=source.path, stamp=stamp, size=size, unpacking=unpacking)
            if piece.container is Container.PARQUET:
                yield from self._cut_parquet(piece, content)
            else:
                yield from self._cut_text(piece, content, file)
        if stamp:
            check_unchanged(source.name, source.path, stamp)
            self._bytes_cut = bytes_before + (0 if piece.unpacking else stamp[0])

    def retire(self, piece: Piece) -> None:
        """Call for each piece in turn, once it has been read."""
        if piece.spool_crc is not None:
            os.unlink(piece.path)
        if piece.unpacking:
            self._bytes_scanned_whole += piece.stamp[0]

    @property
    def bytes_read(self) -> int:
        return self._bytes_cut + self._bytes_scanned_whole

    def spool(self, chunks: Chunks) -> ScratchFile:
        with ScratchFile(fresh_path(self.scratch, "spool")) as spool:
            for chunk in chunks:
                spool.write(chunk)
        return spool

    @property
    def _numbered(self) -> bool:
        return bool(self.fields and self.fields.numbered)

    def _tell(self, size: int) -> None:
        self._bytes_cut += size

    def _cut_text(self, piece: Piece, content: Content, file: BinaryIO) -> Iterator[Piece]:
        blocks = whole_lines(piece.as_lines(content), self.limit)
        in_place = bool(piece.path) and not self._numbered
        if self.fields:
            blocks = self._on_probation(blocks, piece, self.fields, then_stop=in_place)
        if not in_place:
            yield from self._spool_lines(piece, blocks, counting=self._numbered or piece.container is Container.ARRAY)
            return
        if self.fields:
            deque(blocks, maxlen=0)  # Run the probation, which stops at the first sound record.
        if piece.unpacking:
            yield piece
            return
        start, size = 0, piece.stamp[0]
        step = size // (size // self.size + 1)
        while start < size:
            stop = _line_end(file, start + step, size)
            self._tell(stop - start)
            yield replace(piece, span=range(start, stop), size=stop - start)
            start = stop

    def _on_probation(self, blocks: Iterator[bytes], piece: Piece, fields: Fields, then_stop: bool) -> Iterator[bytes]:
        probation, before = Probation(piece.name, fields), 0
        for block in blocks:
            first = block.index(b"\n") + 1  # The first line is nearly always enough.
            for part in (block[:first], *few_lines(block[first:])):
                if part and not probation.passed:
                    batch = piece.decode(part, fields.paths, self.limit, before)
                    before += len(batch)
                    probation.see(batch)
            yield block
            if probation.passed:
                yield from () if then_stop else blocks
                return
        self.warnings += filter(None, [probation.finish()])

    def _spool_lines(self, piece: Piece, blocks: Iterator[bytes], counting: bool) -> Iterator[Piece]:
        records_at_start = self._records
        for first in blocks:
            first_number = self._records
            with ScratchFile(fresh_path(self.scratch, "spool")) as spool:
                for block in chain([first], blocks):
                    spool.write(block)
                    if counting:
                        self._records += sum(_count_records(part, self.limit) for part in few_lines(block))
                    if spool.size >= self.size:
                        break
            del first, block  # Either can be a large record, and the scan may run in this process.
            before = first_number - records_at_start
            yield replace(
                piece,
                path=spool.path,
                stamp=stamp_of(spool.path),
                span=range(spool.size),
                size=spool.size,
                records_before=before,
                first_number=first_number,
                spool_crc=spool.crc,
            )

    def _cut_parquet(self, piece: Piece, content: Content) -> Iterator[Piece]:
        from stream_curate.read import parquet

        if spool := None if piece.path else self.spool(content.chunks):
            piece = replace(piece, path=spool.path, stamp=stamp_of(spool.path))
        groups = parquet.row_groups(piece.path, piece.name)
        if self.fields:
            probation = Probation(piece.name, self.fields, partial(parquet.first_records, piece.path, piece.name))
            for batch in replace(piece, span=range(len(groups))).batches(self.fields.paths, self.limit):
                probation.see(batch)
                if probation.passed:
                    break
            self.warnings += filter(None, [probation.finish()])
        start, rows, size = 0, 0, 0
        for stop, (group_rows, group_size) in enumerate(groups, 1):
            rows, size = rows + group_rows, size + group_size
            if size >= self.size or stop == len(groups):
                crc = spool.crc if spool and stop == len(groups) else None
                self._tell(0 if spool else piece.stamp[0] * (stop - start) // len(groups))
                yield replace(piece, span=range(start, stop), size=size, first_number=self._records, spool_crc=crc)
                self._records += rows
                start, rows, size = stop, 0, 0


def _container_of(content: Content, name: str) -> Container:
    if content.is_parquet:
        return Container.PARQUET
    sniff.refuse_foreign(content.head, name)
    if sniff.is_array(content.head):
        return Container.ARRAY
    sniff.refuse_other_layouts(content.head, name)
    return Container.LINES


def _line_end(file: BinaryIO, position: int, size: int) -> int:
    while position < size and (chunk := os.pread(file.fileno(), CHUNK // 8, position)):
        with suppress(ValueError):
            return min(size, position + chunk.index(b"\n") + 1)
        position += len(chunk)
    return size


def _count_records(block: bytes, limit: int) -> int:
    lines = lines_of(block)
    return len(lines) - sum(is_blank(line, limit) for line in lines if b"{" not in line)
