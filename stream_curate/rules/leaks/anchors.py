"""An index of rare, short pieces of the evaluation problems, searched for a whole batch of rows at once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

SEPARATOR = b"\xff"
"""Ends each text of a batch. It is never part of UTF-8."""
WIDE = 8

_STRETCHES = 24
_FEWEST = 6
_SLOT_BITS = 20
_ROW_BITS = 18
_WHOLE = 4_000
_MAX_POSTINGS = 100_000

Integers = NDArray[np.int64]
Grams = NDArray[np.uint64]


class Anchors:
    """Pieces of one width. Wide ones cover a whole text; narrow ones only its digits, which no typo touches."""

    def __init__(self, width: int, texts: Sequence[list[bytes]], shares: dict[int, float]) -> None:
        """Index the texts, each a list of segments, for which `shares` says how much a row must hold."""
        members = list(shares)
        self._width = width
        self._needed = np.zeros(len(texts))
        self._needed[members] = list(shares.values())
        frequency = np.zeros(1 << _SLOT_BITS, dtype=np.uint16)
        for start in range(0, len(texts), 64):
            joined = SEPARATOR.join(segment for text in texts[start : start + 64] for segment in text)
            slots, counts = _runs(np.sort(_slots(_hashes(joined, width))))
            frequency[slots] = np.minimum(frequency[slots] + counts, 60_000)
        chosen = [self._choose(texts[member], frequency) for member in members]
        hashes = np.concatenate(chosen)
        owners = np.repeat(np.array(members, dtype=np.int32), [len(anchors) for anchors in chosen])
        # A stock phrase says little. Each problem's weights add up to a whole.
        weights = 1 / np.sqrt(frequency[_slots(hashes)] + 3.0)
        weights *= _WHOLE / np.bincount(owners, weights)[owners]
        order = np.argsort(hashes, kind="stable")
        self._owners = owners[order]
        self._weights = np.ceil(weights[order]).astype(np.int16)
        self._keys, self._counts = _runs(_keys(hashes[order]))
        self._starts = np.cumsum(self._counts) - self._counts
        self._present = np.zeros(1 << _SLOT_BITS, dtype=bool)
        self._present[_slots(hashes)] = True

    def _choose(self, segments: list[bytes], frequency: NDArray[np.uint16]) -> Grams:
        """The rarest piece of each stretch of a text, so that no local change removes many anchors."""
        width = self._width
        parts = [part for part in segments if len(part) >= width]
        hashes = np.concatenate([_hashes(part, width)[: len(part) - width + 1] for part in parts])
        if width < WIDE:
            wordy = np.array([part[at : at + width].isalpha() for part in parts for at in range(len(part) - width + 1)])
            hashes = hashes if wordy.all() else hashes[~wordy]
        stretch = max(-(-len(hashes) // _STRETCHES), min(width // 2, len(hashes) // 8), 1)
        counts = np.full(-(-len(hashes) // stretch) * stretch, 65_535, dtype=np.uint16)
        counts[: len(hashes)] = frequency[_slots(hashes)]
        places = counts.reshape(-1, stretch).argmin(axis=1) + np.arange(0, len(hashes), stretch)
        ranked = sorted(set(zip(counts[places].tolist(), hashes[places].tolist(), strict=True)))
        # Nearly all the time of a search would go to the few common anchors.
        common = max(3, ranked[min(_FEWEST, (len(ranked) + 1) // 2) - 1][0])
        return np.array([anchor for count, anchor in ranked if count <= common], dtype=np.uint64)

    def pairs(
        self, batch: bytes, ends: Integers, row_answers: Integers, text_answers: Integers
    ) -> Iterator[tuple[int, int, float, bool]]:
        """Each (row, text, share of its anchors, same answer) with a large enough share, or with the same answer."""
        for rows, texts, shares in self._tally(*self._hits(batch, ends)):
            same = row_answers[rows] == text_answers[texts]
            kept = np.flatnonzero(same | (shares >= self._needed[texts]))
            yield from zip(*(column[kept].tolist() for column in (rows, texts, shares, same)), strict=True)

    def _hits(self, batch: bytes, ends: Integers) -> tuple[Integers, Integers]:
        hashes = _hashes(batch, self._width)
        places = np.flatnonzero(self._present.take(_slots(hashes)))
        rows = np.repeat(np.arange(len(ends)), np.diff(np.searchsorted(places, ends, side="right"), prepend=0))
        inside = places + self._width <= ends[rows]
        # Sorting removes repeats, and makes the look-up several times quicker.
        hits, _ = _runs(np.sort((_keys(hashes[places]) << _ROW_BITS | rows)[inside]))
        keys = hits >> _ROW_BITS
        anchors = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        true = np.flatnonzero(self._keys[anchors] == keys)
        return hits[true] & (1 << _ROW_BITS) - 1, anchors[true]

    def _tally(self, rows: Integers, anchors: Integers) -> Iterator[tuple[Integers, Integers, NDArray[np.float64]]]:
        counts = self._counts[anchors]
        total = int(counts.sum())
        if not total:
            return
        if total > _MAX_POSTINGS and rows.min() != rows.max():
            # Problems made from one template share their anchors, and every row would meet all of them at once.
            early = rows <= (rows.min() + rows.max()) // 2
            yield from self._tally(rows[early], anchors[early])
            yield from self._tally(rows[~early], anchors[~early])
            return
        postings = np.repeat(self._starts[anchors] - np.cumsum(counts) + counts, counts) + np.arange(total)
        # Sorting brings the anchors of a pair together, each with its weight in the lowest bits.
        keys = np.repeat(rows << 44, counts) | self._owners[postings].astype(np.int64) << 12 | self._weights[postings]
        keys.sort()
        pairs, sizes = _runs(keys >> 12)
        shares = np.add.reduceat(keys & 0xFFF, np.cumsum(sizes) - sizes) / _WHOLE
        yield pairs >> 32, pairs & 0xFFFFFFFF, shares


def _hashes(data: bytes, width: int) -> Grams:
    """A hash of the `width` bytes at each offset. The shift in the multiplier discards the bytes beyond them."""
    grams: Grams = np.ndarray(len(data), "<u8", data + SEPARATOR * 8, strides=(1,))
    return grams * np.uint64((0x9E3779B97F4A7C15 << 8 * (8 - width)) % 2**64)


def _slots(hashes: Grams) -> Integers:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _keys(hashes: Grams) -> Integers:
    return (hashes >> np.uint64(_ROW_BITS + 1)).view(np.int64)


def _runs(ordered: Integers) -> tuple[Integers, Integers]:
    """The distinct values of a sorted array and their counts; several times quicker than `np.unique`."""
    edges = np.ones(len(ordered) + 1, dtype=bool)
    edges[1:-1] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(edges)
    return ordered[starts[:-1]], starts[1:] - starts[:-1]
