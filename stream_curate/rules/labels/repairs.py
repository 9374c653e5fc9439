"""Labels rewritten so that a correct response scores. A repair depends on its own row alone."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import replaced, strings_of
from stream_curate.rules.labels.doubts import Doubt, doubtful_labels
from stream_curate.rules.labels.scorers import Scorer


def repaired_answers(answers: pa.StringArray, scorer: Scorer | None, problems: pa.StringArray) -> pa.StringArray:
    """Apply to trimmed answers every repair that `doubtful_labels` offers. With none, return `answers` itself."""
    return with_repairs(answers, doubtful_labels(answers, scorer, problems))


def with_repairs(answers: pa.StringArray, doubts: Iterable[Doubt]) -> pa.StringArray:
    repairs = {doubt.position: doubt.repaired.encode() for doubt in doubts if doubt.repaired}
    return replaced(answers, np.array(list(repairs)), strings_of(list(repairs.values()))) if repairs else answers
