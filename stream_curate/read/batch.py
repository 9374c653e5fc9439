"""A batch of records as every container gives it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.reasons import Number
from stream_curate.model.vectors import Strings

FieldPath = tuple[str, ...]
WHOLE: FieldPath = ()  # The path to a record itself, with all its fields.
# Given a field's paths and whether to trim it: its texts and where it is missing, or None if it holds anything else.
TextSource = Callable[[Sequence[FieldPath], bool], tuple[Strings, list[int]] | None]


@dataclass
class Batch:
    lines: NDArray[np.int64]  # Each record's line, element or row within the batch, from 1.
    span: int  # The lines that the batch covers, blank ones included.
    column: Callable[[FieldPath], list[Any]]  # Each record's value at a path, or None.
    raw: Callable[[int], bytes]  # One record as it was written.
    faults: dict[int, str] = field(default_factory=dict)  # By position, the first reason that a record is malformed.
    text: bytes = b""  # Its lines. With none, the records have yet to be checked against the size limit.
    strings: TextSource | None = None  # A short cut past `column`, where the records are in columns already.

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def size(self) -> int:
        return len(self.text)


def descend(values: list[Any], path: FieldPath) -> list[Any]:
    """Follow the keys and list positions of `path` into each value."""
    for key in path:
        if key.isdecimal():
            at = int(key)
            values = [{key: value[at]} if type(value) is list and at < len(value) else value for value in values]
        values = [value.get(key) if type(value) is dict else None for value in values]
    return values


def batch_of(records: list[Any]) -> Batch:
    return Batch(
        np.arange(1, len(records) + 1), len(records), partial(descend, records), lambda at: as_json(records[at])
    )


def as_json(record: Any) -> bytes:
    """For the rejects, a record that was not written as JSON."""
    text = json.dumps(record, ensure_ascii=False, default=lambda it: it.text if type(it) is Number else str(it))
    try:
        return text.encode("utf-8", "surrogateescape")  # Bytes that were not UTF-8 are as they were.
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace")
