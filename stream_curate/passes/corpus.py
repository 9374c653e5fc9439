"""What pass one leaves in scratch, and reading it back in id order with every verdict applied."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from stream_curate.passes.rank import rank_keys
from stream_curate.passes.resolve import Group
from stream_curate.runtime.budget import Budget
from stream_curate.sort.merge import Follower, Origins, Span, merge, merged_from
from stream_curate.sort.runs import Rows, Run


@dataclass(frozen=True)
class Window:
    rows: Rows  # With their final reasons.
    origins: Origins
    own_reasons: NDArray[np.uint16]  # As the scan found them, before any comparison with other records.
    causes: Rows  # For each row, the `id` and `width` of the record that caused its verdict.

    def __getitem__(self, part: slice) -> "Window":
        return Window(self.rows[part], self.origins[part], self.own_reasons[part], self.causes[part])


@dataclass(frozen=True)
class Corpus:
    records: list[Run]
    verdicts: list[Run]
    names: Run  # The inputs' names, in input order. There can be too many to send with every task.
    notable: list[Group]

    def windows(self, span: Span, budget: Budget) -> Iterator[Window]:
        rank = span.rank
        verdicts = Follower(merged_from(self.verdicts, rank.to_bytes(8), budget.key_bytes // 4))
        for rows, origins in merge(self.records, span, budget.key_bytes):
            own_reasons = rows["reason"].copy()
            causes = np.zeros(len(rows), [("id", rows.dtype["key"]), ("width", "i2")])
            for found in verdicts.between(*rank_keys(np.array([rank, rank + len(rows) - 1]))):
                positions = found["key"].view(">i8") - rank
                causes["id"][positions], causes["width"][positions] = found["id"], found["width"]
                rows["reason"][positions] = found["reason"]
            rank += len(rows)
            yield Window(rows, origins, own_reasons, causes)

    def name_of(self, source: int) -> str:
        return _name_at(self.names, source)

    @property
    def runs(self) -> list[Run]:
        return [*self.records, *self.verdicts, self.names]


@lru_cache(maxsize=4096)
def _name_at(names: Run, source: int) -> str:
    return names.key_at(source).decode()
