"""Pick out the few labels that can have a fault, by counting their characters, so that Python reads only those."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, offsets_of, sizes_of, take
from stream_curate.rules.labels.markup import SENTENCE_WORDS
from stream_curate.rules.labels.scorers import Scorer

LONG_LABEL = 200
"""Bytes. A longer label is always read, so no count in a shorter one overflows its byte."""
_LABELS_AT_ONCE = 2048  # Counting takes 24 bytes for each byte of text.

_ODD, _DIGIT, _NOT_DIGIT, _SPACE, _OPEN, _CLOSE, _COMMA, _POINT = range(8)
_ESCAPED = 256  # Is added to a byte that follows a backslash.


def _counters() -> NDArray[np.uint64]:
    """For each byte, eight counts packed into one number, so that one sum over a label makes all eight."""
    counts = np.zeros((2, 256, 8), np.uint8)
    counts[:, :, _NOT_DIGIT] = 1
    counts[:, ord("0") : ord("9") + 1, [_DIGIT, _NOT_DIGIT]] = 1, 0
    for count, character in {_SPACE: " ", _OPEN: "{", _CLOSE: "}", _COMMA: ",", _POINT: "."}.items():
        counts[:, ord(character), count] = 1
    counts[:, [*range(ord(" ")), *range(0x80, 0x100), *b"#'\""], _ODD] = 1
    counts[0, list(b"$%"), _ODD] = 1
    counts[1, list(b"[]()\\b"), _ODD] = 1  # Math delimiters, doubled backslashes and `\boxed`.
    return counts.view(np.uint64).ravel()


_COUNTERS = _counters()


def suspect_positions(labels: pa.StringArray, scorer: Scorer | None) -> NDArray[np.intp]:
    """Return the positions of at least those labels in which `markup_fault` or `odd_number` finds anything."""
    suspect = sizes_of(labels) > LONG_LABEL
    short = np.flatnonzero(~suspect)
    for start in range(0, len(short), _LABELS_AT_ONCE):
        some = short[start : start + _LABELS_AT_ONCE]
        suspect[some] = _are_suspect(take(labels, some), scorer)
    return np.flatnonzero(suspect)


def _are_suspect(labels: pa.StringArray, scorer: Scorer | None) -> NDArray[np.bool_]:
    text = np.append(data_of(labels), np.zeros(4, np.uint8))  # The padding lets an empty last label be read too.
    starts, sizes = offsets_of(labels)[:-1], sizes_of(labels)
    codes = text.astype(np.intp)
    codes[1:] += (text[:-1] == ord("\\")) * _ESCAPED
    codes[starts] = text[starts]
    codes[1:][(text[1:] == ord("b")) & (text[:-1] == ord("f"))] += _ESCAPED  # `\fbox` counts as `\boxed`.
    totals = np.append(np.uint64(0), _COUNTERS.take(codes).cumsum())
    counts = (totals[starts + sizes] - totals[starts]).view(np.uint8).reshape(-1, 8).T

    first, last = text[starts], text[starts + sizes - 1]
    number_start = starts + (first == ord("-"))
    number_start += 2 * ((text[number_start] == ord("\\")) & (text[number_start + 1] == ord("$")))
    lead = text[number_start]
    is_numeric = (lead >= ord("0")) & (lead <= ord("9"))
    suspect: NDArray[np.bool_] = (counts[_ODD] > 0) | (counts[_OPEN] != counts[_CLOSE])
    suspect |= (counts[_DIGIT] == 0) | (counts[_SPACE] >= SENTENCE_WORDS - 1)  # Placeholders and prose.
    suspect |= (last == ord(".")) | (first == ord("{")) | (first == ord("r")) | (first == ord("e"))  # As in `rac{`.
    suspect |= is_numeric & ((counts[_COMMA] > 0) | ((lead == ord("0")) & (text[number_start + 1] != ord("."))))
    suspect |= (
        is_numeric & (counts[_POINT] > 0) & ((last <= ord("0")) | (last > ord("9")))
    )  # `1.0`, or `1.0` and a unit.
    suspect |= is_numeric & (last == ord(")")) & (counts[_SPACE] > 0)  # A unit in brackets.
    if scorer is Scorer.GSM8K:
        suspect |= counts[_NOT_DIGIT] > 0
    return suspect
