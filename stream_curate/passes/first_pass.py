"""Pass one from end to end: scan, rank, resolve, and then the search for reworded copies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from stream_curate.model.manifest import ColumnType
from stream_curate.passes.blocklists import Blocklist
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.rank import Ranked, rank
from stream_curate.passes.resolve import resolve
from stream_curate.passes.scanned import Scanned
from stream_curate.passes.steps import Steps
from stream_curate.passes.stored import needs_rough_keys, record_type
from stream_curate.read.inputs import InputSpec
from stream_curate.read.intake import Intake
from stream_curate.read.pieces import Piece
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.merge import split
from stream_curate.sort.runs import Run, RunWriter, table
from stream_curate.sort.upkeep import blaming_damage, retire
from stream_curate.write.tally import most_notable

_ROWS_WORTH_A_TASK = 20_000


def scan_pieces(tasks: Tasks, job: Job, pieces: Iterable[Piece], done_with: Callable[[Piece, Intake], None]) -> Scanned:
    whole = Scanned()
    source = lines = 0
    for piece, scanned in tasks.map(_scan, ((job, piece) for piece in pieces)):
        source, lines = piece.spec.number, lines if piece.spec.number == source else 0
        for run in scanned.runs:
            # All runs share one object for their type, since a copy of it is larger than the rest of a run.
            row_type = record_type(run.row_type["key"].itemsize, len(job.kept_names), needs_rough_keys(job.recipe))
            whole.runs.append(replace(run, line_base=lines, row_type=row_type))
        lines += scanned.lines
        whole.kinds |= scanned.kinds
        done_with(piece, scanned.intake)
    return whole


def _scan(job: Job, piece: Piece) -> tuple[Piece, Scanned]:
    from stream_curate.passes.scan import scan  # Here, so that the coordinator need not load pyarrow.

    return piece, scan(job, piece)


def ranges_for(job: Job, runs: Sequence[Run]) -> int:
    """One for each worker, whatever the size of the corpus: every task streams."""
    return min(job.budget.workers, sum(run.rows for run in runs) // _ROWS_WORTH_A_TASK + 1)


def build_index(
    tasks: Tasks,
    job: Job,
    scanned: Scanned,
    inputs: Sequence[InputSpec],
    blocklists: Sequence[Blocklist] = (),
) -> Corpus:
    steps = Steps(tasks, job, partial(ranges_for, job))
    if needs_rough_keys(job.recipe):
        from stream_curate.passes.copies import search

    records = steps.compacted(scanned.runs)
    for blocklist in blocklists:
        blocklist.check_kinds(records)
    shared_digits = search.shared_digits(steps, records) if job.recipe.near_duplicates else []
    ranked = _ranked(steps, records, blocklists, shared_digits)
    resolved = steps.consume(resolve, (run for part in ranked for run in part.entries))
    verdicts = steps.compacted(
        [*(run for part in ranked for run in part.verdicts), *(run for part in resolved for run in part.verdicts)]
    )
    notable = most_notable([group for part in resolved for group in part.notable])
    corpus = Corpus(records, verdicts, _names(job, inputs), notable, _kept_fields(job, scanned))

    # A near-duplicate names a kept row, so every other verdict must be known first.
    if guards := [run for part in ranked for run in part.guards]:
        corpus = search.with_blocked_copies(steps, corpus, guards)
    if job.recipe.near_duplicates:
        corpus = search.with_near_duplicates(steps, corpus, [run for part in ranked for run in part.sightings])
    return corpus


def _ranked(
    steps: Steps, records: list[Run], blocklists: Sequence[Blocklist], shared_digits: list[Run]
) -> list[Ranked]:
    lists = [steps.compacted(blocklist.runs) for blocklist in blocklists]
    consulted = [*shared_digits, *(run for runs in lists for run in runs)]
    with blaming_damage([*records, *consulted]):
        spans = split(records, steps.ranges_for(records))
        ranked = list(steps.tasks.map(rank, ((steps.job, records, span, lists, shared_digits) for span in spans)))
    retire(steps.tasks, consulted)
    for at, blocklist in enumerate(blocklists):
        blocklist.named, blocklist.blocked = map(sum, zip(*(part.matches[at] for part in ranked), [0, 0], strict=True))
    return ranked


def _names(job: Job, inputs: Sequence[InputSpec]) -> Run:
    names, labels = [spec.source.name.encode() for spec in inputs], [spec.label.encode() for spec in inputs]
    named = table(key=np.array(names), label=np.array(labels))
    with RunWriter(job.scratch, named.dtype) as writer:
        writer.add(named)
    return writer.run()


def _kept_fields(job: Job, scanned: Scanned) -> dict[str, ColumnType]:
    source: dict[str, ColumnType] = {"source": "string"} if job.recipe.keep_source else {}
    return {name: scanned.column_type(name) for name in job.kept_names} | source
