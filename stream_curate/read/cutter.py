"""Cutting a build's inputs into pieces, and numbering their records."""

from collections.abc import Iterator
from dataclasses import replace

from stream_curate.read.checks import checked
from stream_curate.read.formats.base import Cutting
from stream_curate.read.formats.table import format_of
from stream_curate.read.inputs import InputSpec
from stream_curate.read.pieces import Piece
from stream_curate.read.reader import Reader
from stream_curate.read.streams import Content, open_source


class Cutter:
    def __init__(self, reader: Reader, cutting: Cutting) -> None:
        self.reader, self._cutting = reader, cutting
        self.warnings: list[str] = []
        self._number = 0  # It runs on from one numbered input to the next, so that no number repeats.
        self._bytes_done = 0
        self._open: Content | None = None

    def cut(self, spec: InputSpec) -> Iterator[Piece]:
        """Fails early if the input is all malformed."""
        return checked(spec, self.cut_unchecked(spec), self.warnings)

    def cut_unchecked(self, spec: InputSpec) -> Iterator[Piece]:
        numbered, sizes = spec.fields.numbered, self.reader.sizes
        with open_source(spec.source, sizes) as content:
            self._open, found = content, format_of(content)
            for part in found.cut(content, replace(self._cutting, paths=spec.fields.paths, counting=numbered)):
                self._open = None if part.share else content
                yield Piece(replace(spec, source=content.source), found, part, sizes, self._number)
                self._number += part.records if numbered else 0
        self.warnings += content.warnings
        self._bytes_done, self._open = self.bytes_read, None

    def retire(self, piece: Piece) -> None:
        """Call for each piece in turn, once it has been read."""
        piece.part.file.discard()
        self._bytes_done += piece.part.share

    @property
    def bytes_read(self) -> int:
        content = self._open  # Another thread asks, for the progress bar.
        return self._bytes_done + (content.bytes_read if content else 0)
