"""A batch of records as columns: what the readers give, and what the rules check."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import Keys
from stream_curate.model.vectors import Strings


class ValueKind(IntEnum):
    """The type that a kept field has in one record."""

    NULL = 0
    INTEGER = 1  # It fits in int64. A larger one is JSON.
    FLOAT = 2  # It is finite. NaN and the infinities are null, as JSON has no way to write them.
    BOOLEAN = 3
    STRING = 4
    JSON = 5  # A list or an object.


@dataclass(frozen=True)
class Extra:
    """A kept field. A string is its own text, a null is empty, and any other value is written as JSON."""

    kinds: NDArray[np.uint8]
    texts: Strings


@dataclass(frozen=True)
class Records:
    """The texts are in UTF-8, with the problem and the answer trimmed."""

    keys: Keys
    widths: NDArray[np.int16]
    problems: Strings
    answers: Strings
    solutions: Strings
    faults: dict[int, str]  # By position, why a record is malformed. Its texts are then empty where they were unusable.
    extras: dict[str, Extra] = field(default_factory=dict)  # By the name in the output. An input can lack any of them.
    unwanted: NDArray[np.bool_] | None = None  # The records that fail a `--where`, if there is one.

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, at: NDArray[np.intp]) -> "Records":
        """The records at some ascending positions."""
        from stream_curate.model.arrays import as_arrow, as_numpy, take  # Only workers come here, and need pyarrow.

        def some(texts: Strings) -> Strings:
            return as_numpy(take(as_arrow(texts), at))

        return Records(
            self.keys[at],
            self.widths[at],
            some(self.problems),
            some(self.answers),
            some(self.solutions),
            {new: self.faults[old] for new, old in enumerate(at.tolist()) if old in self.faults},
            {name: Extra(extra.kinds[at], some(extra.texts)) for name, extra in self.extras.items()},
            None if self.unwanted is None else self.unwanted[at],
        )
