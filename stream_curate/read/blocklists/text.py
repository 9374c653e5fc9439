"""Blocklists as plain lines, or as CSV."""

import csv
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from stream_curate.read.batch import FieldPath
from stream_curate.read.blocklists.columns import UnclearError, find_id, require_id
from stream_curate.read.blocklists.remarks import Remarks
from stream_curate.read.fields import Fields
from stream_curate.units import clipped

Readings = tuple[str | int, ...]

_COMMENT = re.compile(r"\s+(#|//).*")
_QUOTED = re.compile(r"""(["'])(.+)\1""")
_IN_QUOTES = re.compile(r"""(["'])[^"']*\1""")
_DIGITS_OF_INT64 = 19
_NUMBER = re.compile(r"\+?(?P<value>-?[0-9]+(\.(?P<decimals>[0-9]*))?([eE]\+(?P<exponent>[0-9]{1,2}))?)([ #].*)?")
_DOUBTS = {
    re.compile(r"^(```|//|/\*)"): "is a Markdown code fence, or a comment that does not start with #",
    re.compile(r'^(\{\s*"|\[\s*(["{0-9]|$))'): "is JSON among other lines",
    re.compile(r"[,;\t，；、]|^-?[0-9]+( +-?[0-9]+)+$"): "seems to hold more than one id",
    re.compile("^[“”„‘’‚«»]|[“”‘’«»]$"): "is in curly quotes, as a word processor makes them",
    re.compile("[\x00-\x1f\x7f\u200b-\u200f\u2060\ufeff]"): "holds an invisible character, or mixes two encodings",
}


def from_text(lines: Iterator[str], fields: Fields, remarks: Remarks) -> Iterator[Readings]:
    number = 0

    def counted_lines() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            yield line

    try:
        for text in _entries(counted_lines(), fields):
            if text.isascii() and text.isdigit():
                yield (int(text) if len(text) < _DIGITS_OF_INT64 else text,)
                continue
            yield (readings := _readings(text))
            if not _IN_QUOTES.fullmatch(bare := _COMMENT.sub("", text)):
                remarks.note(number, bare, readings)
    except UnclearError as error:
        raise UnclearError(f"at line {number:,}, {error}") from None


def _entries(lines: Iterator[str], fields: Fields) -> Iterator[str]:
    entries = (text for line in lines if (text := line.strip()) and not text.startswith("#"))
    first = next(entries, None)
    if first is None:
        return
    delimiter = max(",;\t", key=first.count)
    header: list[FieldPath] = [(name,) for name in next(csv.reader([_COMMENT.sub("", first)], delimiter=delimiter))]
    if len(header) == 1:
        yield from entries if find_id(header, fields) else chain([first], entries)
        return
    column = header.index(require_id(header, fields))
    for row in csv.reader(lines, delimiter=delimiter, strict=True):
        if len(row) == len(header) and "".join(row).strip():
            yield row[column].strip()
        elif "".join(row).strip() and not row[0].startswith("#"):
            raise UnclearError(f"a row has {len(row)} cells, but the header has {len(header)}")


def _readings(text: str) -> Readings:
    """Text cannot say whether `7.0`, `"7"` or `7 # why` is that very string or means 7. Block both."""
    bare = _COMMENT.sub("", text)
    for pattern, doubt in _DOUBTS.items():
        if pattern.search(bare):
            raise UnclearError(f"{clipped(text, 60)!r} {doubt}")
    if quoted := _QUOTED.fullmatch(bare):
        return (text, *_readings(quoted[2].strip()))
    if number := _NUMBER.fullmatch(bare):
        value, decimals = Decimal(number["value"]), number["decimals"] or ""
        if decimals and int(number["exponent"] or 0) > len(decimals):
            raise UnclearError(f"a spreadsheet seems to have rounded the id {clipped(text, 60)}")
        if value.adjusted() < 100 and value == int(value):
            return (text, int(value))
    return (text,) if bare == text else (text, bare)
