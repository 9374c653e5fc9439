"""How records lie in runs: a fixed-width row each, and their texts end to end in the run's text file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
from isal.isal_zlib import crc32, crc32_combine
from numpy.typing import NDArray

from stream_curate.errors import DamagedScratchError
from stream_curate.runtime.disk import read_exactly
from stream_curate.sort.merge import Origins
from stream_curate.sort.runs import Layout, Rows, Run


class Text(IntEnum):
    PROBLEM = 0  # For a malformed record, the raw line.
    ANSWER = 1
    SOLUTION = 2
    NOTE = 3  # The detail of a malformed record, or the JSON of an evaluation problem that this one resembles.


@cache
def record_layout(key_width: int) -> Layout:
    return np.dtype(
        [
            ("key", f"S{key_width}"),
            ("problem", "S16"),  # Hashes.
            ("answer", "u8"),
            ("line", "i8"),
            ("at", "i8"),  # Where its texts start.
            ("sizes", "u4", len(Text)),
            ("source", "u4"),
            ("width", "i2"),
            ("reason", "u2"),  # As far as the record alone can tell.
        ]
    )


def text_sizes(rows: Rows, texts: Sequence[Text] = tuple(Text)) -> NDArray[np.int64]:
    sizes = rows["sizes"][:, texts[0]].astype(np.int64)
    for text in texts[1:]:
        sizes += rows["sizes"][:, text]
    return sizes


def place_texts(rows: Rows, start: int) -> None:
    sizes = text_sizes(rows)
    rows["at"] = start + sizes.cumsum() - sizes


def slices_within(sizes: NDArray[Any], limit: int) -> Iterator[slice]:
    """Cut a sequence so that no part's sizes add up to more than `limit`, unless it is one item."""
    ends = np.cumsum(sizes)
    if len(ends) and ends[-1] > limit:  # Even parts, not full ones and a sliver.
        limit = min(limit, int(ends[-1] / -(-ends[-1] // limit) * 1.02))
    start = 0
    while start < len(ends):
        stop = max(start + 1, int(ends.searchsorted(limit + (ends[start - 1] if start else 0), "right")))
        yield slice(start, stop)
        start = stop


@dataclass(frozen=True)
class Texts:
    """The texts of some rows, in the order of their runs."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int32]
    first: NDArray[np.intp]  # For each row, the place of its first text among the offsets.


Readings = list[tuple[int, int]]  # For each run, the CRC and the size of the text that was read.


class TextReader:
    """Reads the texts of successive rows of a merge: one read from each run."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._paths = [run.text_path for run in runs]
        self.readings: Readings = [(0, 0)] * len(runs)

    def read(self, rows: Rows, origins: Origins) -> Texts:
        by_run = origins.argsort(kind="stable")
        offsets = np.zeros(len(rows) * len(Text) + 1, np.int32)
        np.cumsum(rows["sizes"].take(by_run, axis=0).ravel(), out=offsets[1:], dtype=np.int32)
        data = np.empty(offsets[-1], np.uint8)
        present, leaders = np.unique(origins[by_run], return_index=True)
        bounds = [*offsets[leaders * len(Text)].tolist(), len(data)]
        for place, (run, at) in enumerate(zip(present.tolist(), rows["at"][by_run[leaders]].tolist(), strict=True)):
            if part := data.data[bounds[place] : bounds[place + 1]]:
                read_exactly(self._paths[run], part, at)
                crc, size = self.readings[run]
                self.readings[run] = crc32(part, crc), size + len(part)
        first = np.empty(len(rows), np.intp)
        first[by_run] = np.arange(0, len(offsets) - 1, len(Text))
        return Texts(data, offsets, first)


def combined(earlier: Readings, later: Readings) -> Readings:
    pairs = zip(earlier, later, strict=True)
    return [(crc32_combine(crc, next_crc, more), size + more) for (crc, size), (next_crc, more) in pairs]


def check_readings(runs: Sequence[Run], readings: Readings) -> None:
    """Each run's text has been read once, whole, and as it was written."""
    for run, reading in zip(runs, readings, strict=True):
        if reading != (run.text_crc, run.text_size):
            raise DamagedScratchError(run.text_path)
