"""Sharing a step over sorted runs among the workers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from stream_curate.passes.job import Job
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import Span, split
from stream_curate.sort.runs import Run
from stream_curate.sort.upkeep import blaming_damage, retire

T = TypeVar("T")


@dataclass(frozen=True)
class Steps:
    tasks: Tasks
    job: Job
    ranges_for: Callable[[Sequence[Run]], int]  # How many tasks some runs are worth.

    def compacted(self, runs: Iterable[Run]) -> list[Run]:
        return compact(self.tasks, self.job.scratch, self.job.budget, list(runs))

    def consume(
        self,
        step: Callable[..., T],
        runs: Iterable[Run],
        *arguments: Any,
        cut: Callable[[Sequence[Run], int], list[Span]] = split,
    ) -> list[T]:
        """Call `step(job, runs, span, *arguments)` for each span that `cut` makes, and then remove the runs."""
        runs = self.compacted(runs)
        with blaming_damage(runs):
            spans = cut(runs, self.ranges_for(runs))
            results = list(self.tasks.map(step, ((self.job, runs, span, *arguments) for span in spans)))
        retire(self.tasks, runs)
        return results
