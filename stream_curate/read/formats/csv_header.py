"""Telling whether some text is a table, and finding its delimiter and its header."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from stream_curate.errors import CurateError
from stream_curate.read.fields.names import USUAL_NAMES
from stream_curate.read.formats.csv_rows import rows_as_lines
from stream_curate.read.framing import record_of
from stream_curate.read.streams import BOM
from stream_curate.units import clipped

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # For a table of one column, in whose cells a comma needs no quotes.
_ROWS_LOOKED_AT = 30
_NAME = re.compile(r"(?![\d\W]+$)[\w.:/#%()\[\]-]+( [\w.:/#%()\[\]-]+){0,4}|#|")
_KNOWN = {field: set(names.split(",")) for field, names in USUAL_NAMES.items()}


@dataclass(frozen=True)
class Header:
    delimiter: str
    names: tuple[str, ...]
    line: bytes  # As it was written.
    row: int  # From 1.
    has_title: bool  # Whether there is text above it.

    @property
    def is_padded(self) -> bool:
        """Whether it was typed with a space after each delimiter. A quote after such a space opens no cell."""
        return f"{self.delimiter} ".encode() in self.line


def find_header(head: bytes, name: str) -> Header | None:
    """A row with a usual field's name in it is the header. Failing that, the first full row is, if it holds names."""
    lines = {delimiter: _first_lines(head, delimiter) for delimiter in _DELIMITERS + _NO_DELIMITER}
    tables = {delimiter: [_cells(line, delimiter) for line in lines[delimiter]] for delimiter in lines}
    ranked = sorted(_DELIMITERS, key=lambda delimiter: _shape(tables[delimiter]), reverse=True)
    known = set().union(*_KNOWN.values())

    def header(delimiter: str, at: int) -> Header:
        rows = tables[delimiter]
        names = tuple(cell or f"Unnamed: {place}" for place, cell in enumerate(rows[at]))  # As pandas calls them.
        if (repeated := Counter(names).most_common(1)[0])[1] > 1:
            raise CurateError(f"{name} is a table with {repeated[1]} columns named {repeated[0]!r}. Rename them apart.")
        return Header(delimiter, names, record_of(lines[delimiter][at]), at + 1, any(map(any, rows[:at])))

    for at in range(_ROWS_LOOKED_AT):
        for delimiter in ranked:
            cells = tables[delimiter][at] if at < len(tables[delimiter]) else []
            above = (sum(map(bool, row)) for row in tables[delimiter][:at])
            is_fullest = all(filled < sum(map(bool, cells)) for filled in above)
            if len(cells) > 1 and is_fullest and known.intersection(map(str.lower, cells)):
                return header(delimiter, at)
    single = tables[_NO_DELIMITER]
    if single and len(single[0]) == 1 and single[0][0].lower() in _KNOWN["problem"]:
        return header(_NO_DELIMITER, 0)
    rows, (count, width) = tables[ranked[0]], _shape(tables[ranked[0]])
    if count < 2 or 2 * count <= sum(map(any, rows)):
        return None
    at, cells = next((at, row) for at, row in enumerate(rows) if len(row) == width and sum(map(bool, row)) > 1)
    if all(map(_NAME.fullmatch, cells)) or [cell for cell in cells if cell][:2] == ["0", "1"]:
        return header(ranked[0], at)
    raise CurateError(
        f"{name} is a table with no header: its first row, {clipped(ranked[0].join(cells), 60)!r}, is data. "
        f"Add a first line that names its {width} columns, such as {ranked[0].join(['problem', 'answer'])!r}."
    )


def _first_lines(head: bytes, delimiter: str) -> list[bytes]:
    """A damaged row ends the search. It is reported when the table is read."""
    found = b""
    with suppress(CurateError):
        for lines in rows_as_lines([head.removeprefix(BOM)], ord(delimiter), ""):
            found += lines
    return found.split(b"\n", _ROWS_LOOKED_AT)[:_ROWS_LOOKED_AT]


def _cells(line: bytes, delimiter: str) -> list[str]:
    text = record_of(line).decode("utf-8", "replace")
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter))]
    except csv.Error:
        return [text]


def _shape(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
