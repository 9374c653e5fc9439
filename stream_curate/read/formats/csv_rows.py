"""Finding where the rows of a CSV end, and which are broken. Arrow's parser passes over a stray quote in silence."""

import numpy as np
from numpy.typing import NDArray

from stream_curate.errors import CurateError
from stream_curate.model.vectors import sparse_positions
from stream_curate.read.streams import Chunks

# Neither byte is ever part of UTF-8. The first stands for a line break inside a cell, so that each row is one line.
# Where a file has that byte itself it becomes the second, and its row is malformed either way.
INNER_BREAK, _NOT_UTF8 = b"\xff", b"\xfe"

_QUOTE, _LF, _CR = b'"\n\r'

Positions = NDArray[np.intp]


def find_quotes(
    text: NDArray[np.uint8], delimiter: int, previous: int = _LF, inside: bool = False
) -> tuple[Positions, Positions]:
    """Where the text goes into or out of quotes, and the closing quotes that do not end their cell.

    Of quotes in a row, each pair stands for one. An odd one closes an open cell. It opens one only at a cell's start,
    and elsewhere, as in `a 5" disk`, is itself. `previous` is the byte before the text, and can be `inside` quotes.
    """
    ends_cell = np.zeros(256, np.bool_)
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


class RowFinder:
    """Rewrites a CSV, chunk by chunk, with one row a line."""

    def __init__(self, delimiter: int, name: str) -> None:
        self._delimiter, self._name = delimiter, name
        self._rows, self._previous = 0, _LF
        self._inside = self._open_cell_has_breaks = False

    def lines(self, chunks: Chunks) -> Chunks:
        held = b""
        for chunk in chunks:
            # What a last quote or carriage return means depends on the byte that follows it.
            data = held + chunk
            stop = len(data) - (data.endswith(b"\r") or (len(data) - len(data.rstrip(b'"'))) % 2)
            held = data[stop:]
            yield self.feed(data[:stop])
        yield self.feed(held)
        if self._inside:
            raise self._damaged(self._rows, "is still open where the file ends")

    def feed(self, data: bytes) -> bytes:
        lines = bytearray(data.replace(INNER_BREAK, _NOT_UTF8))
        text = np.frombuffer(lines, np.uint8)
        if not data:
            return data
        edges, strays = find_quotes(text, self._delimiter, self._previous, self._inside)

        def is_quoted(positions: Positions) -> NDArray[np.bool_]:
            return (edges.searchsorted(positions) + self._inside) % 2 == 1  # type: ignore[no-any-return]

        if b"\r" in data:  # Alone, it ends a row, as Excel for the Mac has it.
            returns = sparse_positions(text == _CR)
            text[returns[~is_quoted(returns) & (text.take(returns + 1, mode="clip") != _LF)]] = _LF
        breaks = sparse_positions(text == _LF)
        inner = breaks[is_quoted(breaks)]
        text[inner] = INNER_BREAK[0]

        def have_breaks(places: Positions) -> NDArray[np.bool_]:
            """Whether the quoted text that leads up to each place has several lines."""
            opened = np.append(-1, edges)[edges.searchsorted(places)]
            found = (inner.searchsorted(opened) < inner.searchsorted(places)) | (
                opened < 0
            ) & self._open_cell_has_breaks
            return found & is_quoted(places)

        # Such a cell most likely began with a stray quote, and has swallowed the rows since.
        for place in strays[have_breaks(strays)][:1].tolist():
            row = self._rows + lines.count(b"\n", 0, place)
            raise self._damaged(row, "runs over several lines, to a quote in the middle of a cell")
        self._open_cell_has_breaks = bool(have_breaks(np.array([len(data)]))[0])
        self._inside ^= len(edges) % 2 == 1
        self._previous = (data.rstrip(b'"') or [self._previous])[-1]
        self._rows += len(breaks) - len(inner)
        return bytes(lines)

    def _damaged(self, rows_before: int, fault: str) -> CurateError:
        return CurateError(
            f"{self._name} is a truncated or damaged table: a quote that opens a cell of row {rows_before + 1:,} "
            f'{fault}. Mend it there: a cell with quotes in it is written like "a ""b"" c".'
        )


def broken_rows(block: bytes, delimiter: int, columns: int) -> dict[int, str]:
    """By position among the block's lines, those that are not one cell for each column."""
    text = np.frombuffer(block, np.uint8)
    ends, delimiters = sparse_positions(text == _LF), sparse_positions(text == delimiter)
    edges, strays = find_quotes(text, delimiter)
    quoted = np.append(0, np.cumsum(delimiters.searchsorted(edges[1::2]) - delimiters.searchsorted(edges[::2])))
    cells = np.diff(delimiters.searchsorted(ends) - quoted[edges.searchsorted(ends) // 2], prepend=0) + 1
    miscounted = {
        at: f"the row has too {'few' if cells[at] < columns else 'many'} cells: the header has {columns} "
        f"(at cell {min(cells[at], columns) + 1})"
        for at in np.flatnonzero(cells != columns).tolist()
    }
    stray = "text follows a cell's closing quote; a quote inside a cell must be doubled, and the cell quoted"
    return miscounted | dict.fromkeys(ends.searchsorted(strays).tolist(), stray)
