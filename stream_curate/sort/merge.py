"""The external merge: many runs read as one sorted stream, a bounded window at a time, and ranges for tasks to share.

Equal keys come out in the order of their runs, so runs listed in input order break ties by input order.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import Keys
from stream_curate.sort.runs import Rows, Run, sort_order, starts_group, widest

Origins = NDArray[np.uint16]
Cursors = tuple[int, ...]

_SAMPLES_A_SPAN = 64
# Each run is sampled from another start, or all would give the same quantiles. Any large odd number would do.
_STAGGER = 40503
_EVEN_SHARE = 0.1  # Of a window, read evenly from all runs, so that one that has been quiet can be heard again.
_RECENCY = 0.4  # The weight of the last window in the guess at where the next rows lie.


@dataclass(frozen=True)
class Span:
    """A stretch of the merged stream, as a range of rows in each run."""

    starts: Cursors
    stops: Cursors

    @property
    def rank(self) -> int:
        """The place of its first row in the whole stream."""
        return sum(self.starts)


def span_from(runs: Sequence[Run], key: bytes = b"") -> Span:
    return Span(_cursors_at(runs, key), tuple(run.rows for run in runs))


def _cursors_at(runs: Sequence[Run], key: bytes) -> Cursors:
    key = key.rstrip(b"\0")  # As numpy gives keys back.
    return tuple(bisect_left(range(run.rows), key, key=run.key_at) if key else 0 for run in runs)


def split(runs: Sequence[Run], parts: int) -> list[Span]:
    """About equal spans, judged from a sample. Rows with one key are never parted."""
    step = sum(run.rows for run in runs) // (_SAMPLES_A_SPAN * parts) + 1
    sample = sorted(
        run.key_at(position)
        for at, run in enumerate(runs if parts > 1 else ())
        for position in range(at * _STAGGER % step, run.rows, step)
    )
    keys = sorted({sample[len(sample) * part // parts] for part in range(1, parts) if sample})
    whole = span_from(runs)
    cursors = [whole.starts, *(_cursors_at(runs, key) for key in keys), whole.stops]
    return [Span(starts, stops) for starts, stops in pairwise(cursors) if starts != stops]


def merge(runs: Sequence[Run], span: Span, memory: int) -> Iterator[tuple[Rows, Origins]]:
    """Yield windows of rows in order, each row with the number of its run."""
    if not runs:
        return
    row_type = widest(run.row_type for run in runs)
    capacity = memory // row_type.itemsize
    cursors, stops = np.array(span.starts), np.array(span.stops)
    demand = (stops - cursors).astype(float)
    while (left := stops - cursors).any():
        # Read most from the runs that gave most lately: all alike for shuffled ids, but one alone for sorted ids.
        demand = np.where(left > 0, demand + 1e-9, 0)
        shares = (1 - _EVEN_SHARE) * demand / demand.sum() + _EVEN_SHARE / np.count_nonzero(left)
        counts = left if left.sum() <= capacity else np.minimum(left, (shares * capacity).astype(np.int64) + 1)
        ends = counts.cumsum()
        rows = np.empty(ends[-1], row_type)
        for run, cursor, count, end in zip(runs, cursors.tolist(), counts.tolist(), ends.tolist(), strict=True):
            if count:
                run.read_into(rows[end - count : end], cursor)
        order = sort_order(rows["key"])
        origins = np.repeat(np.arange(len(runs), dtype=np.uint16), counts)

        # Past the last row read from an unfinished run, an unread row could belong in between. The rest is read again.
        is_limit = np.zeros(len(rows), np.bool_)
        is_limit[ends[counts < left] - 1] = True
        if is_limit.any():
            order = order[: is_limit[order].argmax() + 1]
        origins = origins[order]
        taken = np.bincount(origins, minlength=len(runs))
        cursors += taken
        demand = (1 - _RECENCY) * demand / demand.sum() + _RECENCY * taken / len(order)
        rows = rows.take(order)
        yield rows, origins


def merged_from(runs: Sequence[Run], key: bytes, memory: int) -> Iterator[Rows]:
    return (rows for rows, _ in merge(runs, span_from(runs, key), memory))


class Follower:
    """Looks up ascending keys in a sorted stream, which it reads once."""

    def __init__(self, windows: Iterator[Rows]) -> None:
        self._windows = windows
        self._advance()

    def _advance(self) -> None:
        window = next(self._windows, None)
        self._window = window if window is None else window.take(np.flatnonzero(starts_group(window["key"])))

    def between(self, first: bytes, last: bytes) -> Iterator[Rows]:
        """Yield the rows whose keys lie in a range."""
        while self._window is not None:
            known = self._window["key"]
            yield self._window[bisect_left(known, first) : bisect_right(known, last)]
            if known[-1] >= last:
                return
            self._advance()

    def find(self, keys: Keys) -> Iterator[tuple[NDArray[np.intp], Rows]]:
        """Yield positions in `keys`, with the rows that have those keys."""
        for near in self.between(keys[0], keys[-1]):
            starts = keys.searchsorted(near["key"])
            counts = keys.searchsorted(near["key"], "right") - starts
            positions = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
            yield positions, near.take(np.repeat(np.arange(len(near)), counts))
