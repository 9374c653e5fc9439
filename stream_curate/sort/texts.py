"""Rows with texts. Each has the `sizes` of its texts, which lie end to end from `at` in the run's text file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from isal.isal_zlib import crc32, crc32_combine
from numpy.typing import NDArray

from stream_curate.errors import DamagedScratchError
from stream_curate.runtime.disk import read_exactly
from stream_curate.sort.merge import Origins
from stream_curate.sort.runs import Rows, Run

_SLACK = 1.02  # Parts end between items, so they need a little more room than an exact share.


def text_sizes(rows: Rows) -> NDArray[np.int64]:
    first, *others = rows["sizes"].T  # A column at a time, since numpy is slow to sum short rows.
    sizes: NDArray[np.int64] = first.astype(np.int64)
    for column in others:
        sizes += column
    return sizes


def place_texts(rows: Rows, start: int) -> None:
    sizes = text_sizes(rows)
    rows["at"] = start + sizes.cumsum() - sizes


def slices_within(sizes: NDArray[Any], limit: int) -> Iterator[slice]:
    """Cut a sequence so that no part's sizes add up to more than `limit`, unless it is one item."""
    ends = np.cumsum(sizes)
    if len(ends) and ends[-1] > limit:  # Even parts, not full ones and a sliver.
        limit = min(limit, int(ends[-1] / -(-ends[-1] // limit) * _SLACK))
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
    each: int  # How many texts a row has.


Readings = list[tuple[int, int]]  # For each run, the CRC and the size of the text that was read.


class TextReader:
    """Reads the texts of successive rows of a merge: one read from each run."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._paths = [run.text_path for run in runs]
        self.readings: Readings = [(0, 0)] * len(runs)

    def read(self, rows: Rows, origins: Origins) -> Texts:
        by_run, each = origins.argsort(kind="stable"), rows["sizes"].shape[1]
        offsets = np.zeros(len(rows) * each + 1, np.int32)
        np.cumsum(rows["sizes"].take(by_run, axis=0).ravel(), out=offsets[1:], dtype=np.int32)
        data = np.empty(offsets[-1], np.uint8)
        present, leaders = np.unique(origins[by_run], return_index=True)
        bounds = [*offsets[leaders * each].tolist(), len(data)]
        for place, (run, at) in enumerate(zip(present.tolist(), rows["at"][by_run[leaders]].tolist(), strict=True)):
            if part := data.data[bounds[place] : bounds[place + 1]]:
                read_exactly(self._paths[run], part, at)
                crc, size = self.readings[run]
                self.readings[run] = crc32(part, crc), size + len(part)
        first = np.empty(len(rows), np.intp)
        first[by_run] = np.arange(0, len(offsets) - 1, each)
        return Texts(data, offsets, first, each)


def combined(earlier: Readings, later: Readings) -> Readings:
    pairs = zip(earlier, later, strict=True)
    return [(crc32_combine(crc, next_crc, more), size + more) for (crc, size), (next_crc, more) in pairs]


def check_readings(runs: Sequence[Run], readings: Readings) -> None:
    """Each run's text has been read once, whole, and as it was written."""
    for run, reading in zip(runs, readings, strict=True):
        if reading != (run.text_crc, run.text_size):
            raise DamagedScratchError(run.text_path)
