"""Pass one from end to end: scan, rank, resolve."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from stream_curate.model.manifest import ColumnType
from stream_curate.passes.blocklists import Blocklist
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.rank import rank
from stream_curate.passes.resolve import resolve
from stream_curate.passes.scanned import Scanned
from stream_curate.passes.stored import record_type
from stream_curate.read.inputs import InputSpec
from stream_curate.read.intake import Intake
from stream_curate.read.pieces import Piece
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.compact import compact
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
            row_type = record_type(run.row_type["key"].itemsize, len(job.kept_names))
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
    def compacted(runs: Iterable[Run]) -> list[Run]:
        return compact(tasks, job.scratch, job.budget, list(runs))

    records = compacted(scanned.runs)
    for blocklist in blocklists:
        blocklist.check_kinds(records)
    lists = [compacted(blocklist.runs) for blocklist in blocklists]
    listed = [run for runs in lists for run in runs]
    with blaming_damage([*records, *listed]):
        spans = split(records, ranges_for(job, records))
        ranked = list(tasks.map(rank, ((job, records, span, lists) for span in spans)))
    retire(tasks, listed)
    for at, blocklist in enumerate(blocklists):
        blocklist.blocked = sum(part.blocked[at] for part in ranked)

    entries = compacted(run for part in ranked for run in part.entries)
    with blaming_damage(entries):
        resolved = list(tasks.map(resolve, ((job, entries, span) for span in split(entries, ranges_for(job, entries)))))
    retire(tasks, entries)
    verdicts = compacted(
        [*(run for part in ranked for run in part.verdicts), *(run for part in resolved for run in part.verdicts)]
    )

    names, labels = [spec.source.name.encode() for spec in inputs], [spec.label.encode() for spec in inputs]
    named = table(key=np.array(names), label=np.array(labels))
    with RunWriter(job.scratch, named.dtype) as writer:
        writer.add(named)
    kept_fields: dict[str, ColumnType] = {"source": "string"} if job.recipe.keep_source else {}
    kept_fields = {name: scanned.column_type(name) for name in job.kept_names} | kept_fields
    notable = most_notable([group for part in resolved for group in part.notable])
    return Corpus(records, verdicts, writer.run(), notable, kept_fields)
