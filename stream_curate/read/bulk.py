"""Checking the syntax of large JSON without building it."""

import re

import msgspec
import numpy as np

from stream_curate.model.reasons import NOT_JSON, MalformedError
from stream_curate.read.framing import marks_in

CROWD = 100_000  # Values in one record.

_LONG_ARRAY = 200  # Commas and brackets.
_LONG_INTEGER = re.compile(rb"[\[,:][ \t\r]*-?[0-9]{4301,}[ \t\r]*[\],}]")


def is_crowded(record: bytes) -> bool:
    """Whether it may hold so many values that, as Python objects, they would take thirty times its size."""
    return len(record) > CROWD and record.count(b",") + record.count(b"[") > CROWD


def thinned(record: bytes) -> bytes:
    """With every long array checked, and emptied. No field that we can use is one."""
    record.decode()  # Fails if what is about to be dropped is not UTF-8.
    parts: list[bytes] = []
    done = start = level = count = count_at_start = 0
    for positions, marks, _ in marks_in(record):
        steps = (marks == ord("[")).astype(np.int64) - (marks == ord("]"))
        levels = level + steps.cumsum()
        for at in np.flatnonzero(((steps == 1) & (levels == 1)) | ((steps == -1) & (levels == 0))).tolist():
            if steps[at] == 1:
                start, count_at_start = int(positions[at]), count + at
            elif count + at - count_at_start > _LONG_ARRAY:
                stop = int(positions[at]) + 1
                if _syntax_fault(record[start:stop]) or _LONG_INTEGER.search(record, start, stop):
                    raise MalformedError(f"{NOT_JSON}: a long array is broken (at column {start + 1})")
                parts += record[done:start], b"[]"
                done = stop
        level, count = int(levels[-1]) if len(levels) else level, count + len(marks)
    if level > 0:
        raise MalformedError(f"{NOT_JSON}: the record is cut short (at column {len(record) + 1})")
    return b"".join([*parts, record[done:]])


def _syntax_fault(text: bytes) -> str:
    """Check JSON without building it. What `json.loads` takes and msgspec does not is first made harmless."""
    for lenient, strict in (
        (b"NaN", b"[]"),
        (b"-Infinity", b"[]"),
        (b"Infinity", b"[]"),
        (b"\\ud", b"\\u0"),
        (b"\\uD", b"\\u0"),
    ):
        text = text.replace(lenient, strict)
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, msgspec.MsgspecError) as error:
        return str(error)
    except RecursionError:
        pass
    return ""


def starts_soundly(record: bytes) -> bool:
    """Whether a record that may have been cut short is valid as far as it goes."""
    fault = _syntax_fault(record)
    position = re.search(r"byte (\d+)", fault)
    return not position or int(position[1]) > len(record) - 12 - 7 * (record.count(b"NaN") + record.count(b"Infinity"))
