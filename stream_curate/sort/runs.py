"""Runs: scratch files of fixed-width rows, sorted by their `key` field. A run of records has a text file beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import Keys, key_words
from stream_curate.runtime.disk import ScratchFile, check_scratch_file, fresh_path, read_exactly
from stream_curate.units import Buffer

Rows = NDArray[np.void]
RowType = np.dtype[np.void]


@dataclass(frozen=True, slots=True)
class Run:
    path: str
    row_type: RowType
    rows: int
    crc: int
    text_size: int = 0
    text_crc: int = 0
    line_base: int = 0  # To add to each `line`: a worker cannot know how many lines came before its piece.

    @property
    def text_path(self) -> str:
        return self.path + ".text"

    def read_into(self, rows: Rows, start: int) -> None:
        if rows.dtype == self.row_type:
            read_exactly(self.path, rows.view(np.uint8), start * self.row_type.itemsize)
            if self.line_base:
                rows["line"] += self.line_base
        else:  # Another run has longer keys.
            rows[:] = self.read(start, len(rows))

    def read(self, start: int, count: int) -> Rows:
        rows = np.empty(count, self.row_type)
        self.read_into(rows, start)
        return rows

    def key_at(self, position: int) -> bytes:
        return bytes(self.read(position, 1)["key"][0])

    def check(self, text_too: bool = False) -> None:
        check_scratch_file(self.path, self.rows * self.row_type.itemsize, self.crc)
        if text_too and self.text_size:
            check_scratch_file(self.text_path, self.text_size, self.text_crc)

    def remove(self) -> None:
        for path in (self.path, self.text_path):
            Path(path).unlink(missing_ok=True)


class RunWriter:
    def __init__(self, scratch: Path, row_type: RowType) -> None:
        self._row_type = row_type
        self._rows = ScratchFile(fresh_path(scratch, "run"))
        self._text: ScratchFile | None = None

    @property
    def text_size(self) -> int:
        return self._text.size if self._text else 0

    def add(self, rows: Rows) -> None:
        self._rows.write(np.ascontiguousarray(rows, self._row_type).view(np.uint8).data)

    def add_text(self, text: Buffer) -> None:
        self._text = self._text or ScratchFile(self._rows.path + ".text")
        self._text.write(text)

    def run(self) -> Run:
        rows = self._rows.size // self._row_type.itemsize
        return Run(
            self._rows.path, self._row_type, rows, self._rows.crc, self.text_size, self._text.crc if self._text else 0
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._rows:
            if self._text:
                self._text.close()


class Sorter:
    """Takes rows in any order, and spills them as runs. Rows with equal keys stay in the order that they came in."""

    def __init__(self, scratch: Path, capacity: int) -> None:
        self._scratch, self._capacity = scratch, capacity // 4  # Sorting makes copies.
        self._parts: list[Rows] = []
        self._count = self._width = 0
        self._runs: list[Run] = []

    def add(self, rows: Rows) -> None:
        if (self._count + len(rows)) * max(self._width, rows.itemsize) > self._capacity:
            self._spill()
        if len(rows):
            self._parts.append(rows)
            self._count, self._width = self._count + len(rows), max(self._width, rows.itemsize)

    def finish(self) -> list[Run]:
        self._spill()
        return self._runs

    def _spill(self) -> None:
        if self._parts:
            rows = joined(self._parts)
            self._parts, self._count, self._width = [], 0, 0
            with RunWriter(self._scratch, rows.dtype) as writer:
                writer.add(rows.take(sort_order(rows["key"])))
            self._runs.append(writer.run())


def table(**columns: NDArray[Any]) -> Rows:
    rows = np.empty(len(next(iter(columns.values()))), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def widest(row_types: Iterable[RowType]) -> RowType:
    """The types of one kind of row differ only in the room for an id."""
    return max(row_types, key=lambda row_type: row_type.itemsize)


def joined(parts: Sequence[Rows]) -> Rows:
    row_type = widest(part.dtype for part in parts)
    # As plain bytes, because numpy copies structured rows a field at a time.
    return np.concatenate([np.ascontiguousarray(part, row_type).view(np.uint8) for part in parts]).view(row_type)


def starts_group(keys: Keys) -> NDArray[np.bool_]:
    """Whether each of some sorted keys differs from the one before."""
    starts = np.zeros(len(keys), np.bool_)
    starts[:1] = True
    for word in key_words(keys).T:
        starts[1:] |= word[1:] != word[:-1]
    return starts


def sort_order(keys: Keys) -> NDArray[np.intp]:
    """A stable argsort that compares eight bytes at a time, and looks past the first eight only where they tie."""
    words = key_words(keys).T
    leading = next((at for at, word in enumerate(words) if (word != word[:1]).any()), None)
    if leading is None:
        return np.arange(len(keys))
    first = words[leading].astype(np.uint64)
    order: NDArray[np.intp] = first.argsort()
    first = first[order]
    equal = first[1:] == first[:-1]
    if equal.any():
        tied = np.flatnonzero(np.append(equal, False) | np.append(False, equal))
        follows = np.append(False, equal)[tied]
        # Put each tie back in its first order, by sorting its number and a position as the halves of one word.
        members = np.sort((~follows).cumsum() << 32 | order[tied]) & (2**32 - 1)
        rest = words[leading:].take(members, axis=1)
        if ((rest[:, 1:] != rest[:, :-1]) & follows[1:]).any():  # The first word keeps the ties apart.
            members = members[np.lexsort(rest[::-1].astype(np.uint64))]
        order[tied] = members
    return order
