"""What every task of one run is told."""

from dataclasses import dataclass
from pathlib import Path

from stream_curate.passes.screening import Screening
from stream_curate.recipe import Recipe
from stream_curate.runtime.budget import Budget


@dataclass(frozen=True)
class Job:
    scratch: Path
    budget: Budget
    screening: Screening
    kept_names: tuple[str, ...] = ()  # Of the fields that `--keep-field` carries, over all the inputs.

    @property
    def recipe(self) -> Recipe:
        return self.screening.setting.recipe
