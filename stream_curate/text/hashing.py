"""Hashing each row's values as a sequence or as a set. Row `i` has the values from `offsets[i]` to `offsets[i + 1]`."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]

# The coordinator uses this module, so it stands without `spans`, which loads pyarrow.
_MIX = np.uint64(0xBF58476D1CE4E5B9)  # An odd multiplier with well-spread bits, from the SplitMix64 generator.
_HALF = np.uint64(32)


def mixed(numbers: NDArray[np.uint64]) -> Hashes:
    """Hashes whose top bits depend on all of a number's, and not in proportion, so that they can be added up."""
    product: Hashes = (numbers * _MIX).view(np.uint64)
    product ^= product >> _HALF
    product *= _MIX
    return product


def paired(high: NDArray[np.uint32], low: NDArray[np.uint32] | int) -> NDArray[np.uint64]:
    return (high.astype(np.uint64) << _HALF | low).view(np.uint64)


def top_half(hashes: Hashes) -> NDArray[np.uint32]:
    return (hashes >> _HALF).astype(np.uint32)


def row_sums(values: Hashes, offsets: Places) -> Hashes:
    totals = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, out=totals[1:])
    return np.diff(totals.take(offsets))


def places_in_rows(offsets: Places) -> Places:
    places: Places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
    return places


def sequence_hashes(values: Hashes, offsets: Places) -> Hashes:
    """An empty row has the hash 0, here and in `set_hashes`."""
    return row_sums(mixed(values + (places_in_rows(offsets) + 1).view(np.uint64) * _MIX), offsets)


def set_hashes(hashes: Hashes, rows: Places, count: int) -> Hashes:
    members = np.sort(rows.view(np.uint64) << _HALF | hashes >> _HALF)
    members = members[members != np.append(members[1:], ~np.uint64(0))]
    offsets = members.searchsorted(np.arange(count + 1, dtype=np.uint64) << _HALF)
    return row_sums(mixed(members.astype(np.uint32) + _MIX), offsets)


def bit_sets(hashes: Hashes, rows: Places, shape: tuple[int, ...]) -> NDArray[np.uint64]:
    """For each row, a power of two of 64-bit words, in which the top bits of each of its hashes choose one bit."""
    width = 64 * shape[1]
    bits = np.zeros(shape[0] * width, np.bool_)
    bits[rows * width + (hashes >> np.uint64(65 - width.bit_length())).view(np.intp)] = True
    return np.packbits(bits).view(np.uint64).reshape(shape)
