"""What every task of one run is told."""

from dataclasses import dataclass
from pathlib import Path

from stream_curate.model.presets import Preset
from stream_curate.passes.screening import Screening
from stream_curate.read.fields import Fields
from stream_curate.runtime.budget import Budget


@dataclass(frozen=True)
class Job:
    scratch: Path
    budget: Budget
    fields: Fields
    style: Preset
    screening: Screening
