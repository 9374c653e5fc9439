"""Setting up for a pass over some inputs: the budget, the screening, the reader and the workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from stream_curate.passes.job import Job
from stream_curate.passes.screening import Screening
from stream_curate.read.cutter import Cutter
from stream_curate.read.fields import kept_names
from stream_curate.read.formats.base import Cutting
from stream_curate.read.formats.table import footprint_of
from stream_curate.read.inputs import InputSpec
from stream_curate.read.pieces import Piece
from stream_curate.read.reader import Reader
from stream_curate.read.sources import Source, total_size
from stream_curate.recipe import Recipe
from stream_curate.runtime import allocators, budget
from stream_curate.runtime.pool import LocalPool
from stream_curate.runtime.remote import Remote
from stream_curate.runtime.tasks import Tasks
from stream_curate.units import KIB, MIB

_WORTH_WORKERS = 32 * MIB  # Below this, starting them takes longer than they save.
_COST_OF_A_PIECE = 32 * KIB  # However small it is, it takes as long as this much input.
_WHOLE_FILES_FOR_A_WORKER = 3


def prepare(
    recipe: Recipe, inputs: Sequence[InputSpec], evals: Sequence[Source], scratch: Path, remote: Remote | None = None
) -> tuple[Job, Cutter]:
    reader = Reader(scratch, budget.for_reading(recipe))
    sources = [spec.source for spec in inputs]
    screening = Screening.prepare(evals, reader, recipe)
    files = [footprint_of(spec.source, spec.fields.paths, recipe) for spec in inputs]
    planned = budget.plan(recipe, screening.memory, remote.workers if remote else None, total_size(sources), files)
    # Workers unpack files themselves, where that will not leave one of them at work long after the others.
    largest = sum(source.size or 0 for source in sources) // planned.workers // _WHOLE_FILES_FOR_A_WORKER
    room_for_windows = planned.workers == 1 or bool(remote)
    cutting = Cutting(scratch, planned.piece_bytes, largest_whole=largest, room_for_windows=room_for_windows)
    return Job(scratch, planned, screening, kept_names(recipe)), Cutter(reader, cutting)


def pieces_of(inputs: Sequence[InputSpec], cutter: Cutter) -> Iterator[Piece]:
    return chain.from_iterable(map(cutter.cut, inputs))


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
        size += piece.part.size + _COST_OF_A_PIECE
        enough = size > _WORTH_WORKERS
    if enough:
        with LocalPool(workers) as pool:
            yield Tasks(pool, workers), chain(ahead, pieces)
    else:
        yield Tasks(), chain(ahead, pieces)
