"""Decoding any JSON lines to Python values: msgspec for speed, and `json.loads` wherever the two could differ."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from operator import attrgetter
from typing import Any, TypeAlias

import msgspec
import numpy as np

from stream_curate.model.reasons import MAX_DEPTH, Number, sweep
from stream_curate.read.batch import WHOLE, Batch, FieldPath, descend
from stream_curate.read.bulk import CROWD, TOO_MANY_VALUES, Omitted, is_crowded
from stream_curate.read.framing import lines_of
from stream_curate.read.lines import Lines

_Decoder: TypeAlias = "msgspec.json.Decoder[Any]"

_STEP = 2**19
_REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)
_BEFORE_NESTING = np.zeros(256, np.bool_)
_BEFORE_NESTING[list(b"[:, \t\r")] = True


def decode_lines(lines: Lines, paths: Sequence[FieldPath]) -> Batch:
    if not lines.blanks_count and lines.sizes.max() <= lines.limit and lines.block.isspace():
        # A gigabyte of these compresses to nothing.
        return Batch(np.zeros(0, np.int64), len(lines), lambda _: [], lines.__getitem__, text=lines.block)
    if WHOLE in paths:
        settled = list(map(lines.settle, range(len(lines))))
        return lines.batch(partial(descend, [each for at, each in enumerate(settled) if at not in lines.blanks]))

    names = tuple(dict.fromkeys(path[0] for path in paths))
    decoder = _decoder(names)
    suspects = _unchecked(lines)
    records, refused = _decode(decoder, lines)
    for at in {*suspects, *refused}:
        record = lines.settle(at)
        if lines.sizes[at] > CROWD and any(_is_omitted(record, path) for path in paths):
            lines.faults[at] = TOO_MANY_VALUES
        records[at] = decoder.type(*map(record.get, names))
    if lines.blanks:
        records = [record for at, record in enumerate(records) if at not in lines.blanks]

    def column(path: FieldPath) -> list[Any]:
        return descend(list(map(attrgetter(f"field{names.index(path[0])}"), records)), path[1:])

    return lines.batch(column)


def _is_omitted(record: dict[str, Any], path: FieldPath) -> bool:
    return any(type(descend([record], path[: depth + 1])[0]) is Omitted for depth in range(len(path)))


def _decode(decoder: _Decoder, lines: Lines) -> tuple[list[Any], list[int]]:
    """The records, and the lines that were refused."""
    records: list[Any] = []
    refused: list[int] = []
    usual = lines.braced() & (lines.sizes <= min(lines.limit, CROWD))
    for start, stop in pairwise([0, *(np.flatnonzero(usual[1:] != usual[:-1]) + 1).tolist(), len(lines)]):
        with suppress(*_REFUSALS):
            if usual[start] and len(found := decoder.decode_lines(lines.between(start, stop))) == stop - start:
                records += found
                continue
        each = lines_of(bytes(lines.between(start, stop))) if stop > start + 1 else [lines[start]]
        fitting = (b"" if len(line) > lines.limit or is_crowded(line) else line for line in each)
        found, failures = sweep(map(decoder.decode, fitting), _REFUSALS, None)
        records += found
        refused += [start + at for at in failures]
    return records, refused


@lru_cache(maxsize=8)
def _decoder(names: tuple[str, ...]) -> _Decoder:
    rename = {f"field{at}": name for at, name in enumerate(names)}
    record = msgspec.defstruct("Record", [(field, Any, None) for field in rename], rename=rename, gc=False)
    return msgspec.json.Decoder(record, float_hook=Number)


def _unchecked(lines: Lines) -> list[int]:
    """The lines that may hide bad UTF-8, deep nesting or an endless integer in a field that msgspec skipped."""
    suspects = []
    if not lines.block.isascii():
        suspects = sweep(map(len, map(bytes.decode, lines_of(lines.block))), (UnicodeError,), 0)[1]
    levels = np.zeros(len(lines), np.int64)
    for start in range(0, len(lines.text), _STEP):
        openers = start + np.flatnonzero((lines.text[start : start + _STEP] | 32) == ord("{"))
        openers = openers[_BEFORE_NESTING[lines.text[openers - 1]]]  # Most of LaTeX's braces follow a letter.
        levels += np.diff(openers.searchsorted(lines.bounds))
    return suspects + np.flatnonzero(levels >= MAX_DEPTH).tolist() + lines.with_endless_integers()
