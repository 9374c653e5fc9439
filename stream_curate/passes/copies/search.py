"""The order of the steps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from stream_curate.passes.copies.candidates import find_shared, hash_ranges, sight_digits
from stream_curate.passes.copies.comparing import compare
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.steps import Steps
from stream_curate.rules.table import CONTAMINATED, NEAR_DUPLICATE
from stream_curate.sort.merge import Span, split
from stream_curate.sort.runs import Run
from stream_curate.sort.upkeep import blaming_damage, retire


def shared_digits(steps: Steps, records: Sequence[Run]) -> list[Run]:
    """The digits that several problems have. Only those problems can be respellings of each other."""
    parts = steps.ranges_for(records)
    with blaming_damage(records):
        seen = steps.tasks.map(sight_digits, ((steps.job, records[part::parts]) for part in range(parts)))
        return _shared(steps, [run for runs in seen for run in runs])


def with_blocked_copies(steps: Steps, corpus: Corpus, guards: list[Run]) -> Corpus:
    return _with_copies(steps, corpus, steps.compacted(guards), CONTAMINATED)


def with_near_duplicates(steps: Steps, corpus: Corpus, seen: list[Run]) -> Corpus:
    return _with_copies(steps, corpus, _shared(steps, seen), NEAR_DUPLICATE)


def _shared(steps: Steps, seen: list[Run]) -> list[Run]:
    return steps.consume(find_shared, seen, cut=hash_ranges)


def _with_copies(steps: Steps, corpus: Corpus, keys: list[Run], code: int) -> Corpus:
    """`keys` tells which records to sketch."""
    members: list[Run] = []
    if any(run.rows for run in keys):
        with blaming_damage([*corpus.runs, *keys]):
            spans = split(corpus.records, steps.ranges_for(corpus.records))
            for runs in steps.tasks.map(_sketch, ((steps.job, corpus, span, keys, code) for span in spans)):
                members += runs
    retire(steps.tasks, keys)

    verdicts = list(corpus.verdicts)
    for round_ in count():
        if not members:
            break
        compared = steps.consume(compare, members, code, round_, cut=hash_ranges)
        verdicts += (run for part in compared for run in part.verdicts)
        members = [run for part in compared for run in part.left_over]
    return replace(corpus, verdicts=steps.compacted(verdicts))


def _sketch(job: Job, corpus: Corpus, span: Span, keys: Sequence[Run], code: int) -> list[Run]:
    from stream_curate.passes.copies import sketching  # Here, so that the coordinator need not load pyarrow.

    return (sketching.sketch_guarded if code == CONTAMINATED else sketching.sketch_kept)(job, corpus, span, keys)
