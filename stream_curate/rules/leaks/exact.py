"""Find every row that holds an evaluation problem apart from spelling and case, wherever in the row it stands.

A row is read in steps of eight bytes. Each problem has eight anchors of eight bytes, one for each way that it can lie
against those steps, so a copy always meets one. The text around a hit is then compared whole.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from stream_curate.model.vectors import Strings
from stream_curate.rules.leaks.clues import starts_run
from stream_curate.rules.leaks.table import Table
from stream_curate.text.spans import MIX, Bytes, Hashes, Places, caseless, windows

_WIDTHS_AND_STRIDES = ((8, 8), (8, 4), (4, 4), (2, 2), (1, 1))
_ANCHOR_CHOICES = 8
_SCANNED_AT_ONCE = 1 << 19
_MOST_COMPARED = 16
_NEIGHBOURS = 8
# What stands beside a copy may make it part of a longer expression, as in `1+` or `not` before `2^{10}`.
_JOINERS = rb"[-+*/^_=(){}\\\x10-\x190-9]|not|and|or|plus|minus|times|divided"
_OPEN_BEFORE = re.compile(rb"(?:%s|[\x10-\x19][.,]|[\xc1-\xfa])\Z" % _JOINERS)
_OPEN_AFTER = re.compile(rb"%s|!|[.,][\x10-\x190-9]" % _JOINERS)
_OPENS_A_SENTENCE = re.compile(rb"(?!True|False)[A-Z][a-z]")
_ENDS_A_SENTENCE = re.compile(rb"(?:\?|[^\x10-\x19]\.)\Z")


class ExactLookup:
    def __init__(self, keys: Strings) -> None:
        """`keys` are the problems' spelling keys."""
        self._by_size: dict[int, dict[bytes, int]] = defaultdict(dict)
        for number, (start, end) in enumerate(pairwise(keys.offsets.tolist())):
            self._by_size[end - start].setdefault(keys.data[start:end].tobytes().lower(), number)
        text = caseless(keys.data)
        starts, sizes = keys.offsets[:-1].astype(np.intp), keys.sizes.astype(np.intp)
        self._widths = []
        for width, stride in _WIDTHS_AND_STRIDES:
            fits = sizes >= width + stride - 1
            if fits.any():
                self._widths.append(_Anchors(text, starts[fits], sizes[fits], width, stride))
            starts, sizes = starts[~fits], sizes[~fits]

    def find(self, keys: Strings) -> dict[int, tuple[int, bool]]:
        """For each row with a copy: the problem's number, and whether the copy surely stands on its own."""
        text = caseless(keys.data)
        spans: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for anchors in self._widths:
            for row, start, size in anchors.spans(text, keys):
                if len(starts := spans[row][size]) <= _MOST_COMPARED:
                    starts.append(start)
        blank = self._by_size.get(0, {}).values()
        found = {row: (number, True) for number in blank for row in np.flatnonzero(keys.sizes == 0).tolist()}
        for row, by_size in spans.items():
            key = keys.data[keys.offsets[row] : keys.offsets[row + 1]].tobytes()
            if copies := list(self._copies(key, by_size)):
                alone, _, number = min(copies, key=lambda copy: (not copy[0], -copy[1], copy[2]))
                found[row] = number, alone
        return found

    def _copies(self, key: bytes, spans: dict[int, list[int]]) -> Iterator[tuple[bool, int, int]]:
        lowered = key.lower()
        for size, starts in spans.items():
            known = self._by_size[size]
            if len(starts) > _MOST_COMPARED:
                # A row that repeats itself hits everywhere, and a search through it for each problem is quicker.
                starts = [at for problem in known for at in (lowered.find(problem), lowered.rfind(problem)) if at >= 0]
            for start in starts:
                if (number := known.get(lowered[start : start + size])) is not None:
                    yield _stands_alone(key, start, start + size), size, number


