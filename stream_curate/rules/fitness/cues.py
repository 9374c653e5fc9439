"""Which of some hundred short texts each row of a batch holds, found in one pass.

Arrow would compile a regular expression anew for each batch, which costs several times as much as this search.
Each cue is known by three of its bytes, its anchor. A table says where an anchor may stand, and only there is the
whole cue compared.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, offsets_of
from stream_curate.model.vectors import sparse_positions
from stream_curate.text.spans import CHUNK_BYTES, ramps, windows

_LONGEST_CUE = 16  # Bytes, which are compared as two numbers.
_SPREAD = 40503  # 2**16 over the golden ratio, so that similar pairs of bytes get slots that are far apart.
_THIRD_BITS = 0b11111  # They tell letters apart, and are few enough for a cue of two bytes to take all their slots.
_COMMONEST_FIRST = b" etanioshrl$dcufm"


class Cues:
    """Up to 64 groups of cues, each cue of 2 to 16 bytes."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        bits: dict[bytes, int] = defaultdict(int)
        for number, group in enumerate(groups):
            for cue in group:
                bits[cue.encode()] |= 1 << number
        # A cue is listed once for each slot that its anchor can have.
        entries = sorted((slot, cue) for cue in bits for slot in _anchor_slots(cue))
        cues = [cue for _, cue in entries]
        self._counts = np.bincount([slot for slot, _ in entries], minlength=1 << 16).astype(np.int16)
        self._firsts = np.cumsum(self._counts, dtype=np.int16) - self._counts
        self._is_used = self._counts > 0
        self._anchors = np.array([_anchor(cue) for cue in cues])
        self._bits = np.array([bits[cue] for cue in cues], np.uint64)
        self._sizes = np.array([len(cue) for cue in cues])
        self._words, self._masks = _as_numbers(cues), _as_numbers([b"\xff" * len(cue) for cue in cues])

    def found_in(self, texts: pa.StringArray) -> NDArray[np.uint64]:
        """Return a number for each text, whose bit n says that it holds a cue of group n."""
        padding = np.zeros(2 * _LONGEST_CUE, np.uint8)
        data, offsets = np.concatenate([data_of(texts), padding]), offsets_of(texts) - offsets_of(texts)[0]
        found, words = np.zeros(len(texts), np.uint64), windows(data)
        for first in range(0, offsets[-1], CHUNK_BYTES):
            slots = _slots(data[first : min(first + CHUNK_BYTES, offsets[-1]) + 2])
            places = sparse_positions(self._is_used.take(slots))
            slots = slots.take(places)
            counts = self._counts.take(slots)
            cues = ramps(self._firsts.take(slots), counts)
            starts = np.maximum(first + places.repeat(counts) - self._anchors.take(cues), 0)
            for half in (0, 1):
                equal = words[starts + 8 * half] & self._masks[half].take(cues) == self._words[half].take(cues)
                starts, cues = starts[equal], cues[equal]
            rows = offsets.searchsorted(starts, side="right") - 1
            within = starts + self._sizes.take(cues) <= offsets.take(rows + 1)
            np.bitwise_or.at(found, rows[within], self._bits.take(cues[within]))
        return found


def _slots(data: NDArray[np.uint8]) -> NDArray[np.uint16]:
    pairs: NDArray[np.uint16] = np.ndarray((len(data) - 2,), "<u2", data, strides=(1,)).copy()
    pairs *= np.uint16(_SPREAD)
    pairs ^= data[2:] & _THIRD_BITS
    return pairs


def _anchor(cue: bytes) -> int:
    """Return where the cue's rarest three bytes start."""
    return min(range(max(1, len(cue) - 2)), key=lambda offset: _commonness(cue[offset : offset + 3]))


def _anchor_slots(cue: bytes) -> list[int]:
    anchor = cue[_anchor(cue) :][:3]
    whole = [anchor] if len(anchor) == 3 else [anchor + bytes([third]) for third in range(_THIRD_BITS + 1)]
    return _slots(np.frombuffer(b"".join(whole), np.uint8))[::3].tolist()  # type: ignore[no-any-return]


def _commonness(anchor: bytes) -> int:
    return sum(len(_COMMONEST_FIRST) - _COMMONEST_FIRST.index(byte) for byte in anchor if byte in _COMMONEST_FIRST)


def _as_numbers(cues: Sequence[bytes]) -> NDArray[np.uint64]:
    """The first eight bytes of every cue, and the second eight."""
    padded = b"".join(cue.ljust(_LONGEST_CUE, b"\0") for cue in cues)
    return np.frombuffer(padded, "<u8").reshape(-1, 2).T.copy()
