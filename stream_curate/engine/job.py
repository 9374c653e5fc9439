"""What every task of one run is told."""

from dataclasses import dataclass
from pathlib import Path

from stream_curate.engine.budget import Budget
from stream_curate.presets import Preset
from stream_curate.read.fields import Fields
from stream_curate.screen.screening import Screening


@dataclass(frozen=True)
class Job:
    scratch: Path
    budget: Budget
    fields: Fields
    style: Preset
    screening: Screening
