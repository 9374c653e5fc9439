"""Checking the syntax of large JSON without building it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace

import msgspec
import numpy as np

from stream_curate.model.reasons import NOT_JSON, MalformedError
from stream_curate.read.framing import Structure

CROWD = 100_000  # Values in one record.

TOO_MANY_VALUES = f"the record is over the limit of {CROWD:,} values, and a long list in it is needed"
OMITTED = "0.0e-00000"  # A number that nobody writes takes the place of a list that is left out.

_LONG_ARRAY = 200  # Commas and brackets.
_LONG_INTEGER = re.compile(rb"[\[,:][ \t\r]*-?[0-9]{4301,}[ \t\r]*[\],}]")


class NotJsonError(MalformedError):
    def __init__(self, cause: str, column: int) -> None:
        super().__init__(f"{NOT_JSON}: {cause} (at column {column})")


class Omitted:
    """Stands for a long list of a crowded record."""

    def __str__(self) -> str:
        return f"(a list that was left out: the record is over the limit of {CROWD:,} values)"


def is_crowded(record: bytes) -> bool:
    """Whether it may hold so many values that, as Python objects, they would take thirty times its size."""
    return len(record) > CROWD and record.count(b",") + record.count(b"[") > CROWD


def thinned(record: bytes) -> bytes:
    """With long arrays checked and left out: first the flat ones, such as of tokens, and then, if need be, any."""
    record.decode()  # Fails if what is about to be dropped is not UTF-8.
    for long_arrays in (_flat_arrays, _outermost_arrays):
        if (
            sum(
                np.count_nonzero((marks == ord(",")) | (marks == ord("[")))
                for _, marks, _ in Structure().marks_in(record)
            )
            <= CROWD
        ):
            break
        parts: list[bytes] = []
        done = 0
        for start, stop in long_arrays(record):
            if _is_broken(record[start:stop]) or _LONG_INTEGER.search(record, start, stop):
                raise NotJsonError("a long array is broken", start + 1)
            parts += record[done:start], f" {OMITTED} ".encode()
            done = stop
        record = b"".join([*parts, record[done:]])
    return record


def _flat_arrays(record: bytes) -> Iterator[tuple[int, int]]:
    last, count = np.zeros((3, 1), np.int64), 0  # The latest bracket's position, byte, and place among the marks.
    for positions, marks, _ in Structure().marks_in(record):
        (found,) = (marks != ord(",")).nonzero()
        brackets = np.hstack([last, np.array([positions[found], marks[found], count + found])])
        places, kinds, numbers = brackets
        is_long = (kinds[:-1] == ord("[")) & (kinds[1:] == ord("]")) & (np.diff(numbers) > _LONG_ARRAY)
        yield from zip(places[:-1][is_long].tolist(), (places[1:][is_long] + 1).tolist(), strict=True)
        last, count = brackets[:, -1:], count + len(marks)


def _outermost_arrays(record: bytes) -> Iterator[tuple[int, int]]:
    start = level = count = count_at_start = 0
    for positions, marks, _ in Structure().marks_in(record):
        steps = (marks == ord("[")).astype(np.int64) - (marks == ord("]"))
        levels = level + steps.cumsum()
        for at in np.flatnonzero(((steps == 1) & (levels == 1)) | ((steps == -1) & (levels == 0))).tolist():
            if steps[at] == 1:
                start, count_at_start = int(positions[at]), count + at
            elif count + at - count_at_start > _LONG_ARRAY:
                yield start, int(positions[at]) + 1
        level, count = int(levels[-1]) if len(levels) else level, count + len(marks)
    if level > 0:
        raise NotJsonError("the record is cut short", len(record) + 1)


def _is_broken(text: bytes) -> bool:
    try:
        msgspec.json.decode(_strict(text), type=msgspec.Raw)
    except (ValueError, msgspec.MsgspecError):
        return True
    except RecursionError:
        pass
    return False


def starts_soundly(record: bytes) -> bool:
    """Whether a record that may have been cut short is valid as far as it goes."""
    import ijson

    # ijson crashes on a very long integer, and the cut can fall inside a character or a word such as NaN.
    text = re.sub(rb"(?<=[0-9]{9})[0-9]+", b"", _strict(record.decode("ascii", "ignore").encode()))[: -len("-Infinity")]
    try:
        parser = ijson.basic_parse_coro(SimpleNamespace(send=lambda _: None))
        parser.send(text or b" ")
    except (ijson.JSONError, ArithmeticError):
        return False
    with suppress(ijson.JSONError):
        parser.close()
    return True


def _strict(text: bytes) -> bytes:
    """With what only `json.loads` takes made harmless: NaN, the infinities and lone surrogates."""
    for word in (b"NaN", b"-Infinity", b"Infinity"):
        text = text.replace(word, b"[]")
    return text.replace(b"\\ud", b"\\u0").replace(b"\\uD", b"\\u0")
