"""Records that have been read, and wait until they are enough to be checked together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.records import Extra, Records
from stream_curate.model.vectors import Strings

T = TypeVar("T")

_ROW_OVERHEAD = 200  # Bytes that checking a record takes, however short it is.


@dataclass(frozen=True)
class Unchecked:
    records: Records
    lines: NDArray[np.int64]  # Within the piece.
    raw: dict[int, bytes]  # The malformed records as they were written, by position.

    @property
    def nbytes(self) -> int:
        records = self.records
        texts = records.problems, records.answers, records.solutions, *(each.texts for each in records.extras.values())
        fixed = len(records) * (_ROW_OVERHEAD + records.keys.itemsize)
        return fixed + sum(len(each.data) for each in texts) + sum(map(len, self.raw.values()))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts are of one input, so they have the same kept fields and tests."""
        each = [part.records for part in parts]

        def renumbered(by_position: Sequence[dict[int, T]]) -> dict[int, T]:
            starts = accumulate(map(len, each), initial=0)
            return {
                start + at: value
                for start, some in zip(starts, by_position, strict=False)
                for at, value in some.items()
            }

        def extra(name: str) -> Extra:
            extras = [records.extras[name] for records in each]
            return Extra(np.concatenate([it.kinds for it in extras]), Strings.joined([it.texts for it in extras]))

        unwanted: list[Any] = [records.unwanted for records in each]
        whole = Records(
            np.concatenate([records.keys for records in each]),
            np.concatenate([records.widths for records in each]),
            Strings.joined([records.problems for records in each]),
            Strings.joined([records.answers for records in each]),
            Strings.joined([records.solutions for records in each]),
            renumbered([records.faults for records in each]),
            {name: extra(name) for name in each[0].extras},
            None if unwanted[0] is None else np.concatenate(unwanted),
        )
        return cls(whole, np.concatenate([part.lines for part in parts]), renumbered([part.raw for part in parts]))
