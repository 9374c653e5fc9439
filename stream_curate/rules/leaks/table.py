"""A table from hashes to entries, in which a whole batch of hashes is looked up at once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from stream_curate.model.vectors import sparse_positions
from stream_curate.text.spans import Hashes, Places, ramps

_FINER_BITS = 3
_MOST_PAIRS = 1 << 15


class Table:
    """The entries are the positions in `hashes`, which are sorted and may repeat. Their top bits are well mixed."""

    def __init__(self, hashes: Hashes) -> None:
        self._hashes = hashes
        # There is about one bucket for each hash, and a finer sieve that turns most queries away at once.
        bits = max(len(hashes).bit_length(), 12)
        self._shift = np.uint64(64 - bits - _FINER_BITS)
        slots = (hashes >> self._shift).view(np.intp)
        self._sieve = np.zeros(1 << bits + _FINER_BITS, np.bool_)
        self._sieve[slots] = True
        self._buckets = np.cumsum(np.bincount((slots >> _FINER_BITS) + 1, minlength=2**bits + 1), dtype=np.int32)

    def find(self, queries: Hashes) -> Iterator[tuple[Places, Places]]:
        """Yield each query's position beside each of its entries, a bounded number at a time."""
        slots = (queries >> self._shift).view(np.intp)
        likely = sparse_positions(self._sieve.take(slots))
        buckets = slots.take(likely) >> _FINER_BITS
        first = self._buckets.take(buckets)
        counts = self._buckets.take(buckets + 1) - first
        totals = np.cumsum(counts)
        cuts = totals.searchsorted(np.arange(0, totals[-1] if len(totals) else 0, _MOST_PAIRS))
        for start, end in pairwise([*cuts.tolist(), len(likely)]):
            asked, entries = np.repeat(likely[start:end], counts[start:end]), ramps(first[start:end], counts[start:end])
            equal = np.flatnonzero(self._hashes.take(entries) == queries.take(asked))
            yield asked.take(equal), entries.take(equal)
