"""A block of JSON lines, without an object for each."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.reasons import MalformedError
from stream_curate.model.vectors import sparse_positions
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.bulk import NotJsonError
from stream_curate.read.framing import is_blank, record_of
from stream_curate.read.parsing import parse_record, start_of_oversized

_SAMPLED_DIGITS = re.compile(rb"[0-9]{67}")  # Every 64th byte of an integer too long for Python: over 4,300 digits.


class Lines:
    """A fast decoder takes what it is sure of, and has the other lines `settle`d one by one."""

    def __init__(self, block: bytes, limit: int, blanks_count: bool, lists_count: bool = False) -> None:
        self.block, self.text, self.limit = block, np.frombuffer(block, np.uint8), limit
        self.bounds = np.append(0, sparse_positions(self.text == ord("\n")) + 1)
        self.sizes = self.bounds[1:] - self.bounds[:-1]
        self.blanks_count, self.lists_count = blanks_count, lists_count
        self.blanks: set[int] = set()
        self.faults: dict[int, str] = {}
        self.not_json: set[int] = set()  # The lines whose fault is in their syntax.

    def __len__(self) -> int:
        return len(self.sizes)

    def between(self, start: int, stop: int) -> memoryview:
        return memoryview(self.block)[self.bounds[start] : self.bounds[stop]]

    def __getitem__(self, at: int) -> bytes:
        return self.block[self.bounds[at] : self.bounds[at + 1]]

    def from_the_end(self, count: int) -> NDArray[np.uint8]:
        """A byte of each line, where 1 is the last before its line break."""
        last = self.bounds[1:] - 2
        last -= self.text.take(last, mode="clip") == ord("\r")
        found: NDArray[np.uint8] = self.text.take(last + 1 - count, mode="clip")
        return found

    def braced(self) -> NDArray[np.bool_]:
        """Decoders of whole blocks take two objects on a line, or one on two. But no object can run from a line that
        ends with a brace into one that starts with a brace, so over such lines, as many objects means one on each.
        """
        braced: NDArray[np.bool_] = self.text[self.bounds[:-1]] == ord("{")
        braced &= self.from_the_end(1) == ord("}")
        return braced

    def with_endless_integers(self) -> list[int]:
        """The lines that may have one."""
        return [
            at
            for at in np.flatnonzero(self.sizes > 4300).tolist()
            if _SAMPLED_DIGITS.search(self.block[self.bounds[at] : self.bounds[at + 1] : 64])
        ]

    def settle(self, at: int) -> dict[str, Any]:
        """The line's fields. If it is blank or malformed, that is noted and it has none."""
        try:
            if self.blanks_count or not is_blank(self[at], self.limit):
                return parse_record(record_of(self[at]), self.limit, self.lists_count)
            self.blanks.add(at)
        except MalformedError as error:
            self.faults[at] = str(error)
            if isinstance(error, NotJsonError):
                self.not_json.add(at)
        return {}

    def is_record(self, at: int) -> bool:
        """As far as is known."""
        return at not in self.blanks and at not in self.faults

    def batch(self, column: Callable[[FieldPath], list[Any]]) -> Batch:
        """`column` has a value for each line but the blanks."""
        present = np.delete(np.arange(len(self)), list(self.blanks)) if self.blanks else np.arange(len(self))
        lines = sorted(self.faults)
        faults = dict(zip(present.searchsorted(lines).tolist(), map(self.faults.__getitem__, lines), strict=True))

        def raw(at: int) -> bytes:
            record = record_of(self[present[at]])
            return record if len(record) <= self.limit else start_of_oversized(record)

        return Batch(present + 1, len(self), column, raw, faults, self.block)
