"""What pass one leaves in scratch, and reading it back in id order with every verdict applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.manifest import ColumnType
from stream_curate.passes.stored import CAUSE, ranks_and_codes, verdict_keys
from stream_curate.rules.table import KEPT
from stream_curate.runtime.budget import Budget
from stream_curate.sort.merge import Follower, Origins, Span, merge, merged_from
from stream_curate.sort.runs import Rows, Run, joined
from stream_curate.write.tally import Group


@dataclass(frozen=True)
class Window:
    rows: Rows  # With their final codes.
    origins: Origins
    own_codes: NDArray[np.uint16]  # As the scan found them, before any comparison with other records.
    causes: Rows  # Where the two codes differ: the `rank`, `id`, `width` and `source` of the record that caused that.
    held_out: NDArray[np.bool_]  # The kept rows that go to the validation split.

    def __getitem__(self, part: slice) -> "Window":
        return Window(*(column[part] for column in vars(self).values()))

    def take(self, at: NDArray[np.intp]) -> "Window":
        return Window(*(column.take(at) for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Window"]) -> "Window":
        columns: Iterator[Any] = map(joined, zip(*(vars(part).values() for part in parts), strict=True))
        return Window(*columns)

    def split(self, validation: bool = False) -> NDArray[np.bool_]:
        """The rows of the training split, or of the validation split."""
        return self.held_out if validation else (self.rows["code"] == KEPT) & ~self.held_out


@dataclass(frozen=True)
class Corpus:
    records: list[Run]
    verdicts: list[Run]
    names: Run  # Each input's name and label, in input order. There can be too many to send with every task.
    notable: list[Group]
    kept_fields: dict[str, ColumnType] = field(default_factory=dict)
    held_out_up_to: bytes | None = None  # The kept rows with a problem's hash up to this one are for validation.

    def windows(self, span: Span, budget: Budget) -> Iterator[Window]:
        rank = span.rank
        verdicts = Follower(merged_from(self.verdicts, verdict_keys([rank], 0).tobytes(), budget.key_bytes // 4))
        for rows, origins in merge(self.records, span, budget.key_bytes):
            codes = rows["code"]
            own_codes = codes.copy()
            causes = np.zeros(len(rows), [("id", rows.dtype["key"]), ("width", "i2"), ("source", "u4"), ("rank", "i8")])
            for found in verdicts.between(*verdict_keys([rank, rank + len(rows) - 1], [0, KEPT])):
                ranks, new_codes = ranks_and_codes(found)
                stands = np.flatnonzero((np.diff(ranks, prepend=-1) > 0) & (new_codes < codes[ranks - rank]))
                positions = ranks[stands] - rank
                codes[positions] = new_codes[stands]
                for name in CAUSE:
                    causes[name][positions] = found[name][stands]
            rank += len(rows)
            held_out = np.zeros(len(rows), np.bool_)
            if self.held_out_up_to is not None:
                held_out = (codes == KEPT) & (rows["problem"] <= self.held_out_up_to)
            yield Window(rows, origins, own_codes, causes, held_out)

    def name_of(self, source: int) -> str:
        return _text_at(self.names, source, "key")

    def label_of(self, source: int) -> str:
        """What `--keep-source` writes."""
        return _text_at(self.names, source, "label")

    @property
    def runs(self) -> list[Run]:
        return [*self.records, *self.verdicts, self.names]


@lru_cache(maxsize=4096)
def _text_at(names: Run, source: int, column: str) -> str:
    return bytes(names.read(source, 1)[column][0]).decode()
