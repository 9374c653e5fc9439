"""Read from spelling keys, in bulk, the clues that lead from a row to the evaluation problems that it may retell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.vectors import Strings, sparse_positions
from stream_curate.text.spans import MIX, Hashes, Mask, Places, between, caseless, ramps
from stream_curate.text.spelling import LAST_ZERO

_PIECE_BYTES = 12
_SAMPLED_OF_256 = 40
_MOST_NUMBERS = 24
_IS_SIGN = np.isin(np.arange(256), list(b"()*+-/^="))
_HALF = np.uint64(32)
_TO_A_BIT = np.uint64(58)
_LONG_NUMBER = 1000
"""Added to the last three digits of a longer number if they are under 100, so that 2024 is not 24."""


def _rarities() -> NDArray[np.intp]:
    values = np.arange(_LONG_NUMBER + 100)
    by_size = np.select([values <= 2, values < 10, values < 100], [1, 2, 7], 10)
    by_size -= np.select([values < 10, values % 100 == 0, (values % 5 == 0) | (values <= 12)], [0, 4, 3], 0)
    return by_size


RARITY = _rarities()
"""About how many bits of surprise there are in meeting each number in a problem. Small and round ones are common."""


def pieces(keys: Strings) -> tuple[Hashes, Places]:
    """A sample of each text's pieces, and their rows. They are picked by their own bytes, not by their place."""
    text = caseless(keys.data)
    # Any odd factors will do. These spread English and LaTeX evenly.
    picks = text[:-16] * np.uint8(77) + text[1:-15] * np.uint8(29) + text[2:-14] * np.uint8(151)
    picked = picks < _SAMPLED_OF_256
    # No piece may run into the next row.
    overrunning = (keys.offsets[1:, None] - np.arange(1, _PIECE_BYTES)).ravel()
    picked[overrunning[overrunning >= 0]] = False
    starts = np.flatnonzero(picked)
    halves = np.ndarray((len(text) - 15,), "V16", text, strides=(1,))[starts].view("<u8")
    rows = np.repeat(np.arange(len(keys.sizes)), np.diff(starts.searchsorted(keys.offsets)))
    return combined(halves[::2] * MIX, halves[1::2] << _HALF), rows


@dataclass(frozen=True)
class Numbers:
    """The first numbers of each text, each by its last three digits, which a comma in the thousands leaves alone."""

    rows: Places
    values: Places
    signed: Hashes
    tuples: Hashes
    """For each text, a hash of all its numbers in order, each with the sign before it. 0 if it has none."""
    held: Hashes
    """For each text, a bit for each number over 2."""
    perhaps_held: Hashes
    """Also for the 200 of `200,240`, which may be a list and not a number in the thousands."""
    settings: Hashes
    """For each text, a bit for each number together with the character before it, as in `^2` or `-1`."""

    @classmethod
    def of(cls, keys: Strings) -> "Numbers":
        text = np.concatenate([np.zeros(4, np.uint8), keys.data, np.zeros(12, np.uint8)])
        ends = sparse_positions(between(keys.data, chr(LAST_ZERO), chr(LAST_ZERO + 9)))
        first = ends.searchsorted(keys.offsets)
        counts = np.minimum(np.diff(first), _MOST_NUMBERS)
        ends, rows = ends.take(ramps(first[:-1], counts)), np.repeat(np.arange(len(counts)), counts)
        # Each column has a last digit in row 4, with the bytes that stand round it.
        around = (
            np.ndarray((len(text) - 15,), "V16", text, strides=(1,))[ends].view(np.uint8).reshape(-1, 16).T[1:9].copy()
        )
        digit, figures = between(around, "0", "9"), around[1:4] & 15
        two, three = digit[2], digit[2] & digit[1]
        values = (figures[2] + two * figures[1] * np.uint8(10)) + (three * figures[0]).astype(np.intp) * 100
        values[three & (values < 100)] += _LONG_NUMBER
        before = np.where(two, np.where(three, around[0], around[1]), around[2])
        before[ends - two - three <= keys.offsets.take(rows)] = 0
        is_thousands = (around[4] == ord(",")) & digit[5] & digit[6] & (around[7] - np.uint8(LAST_ZERO) < 10)
        is_thousands &= ends + 4 < keys.offsets[1:].take(rows)
        kept, doubtful = np.flatnonzero(~is_thousands), np.zeros(len(counts), np.uint64)
        np.bitwise_or.at(doubtful, rows[is_thousands], _bits_for(values[is_thousands]))
        rows, values, before = rows.take(kept), values.take(kept), before.take(kept)
        codes = values.astype(np.uint64) + np.uint64(1)
        in_formula = _IS_SIGN.take(before)
        settings = (codes << np.uint64(8) | before * in_formula) * MIX
        is_first = starts_run(rows)
        placed = combined(settings, ranks(is_first).view(np.uint64))
        starts = np.flatnonzero(is_first)

        def by_row(combine: np.ufunc, hashes: Hashes) -> Hashes:
            found = np.zeros(len(counts), np.uint64)
            found[rows.take(starts)] = combine.reduceat(hashes, starts)
            return found

        return cls(
            rows,
            values,
            signed=2 * codes + (before == ord("-")),
            tuples=by_row(np.add, placed),
            held=(held := by_row(np.bitwise_or, _bits_for(values))),
            perhaps_held=held | doubtful,
            settings=by_row(np.bitwise_or, in_formula.astype(np.uint64) << (settings >> _TO_A_BIT)),
        )

    def runs(self, first: int = _MOST_NUMBERS) -> tuple[Hashes, Places, Places]:
        """The hashes, rows and bits of the runs of four, and the rarer runs of two, among the first numbers."""
        early = np.flatnonzero(ranks(starts_run(self.rows)) < first) if first < _MOST_NUMBERS else slice(None)
        rows, bits, signed = self.rows[early], RARITY.take(self.values[early]), self.signed[early]
        twos, two_bits = combined(signed[:-1] * MIX, signed[1:]), bits[:-1] + bits[1:]
        fours, four_bits = combined(twos[:-2], twos[2:]), (two_bits[:-2] + two_bits[2:]) // 2
        kept = np.flatnonzero(np.append((rows[:-1] == rows[1:]) & (two_bits >= 5), rows[:-3] == rows[3:]))
        return np.append(twos, fours)[kept], np.append(rows[:-1], rows[:-3])[kept], np.append(two_bits, four_bits)[kept]

    def with_answers(self, answers: Hashes) -> Hashes:
        return combined(answers.take(self.rows), self.values.view(np.uint64))


def _bits_for(values: Places) -> Hashes:
    bits: Hashes = (values > 2).astype(np.uint64) << ((values + 1).astype(np.uint64) * MIX >> _TO_A_BIT)
    return bits


def combined(first: Hashes, second: Hashes) -> Hashes:
    return (first ^ first >> _HALF ^ second) * MIX


def starts_run(values: NDArray[Any]) -> Mask:
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def ranks(starts: Mask) -> Places:
    """How far each item is from the start of its run."""
    places = np.arange(len(starts))
    found: Places = places - np.maximum.accumulate(places * starts)
    return found
