"""Deciding where shards begin, so that they can be written side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from stream_curate.passes.corpus import Corpus, Window
from stream_curate.passes.first_pass import ranges_for
from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text
from stream_curate.runtime.disk import Sealed
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.merge import Cursors, Span, span_from, split
from stream_curate.sort.texts import Readings
from stream_curate.write.tally import Tally


@dataclass(frozen=True)
class Shard:
    span: Span
    first_index: int
    is_validation: bool = False


@dataclass(frozen=True)
class Emitted:
    files: dict[str, Sealed]  # The shard's data files by suffix, and its part of each list by name.
    tally: Tally
    readings: Readings


def plan_shards(tasks: Tasks, job: Job, corpus: Corpus, size: int) -> list[Shard]:
    """A shard starts with the row whose text passes a multiple of `size`."""
    whole = span_from(corpus.records)
    starts = [(whole.starts, 0)]
    prompt_sizes = job.recipe.prompting.prompt_sizes
    if sum(prompt_sizes(run.text_size) + run.rows * prompt_sizes(0) for run in corpus.records) > size:  # At most.
        spans = split(corpus.records, ranges_for(job, corpus.records))
        totals = list(tasks.map(_weigh, ((job, corpus, span) for span in spans)))
        rows_before, bytes_before = (accumulate(column, initial=0) for column in zip(*totals, strict=True))
        jobs = ((job, corpus, *place, size) for place in zip(spans, rows_before, bytes_before, strict=False))
        starts += [start for found in tasks.map(_find_starts, jobs) for start in found if start[1]]
    stops = [*(cursors for cursors, _ in starts[1:]), whole.stops]
    return [Shard(Span(cursors, stop), index) for (cursors, index), stop in zip(starts, stops, strict=True)]


def _weighed(job: Job, corpus: Corpus, span: Span) -> Iterator[tuple[Window, NDArray[np.int64]]]:
    """Each row's bytes of prompt, answer and solution, or 0 if it is not for training."""
    for window in corpus.windows(span, job.budget):
        texts = window.rows["sizes"]
        sizes = job.recipe.prompting.prompt_sizes(texts[:, Text.PROBLEM].astype(np.int64))
        yield window, np.where(window.split(), sizes + texts[:, Text.ANSWER] + texts[:, Text.SOLUTION], 0)


def _weigh(job: Job, corpus: Corpus, span: Span) -> tuple[int, int]:
    rows = size = 0
    for _, sizes in _weighed(job, corpus, span):
        rows, size = rows + int(np.count_nonzero(sizes)), size + int(sizes.sum())
    return rows, size


def _find_starts(job: Job, corpus: Corpus, span: Span, index: int, before: int, size: int) -> list[tuple[Cursors, int]]:
    starts: list[tuple[Cursors, int]] = []
    cursors = np.array(span.starts)
    for window, sizes in _weighed(job, corpus, span):
        ends, done = before + sizes.cumsum(), 0
        for at in [*np.flatnonzero((ends - 1) // size != (ends - sizes - 1) // size).tolist(), len(sizes)]:
            cursors += np.bincount(window.origins[done:at], minlength=len(cursors))
            index, done = index + int(np.count_nonzero(sizes[done:at])), at
            if at < len(sizes):
                starts.append((tuple(cursors.tolist()), index))
        before = int(ends[-1])
    return starts
