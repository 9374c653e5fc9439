"""Which records are worth a closer look: those that share a rough key with another problem."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stream_curate.passes.job import Job
from stream_curate.runtime.budget import Budget
from stream_curate.sort.merge import Span, merge, span_from
from stream_curate.sort.runs import Rows, Run, RunWriter, Sorter, table
from stream_curate.text.hashing import Hashes, mixed, paired, top_half

_KEYS_A_WORD = 2  # With three bits for each, about one key in a thousand is taken for another.
_BIT_CHOOSERS = [np.uint64(shift) for shift in (26, 20, 14)]
_SHARED = np.dtype([("key", "u4")])


class KeyFilter:
    """A Bloom filter. It can let a key through that it was not given, which costs time and changes no result."""

    def __init__(self, keys: Iterable[NDArray[np.uint32]], count: int, budget: Budget) -> None:
        self._words = np.zeros(min(count // _KEYS_A_WORD, budget.run_bytes // 32) + 1, np.uint64)
        for some in keys:
            np.bitwise_or.at(self._words, *self._bits_of(some))

    @classmethod
    def of_shared(cls, runs: Sequence[Run], budget: Budget) -> "KeyFilter":
        return cls((rows["key"] for rows in unmerged(runs, budget)), sum(run.rows for run in runs), budget)

    def may_hold(self, keys: NDArray[np.uint32]) -> NDArray[np.bool_]:
        places, bits = self._bits_of(keys)
        held: NDArray[np.bool_] = self._words.take(places) & bits == bits
        return held

    def _bits_of(self, keys: NDArray[np.uint32]) -> tuple[NDArray[np.intp], Hashes]:
        hashes = mixed(keys.astype(np.uint64))
        bits = np.zeros(len(keys), np.uint64)
        for shift in _BIT_CHOOSERS:
            bits |= np.uint64(1) << (hashes >> shift & np.uint64(63))
        return (top_half(hashes) * np.uint64(len(self._words)) >> np.uint64(32)).view(np.intp), bits


def unmerged(runs: Sequence[Run], budget: Budget) -> Iterator[Rows]:
    for run in runs:
        step = budget.key_bytes // max(run.row_type.itemsize, 32) + 1
        for start in range(0, run.rows, step):
            yield run.read(start, min(step, run.rows - start))


def group_of(numbers: NDArray[np.uint32], values: NDArray[np.uint32] | int) -> Hashes:
    """Problems are compared if they have the same large numbers and the same answer."""
    return mixed(paired(numbers, values))


def sightings(keys: NDArray[np.uint32], problems: NDArray[np.bytes_]) -> Rows:
    """Rows that sort by a rough key, and then by a part of the problem's hash."""
    part = np.ascontiguousarray(problems).view(np.uint32)[:: problems.itemsize // 4]
    return table(key=paired(keys, part).astype(">u8").view("S8"))


def sight_digits(job: Job, records: Sequence[Run]) -> list[Run]:
    sorter = Sorter(job.scratch, job.budget.run_bytes // 2)
    for rows in unmerged(records, job.budget):
        sorter.add(sightings(rows["digits"], rows["problem"]))
    return sorter.finish()


def find_shared(job: Job, seen: Sequence[Run], span: Span) -> Run:
    """The keys that were seen with more than one problem. Such a key can be listed more than once."""
    last = np.empty(0, np.uint64)
    with RunWriter(job.scratch, _SHARED) as shared:
        for rows, _ in merge(seen, span, job.budget.key_bytes // 4):
            both = np.append(last, rows["key"].view(">u8"))
            keys, last = top_half(both), both[-1:]
            keys = keys[1:][(keys[1:] == keys[:-1]) & (both[1:] != both[:-1])]
            shared.add(table(key=np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])))
    return shared.run()


def hash_ranges(runs: Sequence[Run], parts: int) -> list[Span]:
    """Even spans of runs whose keys start with a hash. Rows whose first two bytes agree are never parted."""
    cursors = [span_from(runs, (2**16 * part // parts).to_bytes(2)).starts for part in range(parts)]
    return [Span(*ends) for ends in pairwise([*cursors, span_from(runs).stops]) if ends[0] != ends[1]]
