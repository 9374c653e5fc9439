"""Hashes that the copies of a problem share.

Respelling or tokenizing a text costs as much as all the rest of a build. So every problem gets two rough keys, which
take only a look at its digits, and the closer work is left for the problems that share one.
"""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import (
    as_arrow,
    bytes_in,
    data_of,
    offsets_of,
    sizes_of,
    strings_of,
)
from stream_curate.model.vectors import sparse_positions
from stream_curate.text.characters import plain_latex
from stream_curate.text.exact import hashes_of_texts
from stream_curate.text.extras import changed, rows_with, texts_at, without_credits, without_figures
from stream_curate.text.hashing import mixed, top_half
from stream_curate.text.spans import Bytes, Hashes, Mask, Places, between, chunks, windows
from stream_curate.text.spelling import spelling_keys

RoughKeys = NDArray[np.uint32]

LONGEST_REWORDED = 32 << 10
"""A problem of more bytes than this is compared by its spelling alone."""
_LARGEST_IN_WORDS = 12  # A rewording may well write a number up to this one in words, or number a list up to it.
_GROUP = 3  # The digits between two thousands separators.
_GROUP_BITS = 10
_GROUP_HASHES = mixed(np.arange(1, 10**_GROUP + 1, dtype=np.uint64))
_MOST_DIGITS = 64  # That are counted.
_WORD_BYTES = 8
_NOT_DIGITS = bytes(byte for byte in range(256) if byte not in b"0123456789")
# The characters that `plain_latex` turns into digits, and the HTML entities whose digits it may change.
_OTHER_RANGES = ["²³", "¹¹", "¼¾", "⁰₉", "⅐↉", "①⓪", "㈀㏿", "０９", "\U0001ccf0\U0001ccf9", "𝟎𝟿", "🄀🯹"]
_OTHER_DIGITS = re.compile(f"[{''.join(map('-'.join, _OTHER_RANGES))}]|&(?:#|frac|sup|half)")


def _openings_of_other_digits() -> Mask:
    """By their first two bytes, which are much quicker to look for."""
    openings = np.zeros((256, 256), np.bool_)
    for first, last in (map(str.encode, ends) for ends in _OTHER_RANGES):
        openings[first[0], first[1] : last[1] + 1] = True
    openings[ord("&"), list(b"#fsh")] = True
    return openings


_OPENS_OTHER_DIGIT = _openings_of_other_digits()


def spelling_hashes(texts: pa.StringArray) -> NDArray[np.bytes_]:
    return hashes_of_texts(as_arrow(spelling_keys(texts)))


def rough_keys(problems: pa.StringArray) -> tuple[RoughKeys, RoughKeys]:
    """Hash each problem's digits, which no respelling changes, and its large numbers, which few rewordings do."""
    problems = _with_plain_digits(problems)
    bare = without_credits(problems, without_figures(problems))
    both = pa.concat_arrays([problems, strings_of([text.encode() for text in bare.values()])])
    data, starts = data_of(both), offsets_of(both) - offsets_of(both)[0]
    positions = sparse_positions(between(data, "0", "9"))
    offsets = positions.searchsorted(starts)
    digits = data.take(positions) - np.uint8(ord("0"))
    in_order = _outer_digits(digits, offsets[: len(problems) + 1])
    numbers = _large_numbers(data, starts, positions, offsets, digits)
    numbers[list(bare)] = numbers[len(problems) :]
    return top_half(in_order), top_half(numbers[: len(problems)])


def _with_plain_digits(problems: pa.StringArray) -> pa.StringArray:
    """Write all digits in ASCII. Of a very long problem keep only a few digits, which bounds the memory."""
    if (sizes_of(problems) > LONGEST_REWORDED).any():
        texts = [_shortened(text) if len(text) > LONGEST_REWORDED else text for text in bytes_in(problems)]
        problems = strings_of(texts)
    data = data_of(problems)
    at = sparse_positions((data >= 0xC2) | (data == ord("&")))
    at = at[_OPENS_OTHER_DIGIT[data[at], data.take(at + 1, mode="clip")]]
    if not len(at):
        return problems
    found = texts_at(problems, rows_with(problems, at))
    return changed(problems, {row: plain_latex(text) for row, text in found if _OTHER_DIGITS.search(text)})


def _shortened(text: bytes) -> bytes:
    """A short text with the same outer digits."""
    digits = []
    for _, pieces in chunks(strings_of([text])):
        for piece in pieces.to_pylist():
            plain = plain_latex(piece) if _OTHER_DIGITS.search(piece) else piece
            digits.append(plain.encode().translate(None, _NOT_DIGITS))
    whole = b"".join(digits)
    return whole[:_MOST_DIGITS] + whole[_MOST_DIGITS:][-_WORD_BYTES:]


def _outer_digits(digits: Bytes, offsets: Places) -> Hashes:
    """Hash the first eight and the last eight digits of each row, and how many it has."""
    counts = offsets[1:] - offsets[:-1]
    words = windows(np.append(digits, np.zeros(_WORD_BYTES, np.uint8)))
    first, last = words[offsets[:-1]], words[np.maximum(offsets[:-1], offsets[1:] - _WORD_BYTES)]
    # The bytes that belong to later rows are shifted out.
    beyond = (8 * np.maximum(_WORD_BYTES - counts, 0)).view(np.uint64)
    return mixed(mixed(mixed(np.minimum(counts, _MOST_DIGITS).view(np.uint64)) + (first << beyond)) + (last << beyond))


def _large_numbers(data: Bytes, starts: NDArray[np.int32], positions: Places, offsets: Places, digits: Bytes) -> Hashes:
    """Hash the set of each row's groups of three digits. Where there is none, hash its largest number.

    Groups are counted from the right, so it does not matter whether `100,200` is one number or two.
    """
    count = len(starts) - 1
    is_first = np.ones(len(positions) + 1, np.bool_)
    is_first[1:-1] = np.diff(positions) > 1
    is_first[offsets] = True
    long = np.flatnonzero(is_first[:-1] > is_first[1:])
    ends = np.flatnonzero(is_first[:-1] < is_first[1:]) + 1
    rows = np.repeat(np.arange(count), np.diff(long.searchsorted(offsets)))

    largest = np.full(count, _LARGEST_IN_WORDS)
    pairs = np.flatnonzero(ends - long == 2)
    # The two digits of `\frac34` are two numbers.
    before = positions[long[pairs]] - 1
    before -= data.take(before) == ord(" ")
    is_fraction = (data.take(before) == ord("c")) & (data.take(before - 1, mode="clip") == ord("a"))
    pairs = pairs[~is_fraction | (before <= starts[rows[pairs]])]
    np.maximum.at(largest, rows[pairs], digits[long[pairs]] * np.intp(10) + digits[long[pairs] + 1])

    groups = (ends - long) // _GROUP
    at = np.repeat(ends - _GROUP * groups.cumsum(), groups) + _GROUP * np.arange(groups.sum())
    values = digits[at] * np.intp(100) + digits[at + 1] * np.intp(10) + digits[at + 2]
    found = np.sort(np.repeat(rows, groups) << _GROUP_BITS | values)
    found = np.append(found[:1], found[1:][found[1:] != found[:-1]])
    as_set = np.zeros(count, np.uint64)
    np.add.at(as_set, found >> _GROUP_BITS, _GROUP_HASHES.take(found & 2**_GROUP_BITS - 1))
    return np.where(as_set, as_set, mixed((-largest).view(np.uint64)))
