"""Pass one from end to end: scan, rank, resolve."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stream_curate.model.ids import is_text
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.rank import rank
from stream_curate.passes.resolve import most_notable, resolve
from stream_curate.read.blocklists.reader import BlocklistReader
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import Source
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import split
from stream_curate.sort.runs import Run, RunWriter, Sorter, table
from stream_curate.sort.texts import record_layout

_ROWS_WORTH_A_TASK = 20_000


@dataclass
class Blocklist:
    name: str
    runs: list[Run]
    ids: int
    stray: str | None  # A text id of its, until a record turns out to have a text id too.
    blocked: int = 0  # Records, once they are ranked.


def sort_blocklist(job: Job, reader: BlocklistReader) -> Blocklist:
    sorter = Sorter(job.scratch, min(job.budget.run_bytes, 2**24))
    for keys in reader:
        sorter.add(table(key=keys))
    return Blocklist(reader.name, sorter.finish(), reader.entries, reader.text_id)


def scan_pieces(tasks: Tasks, job: Job, pieces: Iterable[Piece], retire: Callable[[Piece], None]) -> list[Run]:
    runs: list[Run] = []
    source = lines = 0
    for piece, its_lines, its_runs in tasks.map(_scan, ((job, piece) for piece in pieces)):
        source, lines = piece.source, lines if piece.source == source else 0
        for run in its_runs:  # With one layout object for all, since each is larger than the rest of a run.
            runs.append(replace(run, line_base=lines, layout=record_layout(run.layout["key"].itemsize)))
        lines += its_lines
        retire(piece)
    return runs


def _scan(job: Job, piece: Piece) -> tuple[Piece, int, list[Run]]:
    from stream_curate.passes.scan import scan  # Here, so that the coordinator need not load pyarrow.

    return piece, *scan(job, piece)


def ranges_for(job: Job, runs: Sequence[Run]) -> int:
    """One for each worker, whatever the size of the corpus: every task streams."""
    return min(job.budget.workers, sum(run.rows for run in runs) // _ROWS_WORTH_A_TASK + 1)


def build_index(
    tasks: Tasks,
    job: Job,
    records: list[Run],
    sources: Sequence[Source],
    blocklists: Sequence[Blocklist] = (),
    block_copies: bool = True,
) -> Corpus:
    def compacted(runs: Iterable[Run]) -> list[Run]:
        return compact(tasks, job.scratch, job.budget, list(runs))

    records = compacted(records)
    lists = [compacted(blocklist.runs) for blocklist in blocklists]
    listed = [run for runs in lists for run in runs]
    with tasks.suspecting([*records, *listed]):
        spans = split(records, ranges_for(job, records))
        ranked = list(tasks.map(rank, ((job, records, span, lists, block_copies) for span in spans)))
    tasks.retire(listed)
    for at, blocklist in enumerate(blocklists):
        blocklist.blocked = sum(part.blocked[at] for part in ranked)
        if any(is_text(run.key_at(run.rows - 1)) for run in records):
            blocklist.stray = None

    entries = compacted(run for part in ranked for run in part.entries)
    with tasks.suspecting(entries):
        resolved = list(tasks.map(resolve, ((job, entries, span) for span in split(entries, ranges_for(job, entries)))))
    tasks.retire(entries)
    verdicts = compacted(
        [*(run for part in ranked for run in part.verdicts), *(run for part in resolved for run in part.verdicts)]
    )

    names = table(key=np.array([source.name.encode() for source in sources]))
    with RunWriter(job.scratch, names.dtype) as writer:
        writer.add(names)
    return Corpus(records, verdicts, writer.run(), most_notable([group for part in resolved for group in part.notable]))