def _stands_alone(key: bytes, start: int, end: int) -> bool:
    before, after = key[max(0, start - _NEIGHBOURS) : start], key[end : end + _NEIGHBOURS]
    if end - start < _NEIGHBOURS:
        return not before and not after
    return bool(
        (_OPENS_A_SENTENCE.match(key, start) or not _OPEN_BEFORE.search(before))
        and (_ENDS_A_SENTENCE.search(key, end - 2, end) or not _OPEN_AFTER.match(after))
    )


class _Anchors:
    """The anchors of one width. Short problems need narrower ones, and a shorter stride."""

    def __init__(self, text: Bytes, starts: Places, sizes: Places, width: int, stride: int) -> None:
        self._width, self._stride = width, stride
        # Multiplying by this also shifts out the bytes beyond the width.
        self._multiplier = MIX << np.uint64(64 - 8 * width)
        anchors = np.concatenate([self._anchors(text, starts, sizes, shift) for shift in range(stride)], axis=1)
        anchors = anchors[:, np.lexsort(anchors[::-1])]
        anchors = anchors[:, np.any([starts_run(field) for field in anchors], axis=0)]
        self._table = Table(anchors[0].copy())
        self._leads, self._sizes = anchors[1:].astype(np.int32)
        self._outlines = Table(np.unique(self._outline(text, starts, sizes)))

    def _anchors(self, text: Bytes, starts: Places, sizes: Places, shift: int) -> Hashes:
        """The hash of one anchor of each problem, the bytes before it, and the problem's size."""
        steps = np.minimum(np.arange(_ANCHOR_CHOICES), ((sizes - self._width - shift) // self._stride)[:, None])
        leads = shift + steps * self._stride
        hashes = self._hashes(text, starts[:, None] + leads)
        # The rarest choice is met least often by chance. Problems from one template have no rare choice, and all
        # take the first, so that they need only one entry for each size.
        slots = (hashes >> np.uint64(64 - 16)).view(np.intp)
        uses = np.minimum(np.bincount(slots.ravel())[slots], _ANCHOR_CHOICES + len(sizes) // 2**11)
        chosen = np.arange(len(sizes)), uses.argmin(axis=1)
        return np.stack([hashes[chosen], leads[chosen].view(np.uint64), sizes.view(np.uint64)])

    def _hashes(self, text: Bytes, places: Places) -> Hashes:
        hashes: Hashes = windows(text)[places] * self._multiplier
        return hashes

    def _outline(self, text: Bytes, starts: Places, sizes: Places) -> Hashes:
        """A hash of each span's start, middle and end."""
        hashes = sizes.astype(np.uint64)
        for lead in (0, (sizes - self._width) // 2, sizes - self._width):
            hashes = (hashes ^ hashes >> np.uint64(32) ^ self._hashes(text, starts + lead)) * MIX
        return hashes

    def spans(self, text: Bytes, keys: Strings) -> Iterator[tuple[int, int, int]]:
        """Yield the row, the start in it and the size of each span that may be a problem."""
        for first in range(0, len(keys.data), _SCANNED_AT_ONCE):
            last = min(first + _SCANNED_AT_ONCE, len(keys.data))
            for hits, entries in self._table.find(windows(text)[first : last : self._stride] * self._multiplier):
                starts, sizes = first + hits * self._stride - self._leads[entries], self._sizes[entries]
                inside = (starts >= 0) & (starts + sizes <= len(keys.data))
                starts, sizes = starts[inside], sizes[inside]
                likely = np.concatenate(
                    [starts[:0], *(at for at, _ in self._outlines.find(self._outline(text, starts, sizes)))]
                )
                starts, sizes = starts[likely], sizes[likely]
                rows = keys.offsets.searchsorted(starts, side="right") - 1
                spans = np.stack([rows, starts - keys.offsets[rows], sizes])
                yield from spans[:, starts + sizes <= keys.offsets[rows + 1]].T.tolist()
