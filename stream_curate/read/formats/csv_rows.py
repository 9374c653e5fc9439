"""Finding where the rows of a CSV end, and which are broken. Arrow's parser passes over a stray quote in silence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stream_curate.errors import CurateError
from stream_curate.model.vectors import sparse_positions
from stream_curate.read.streams import Chunks

# These bytes are never part of UTF-8. The first stands for a line break inside a cell, so that each row is one line,
# and the second marks a row with a stray quote. A file's own become the third, and that row is malformed either way.
INNER_BREAK, STRAY, _NOT_UTF8 = b"\xff", b"\xfd", b"\xfe"

_QUOTE, _LF, _CR = b'"\n\r'
_STRETCH = 2**18  # Bytes. Where they are all quotes and delimiters, their positions take forty times that.

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Stretch:
    """Some of a CSV's text, with its quotes found."""

    data: bytes
    starts_inside: bool  # Of quotes.
    edges: Positions  # Where it goes into or out of quotes.
    strays: Positions  # The closing quotes that do not end their cell.

    def find(self, byte: int) -> Positions:
        return sparse_positions(np.frombuffer(self.data, np.uint8) == byte)

    def is_quoted(self, places: Positions) -> NDArray[np.bool_]:
        return np.equal((self.edges.searchsorted(places) + self.starts_inside) % 2, 1)

    @property
    def ends_inside(self) -> bool:
        return (len(self.edges) + self.starts_inside) % 2 == 1


def stretches(chunks: Iterable[bytes], delimiter: int) -> Iterator[Stretch]:
    previous, inside, held = _LF, False, b""
    parts = (chunk[at : at + _STRETCH] for chunk in chunks for at in range(0, len(chunk), _STRETCH))
    for part in chain(parts, [b""]):
        # What last quotes or a last carriage return mean depends on the byte that follows, so they wait for it.
        data = held + part
        quotes = len(data) - len(data.rstrip(b'"'))
        stop = len(data) - ((2 - quotes % 2 if quotes else data.endswith(b"\r")) if part else 0)
        data, held = data[:stop], data[stop:]
        if data:
            yield (stretch := Stretch(data, inside, *_find_quotes(data, delimiter, previous, inside)))
            previous, inside = (data.rstrip(b'"') or [previous])[-1], stretch.ends_inside


def _find_quotes(data: bytes, delimiter: int, previous: int, inside: bool) -> tuple[Positions, Positions]:
    """Of quotes in a row, each pair stands for one. An odd one closes an open cell. It opens one only at a cell's
    start, and elsewhere, as in `a 5" disk`, is itself. `previous` is the last byte before `data` that is no quote.
    """
    text, ends_cell = np.frombuffer(data, np.uint8), np.zeros(256, np.bool_)
    ends_cell[[delimiter, _LF, _CR]] = True
    quotes = sparse_positions(text == _QUOTE)
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) != 1)
    starts, lengths = quotes[firsts], np.diff(firsts, append=len(quotes))
    odd, at_start = lengths % 2 == 1, ends_cell[np.where(starts > 0, text[starts - 1], previous)]
    flips = np.cumsum(odd & at_start) + inside
    after = (flips - np.maximum.accumulate(np.where(odd & ~at_start, flips, 0))) % 2 == 1
    before = np.append(inside, after)[:-1]
    stops = starts + lengths
    followed = (stops < len(text)) & ~ends_cell[text.take(stops, mode="clip")]
    return starts[before != after], starts[~after & (before | at_start) & followed]


def rows_as_lines(chunks: Iterable[bytes], delimiter: int, name: str) -> Chunks:
    """Rewrite a CSV with one row a line."""
    rows, inside, open_cell_has_breaks = 0, False, False

    def damaged(fault: str) -> CurateError:
        return CurateError(
            f"{name} is a truncated or damaged table: a quote that opens a cell of row {rows + 1:,} {fault}. "
            'Mend it there: a cell with quotes in it is written like "a ""b"" c".'
        )

    for stretch in stretches(chunks, delimiter):
        lines = bytearray(stretch.data.replace(INNER_BREAK, _NOT_UTF8).replace(STRAY, _NOT_UTF8))
        text = np.frombuffer(lines, np.uint8)
        if b"\r" in lines:  # Alone, it ends a row, as Excel for the Mac has it.
            returns = stretch.find(_CR)
            text[returns[~stretch.is_quoted(returns) & (text.take(returns + 1, mode="clip") != _LF)]] = _LF
        breaks = sparse_positions(text == _LF)
        inner = breaks[stretch.is_quoted(breaks)]
        text[inner] = INNER_BREAK[0]

        # A cell of several lines that closes in the wrong place began with a stray quote, and has swallowed rows.
        places = np.append(stretch.strays, len(text))
        opened = np.append(-1, stretch.edges)[stretch.edges.searchsorted(places)]
        has_breaks = (inner.searchsorted(opened) < inner.searchsorted(places)) | ((opened < 0) & open_cell_has_breaks)
        has_breaks &= stretch.is_quoted(places)
        for place in stretch.strays[has_breaks[:-1]].tolist():
            rows += lines.count(b"\n", 0, place)
            yield bytes(lines[: lines.rfind(b"\n", 0, place) + 1])
            raise damaged("runs over several lines, to a quote in the middle of a cell")
        rows, inside, open_cell_has_breaks = rows + len(breaks) - len(inner), stretch.ends_inside, has_breaks[-1]
        yield (np.insert(text, stretch.strays, STRAY[0]) if len(stretch.strays) else text).tobytes()
    if inside:
        raise damaged("is still open where the file ends")


def cells_in(block: bytes, delimiter: int) -> Positions:
    """How many each of its lines has."""
    totals, total = [np.zeros(1, np.intp)], 0  # Of the delimiters up to each line's end.
    for stretch in stretches([block], delimiter):
        delimiters = stretch.find(delimiter)
        delimiters = delimiters[~stretch.is_quoted(delimiters)]
        totals.append(total + delimiters.searchsorted(stretch.find(_LF)))
        total += len(delimiters)
    return (np.diff(np.concatenate(totals)) + 1).astype(np.intp)
