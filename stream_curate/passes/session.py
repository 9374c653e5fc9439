"""Setting up for a pass over some inputs: the budget, the screening, the reader and the workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from stream_curate.passes.job import Job
from stream_curate.passes.screening import Screening
from stream_curate.read.cutter import Cutter, Handover
from stream_curate.read.fields import Fields, kept_names
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import Source, total_size
from stream_curate.recipe import Recipe
from stream_curate.runtime import allocators, budget
from stream_curate.runtime.pool import LocalPool
from stream_curate.runtime.remote import Remote
from stream_curate.runtime.tasks import Tasks
from stream_curate.units import MIB

_WORTH_WORKERS = 32 * MIB  # Below this, starting them takes longer than they save.


def prepare(
    recipe: Recipe,
    fields: Fields,
    sources: Sequence[Source],
    evals: Sequence[Source],
    scratch: Path,
    remote: Remote | None = None,
) -> tuple[Job, Cutter]:
    window = budget.decompression_window(recipe)
    screening = Screening.prepare(evals, Cutter(scratch, MIB, window, fields.limit), fields, recipe)
    planned = budget.plan(recipe, screening.memory, remote.workers if remote else None, total_size(sources))
    cutter = Cutter(scratch, planned.piece_bytes, window, fields.limit, recipe.encoding, fields)
    return Job(scratch, planned, fields, screening, kept_names(recipe)), cutter


def pieces_of(sources: Sequence[Source], cutter: Cutter, workers: int, remote: Remote | None) -> Iterator[Piece]:
    """Workers unpack files themselves, where that will not leave one of them at work long after the others."""
    share = sum(source.size or 0 for source in sources) // workers
    handover = Handover(largest=share // 3, windowed=workers == 1 or bool(remote))
    for number, source in enumerate(sources):
        yield from cutter.cut(source, number, handover)


@contextmanager
def workers_for(
    job: Job, pieces: Iterator[Piece], remote: Remote | None, insist: bool
) -> Iterator[tuple[Tasks, Iterator[Piece]]]:
    """Looks ahead at the first pieces, to see whether there is work enough for workers, and hands them all back."""
    allocators.release()  # What reading the lists took.
    workers = job.budget.workers
    if remote:
        yield Tasks(remote, workers), pieces
        return
    ahead, size = [], 0
    enough = workers > 1 and (insist or bool(job.recipe.tokenizer))
    while workers > 1 and not enough and (piece := next(pieces, None)):
        ahead.append(piece)
        size += piece.size + 2**15
        enough = size > _WORTH_WORKERS
    if enough:
        with LocalPool(workers) as pool:
            yield Tasks(pool, workers), chain(ahead, pieces)
    else:
        yield Tasks(), chain(ahead, pieces)
