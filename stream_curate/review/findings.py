"""What `verify` and `audit` have in common: findings, and somewhere to sort."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from stream_curate.runtime.workspace import scratch_in
from stream_curate.units import clipped


@dataclass
class Finding:
    check: str
    detail: str
    count: int
    example: str


class Findings:
    """Counts each kind of fault, and keeps its first example."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Finding] = {}

    def add(self, check: str, detail: str, example: str, count: int = 1) -> None:
        if count:
            self._found.setdefault((check, detail), Finding(check, detail, 0, clipped(example, 400))).count += count

    def listed(self, order: tuple[str, ...]) -> list[Finding]:
        return sorted(self._found.values(), key=lambda finding: (order.index(finding.check), finding.detail))


def review_scratch(chosen: str | None) -> AbstractContextManager[Path]:
    """Not in the folder under review, which may be read-only, nor by default in /tmp, which is often RAM."""
    return scratch_in(Path(chosen or os.environ.get("TMPDIR") or "/var/tmp").resolve())
