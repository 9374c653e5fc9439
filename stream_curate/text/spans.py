"""Reading a whole batch of texts as one array of bytes, with no Python object for a row or a word."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, sizes_of, strings
from stream_curate.text.hashing import Hashes as Hashes
from stream_curate.text.hashing import Places as Places

Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

CHUNK_BYTES = 256 << 10
"""Text is worked on this much at a time, which bounds the memory and keeps the arrays in the processor's cache."""
MIX = np.uint64(0x9E3779B97F4A7C15)
"""An odd multiplier with well-spread bits (2**64 over the golden ratio), so that a product's top bits are a hash."""
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_HASHED_BYTES = 64


def chunks(texts: pa.StringArray) -> Iterator[tuple[Places, pa.StringArray]]:
    """Yield pieces of bounded size, and the row of each. A piece is a whole row, unless the row is very long."""
    data, sizes = data_of(texts), sizes_of(texts)
    starts = np.cumsum(sizes) - sizes
    rows = np.arange(len(texts))
    if cuts := [
        (row, cut) for row in np.flatnonzero(sizes > CHUNK_BYTES) for cut in _cuts(data_of(texts[row : row + 1]))
    ]:
        long, within = np.array(cuts).T
        starts, rows = np.insert(starts, long + 1, starts[long] + within), np.insert(rows, long + 1, long)
    offsets = np.append(starts, len(data)).astype(np.int32)
    groups = np.flatnonzero(np.diff(evenly(np.diff(offsets) + 1, CHUNK_BYTES), prepend=-1))
    for first, last in pairwise([*groups.tolist(), len(rows)]):
        yield rows[first:last], strings(offsets[first : last + 1], data)


def evenly(sizes: NDArray[Any], most: int) -> Places:
    """Number the items by group. The groups are of about one size, since a small one takes as many calls as any."""
    ends = np.cumsum(sizes, dtype=np.intp)
    total = int(ends[-1]) + 1 if len(ends) else 1
    groups: Places = ends * -(-total // most) // total
    return groups


def _cuts(row: Bytes) -> Iterator[int]:
    """Cut after a sentence, an item or a word if there is one, and never within a character."""
    cut = 0
    while len(row) - cut > CHUNK_BYTES:
        cut += CHUNK_BYTES // 2
        window = row[cut : cut + CHUNK_BYTES // 2].tobytes()
        cut += next((at + len(mark) for mark in (b". ", b", ", b",", b" ") if (at := window.find(mark)) >= 0), 0)
        while cut < len(row) and row[cut] >> 6 == 0b10:
            cut += 1
        yield cut


def between(text: Bytes, first: str, last: str) -> Mask:
    return text - np.uint8(ord(first)) <= ord(last) - ord(first)


def are_letters(text: Bytes) -> Mask:
    return between(text | np.uint8(ord(" ")), "a", "z")


def caseless(text: Bytes) -> Bytes:
    """A padded copy to hash, in which capitals are small letters. Some signs are changed with them."""
    copy = np.zeros(len(text) + 16, np.uint8)
    np.bitwise_or(text, ord(" "), out=copy[: len(text)])
    return copy


def ramps(starts: NDArray[Any], sizes: NDArray[Any]) -> Places:
    """Every position in the spans, one span after the other."""
    ends = np.cumsum(sizes)
    positions: Places = np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0)
    return positions


def partners(brackets: Places, opens: Mask, row_ends: Places) -> tuple[Places, Places]:
    """The opening and the closing bracket of each pair that lies within one row."""
    # Among the brackets of one depth, an opening one is directly followed by its partner.
    order = np.argsort(np.cumsum(np.where(opens, 1, -1)) + ~opens, kind="stable")
    brackets, opens, rows = brackets[order], opens[order], row_ends.searchsorted(brackets)[order]
    paired = np.flatnonzero((opens[:-1] > opens[1:]) & (rows[:-1] == rows[1:]) & (brackets[:-1] < brackets[1:]))
    return brackets[paired], brackets[paired + 1]


def windows(text: Bytes) -> Hashes:
    """The eight bytes that start at each position, as one number. This is a view, not a copy."""
    return np.ndarray((len(text) - 7,), "<u8", text, strides=(1,))


def span_hashes(text: Bytes, starts: Places, sizes: Places) -> Hashes:
    """Hash each span by its first 64 bytes and its size. At least eight bytes must follow the last."""
    words = windows(text)
    hashes: Hashes = (words[starts] & _LOW_BYTES.take(sizes, mode="clip")) * MIX
    long = np.flatnonzero(sizes > 8)
    for done in range(8, _HASHED_BYTES, 8):
        if not len(long):
            break
        left = sizes[long] - done
        more = words[starts[long] + done] & _LOW_BYTES.take(left, mode="clip")
        hashes[long] = ((hashes[long] ^ hashes[long] >> np.uint64(32) ^ more) + left.astype(np.uint64)) * MIX
        long = long[left > 8]
    return hashes


def hashes_of(words: Sequence[str]) -> Hashes:
    """What `span_hashes` gives for these words."""
    encoded = [word.encode() for word in words]
    sizes = np.array([len(word) for word in encoded], np.intp)
    return span_hashes(np.frombuffer(b"".join(encoded) + bytes(8), np.uint8), np.cumsum(sizes) - sizes, sizes)


class Lexicon:
    """A fixed list of words, in which many hashes are looked up at once."""

    _SHIFT = np.uint64(48)

    def __init__(self, words: Sequence[str]) -> None:
        self._hashes = np.append(np.uint64(0), hashes_of(words))
        # Multipliers are tried until each word has a slot to itself.
        for attempt in count(1, 2):
            self._multiplier = np.uint64(int(MIX) * attempt % 2**64)
            slots = self._hashes[1:] * self._multiplier >> self._SHIFT
            if len(set(slots.tolist())) == len(set(words)):
                break
        self._numbers = np.zeros(1 << 64 - int(self._SHIFT), np.uint16)
        self._numbers[slots] = np.arange(1, len(words) + 1)

    def find(self, hashes: Hashes) -> Places:
        """The number of each word in the list, from 1, or 0 if it is not there."""
        numbers = self._numbers.take((hashes * self._multiplier >> self._SHIFT).view(np.intp)).astype(np.intp)
        numbers *= self._hashes.take(numbers) == hashes
        return numbers
