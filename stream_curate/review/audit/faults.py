"""What `audit` has found so far, with what it takes to choose each mend."""

from collections import defaultdict
from dataclasses import dataclass

from stream_curate.review.findings import Finding, Findings

Key = tuple[str, str]  # A check, and a detail.


@dataclass
class AuditFinding(Finding):
    mend: str | None  # A `build` command after which the finding is gone.
    loses: list[str]  # What that command drops or changes besides.
    instead: str | None  # What to do where there is no such command.


class Faults(Findings):
    def __init__(self) -> None:
        super().__init__()
        self.file: str | None = None  # The one being read. Faults found after the last concern them all.
        self.files: dict[Key, set[str]] = defaultdict(set)
        self.by_hand: dict[Key, str] = {}

    def add(self, check: str, detail: str, example: str, count: int = 1) -> None:
        super().add(check, detail, example, count)
        if self.file is not None:
            self.files[check, detail].add(self.file)

    def add_unmendable(self, check: str, detail: str, example: str, instead: str) -> None:
        self.add(check, detail, example)
        self.by_hand[check, detail] = instead
