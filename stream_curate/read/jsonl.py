"""Decoding a block of JSON lines: msgspec for speed, and `json.loads` as the judge wherever the two could differ."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_curate.read.batch import Batch, FieldPath, descend
from stream_curate.read.bulk import CROWD, is_crowded
from stream_curate.read.framing import is_blank, lines_of, record_of
from stream_curate.read.judge import judge, start_of_oversized
from stream_curate.rules import MAX_DEPTH, MalformedError, Number, sweep

_Decoder: TypeAlias = "msgspec.json.Decoder[Any]"

_REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)
_BEFORE_NESTING = np.zeros(256, np.bool_)
_BEFORE_NESTING[list(b"[:, \t\r")] = True
_SAMPLED_DIGITS = re.compile(rb"[0-9]{67}")  # Every 64th byte of an integer too long for Python: over 4,300 digits.


class _Lines:
    """The lines of a block, without an object for each."""

    def __init__(self, block: bytes) -> None:
        self.block, self.text = block, np.frombuffer(block, np.uint8)
        self.bounds = np.append(0, np.flatnonzero(self.text == ord("\n")) + 1)
        self.sizes = np.diff(self.bounds)

    def __len__(self) -> int:
        return len(self.sizes)

    def between(self, start: int, stop: int) -> memoryview:
        return memoryview(self.block)[self.bounds[start] : self.bounds[stop]]

    def __getitem__(self, at: int) -> bytes:
        return self.block[self.bounds[at] : self.bounds[at + 1]]

    def braced(self) -> NDArray[np.bool_]:
        last = self.bounds[1:] - 2
        last -= self.text.take(last, mode="clip") == ord("\r")
        braced: NDArray[np.bool_] = self.text[self.bounds[:-1]] == ord("{")
        braced &= self.text.take(last, mode="clip") == ord("}")
        return braced


def decode_block(block: bytes, names: tuple[str, ...], limit: int, blanks_count: bool = False) -> Batch:
    """Decode the top-level fields `names` of each line."""
    lines = _Lines(block)
    flat, loose = _decoders(names)
    if (
        not blanks_count and lines.sizes.max() <= limit and block.isspace()
    ):  # A gigabyte of these compresses to nothing.
        return Batch(np.zeros(0, np.int64), len(lines), lambda _: [], lines.__getitem__, size=len(block))

    # `flat` skips nothing, so what it takes is certainly valid. Skipping is faster than failing, but checks less.
    records, doubtful = _decode(flat, lines, limit, patience=len(lines) // 32)
    if len(records) < len(lines):
        records, doubtful = _decode(loose, lines, limit, patience=len(lines))
        doubtful = sorted({*doubtful, *_unchecked(lines)})

    faults, blanks = {}, []
    for at in doubtful:
        try:
            if not blanks_count and is_blank(lines[at], limit):
                blanks.append(at)
            else:
                records[at] = loose.type(*map(judge(record_of(lines[at]), limit).get, names))
        except MalformedError as error:
            records[at], faults[at - len(blanks)] = loose.type(), str(error)
    present = np.delete(np.arange(len(lines)), blanks)
    records = [records[at] for at in present.tolist()] if blanks else records

    def column(path: FieldPath) -> list[Any]:
        return descend(list(map(attrgetter(f"field{names.index(path[0])}"), records)), path[1:])

    def raw(at: int) -> bytes:
        record = record_of(lines[present[at]])
        return record if len(record) <= limit else start_of_oversized(record)

    return Batch(present + 1, len(lines), column, raw, faults, len(block))


def _decode(decoder: _Decoder, lines: _Lines, limit: int, patience: int) -> tuple[list[Any], list[int]]:
    """The records, and the lines that were refused. Stops short after more refusals than `patience`."""
    records: list[Any] = []
    refused: list[int] = []
    # `decode_lines` takes two objects on a line, or one on two. But no object can run from a line that ends with a
    # brace into one that starts with a brace, so over such lines, as many objects as lines means one on each.
    usual = lines.braced() & (lines.sizes <= min(limit, CROWD))
    for start, stop in pairwise([0, *(np.flatnonzero(usual[1:] != usual[:-1]) + 1).tolist(), len(lines)]):
        with suppress(*_REFUSALS):
            if usual[start] and len(found := decoder.decode_lines(lines.between(start, stop))) == stop - start:
                records += found
                continue
        each = lines_of(bytes(lines.between(start, stop))) if stop > start + 1 else [lines[start]]
        fitting = (b"" if len(line) > limit or is_crowded(line) else line for line in each)
        found, failures = sweep(map(decoder.decode, fitting), _REFUSALS, None, patience - len(refused))
        records += found
        refused += [start + at for at in failures]
        if len(refused) > patience:
            break
    return records, refused


@lru_cache(maxsize=8)
def _decoders(names: tuple[str, ...]) -> tuple[_Decoder, _Decoder]:
    rename = {f"field{at}": name for at, name in enumerate(names)}

    def decoder(kind: Any, closed: bool) -> _Decoder:
        fields = [(field, kind, None) for field in rename]
        record = msgspec.defstruct("Record", fields, rename=rename, forbid_unknown_fields=closed, gc=False)
        return msgspec.json.Decoder(record, float_hook=Number)

    return decoder(str | int | None, closed=True), decoder(Any, closed=False)


def _unchecked(lines: _Lines) -> list[int]:
    """The lines that may hide bad UTF-8, deep nesting or an endless integer in a field that msgspec skipped."""
    suspects = []
    if not lines.block.isascii():
        suspects = sweep(map(len, map(bytes.decode, lines_of(lines.block))), (UnicodeError,), 0)[1]
    openers = np.flatnonzero((lines.text | 32) == ord("{"))
    openers = openers[_BEFORE_NESTING[lines.text[openers - 1]]]  # Most of LaTeX's braces follow a letter.
    suspects += np.flatnonzero(np.diff(openers.searchsorted(lines.bounds)) >= MAX_DEPTH).tolist()
    long = np.flatnonzero(lines.sizes > 4300).tolist()
    return suspects + [at for at in long if _SAMPLED_DIGITS.search(lines[at][::64])]
