"""What a rule says of a batch of records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray


class Match(Struct, frozen=True):
    """The evaluation problem that a record is, or comes close to."""

    file: str
    row: int
    text: str
    score: float


class Evidence(Struct, frozen=True, omit_defaults=True):
    """What a rule found in one record. Each field that is set goes into its line of the rejects."""

    detail: str | None = None  # In place of the rule's own sentence.
    kind: str | None = None
    match: Match | None = None


@dataclass(frozen=True)
class Verdicts:
    """Both fields go by position in the batch. Evidence on a record that stays marks it as a close call."""

    rejected: Sequence[int] | NDArray[np.intp] = ()
    evidence: Mapping[int, Evidence] = field(default_factory=dict)
