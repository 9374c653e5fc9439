"""Picking the validation split: the kept rows whose problems have the smallest hashes.

The pick depends on nothing but the problems, so it is the same in every build, and moves little when rows are added.
"""

from dataclasses import replace

from stream_curate.errors import CurateError
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.first_pass import ranges_for
from stream_curate.passes.job import Job
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import Span, merged_from, split
from stream_curate.sort.runs import Run, Sorter, table
from stream_curate.sort.upkeep import blaming_damage, retire
from stream_curate.units import counted


def hold_out(tasks: Tasks, job: Job, corpus: Corpus) -> Corpus:
    with blaming_damage(corpus.runs):
        spans = split(corpus.records, ranges_for(job, corpus.records))
        runs = [run for found in tasks.map(_sort_hashes, ((job, corpus, span) for span in spans)) for run in found]
    runs = compact(tasks, job.scratch, job.budget, runs)
    kept = sum(run.rows for run in runs)
    wanted = job.recipe.validation_rows(kept)
    if 0 < kept <= wanted:
        raise CurateError(
            f"--validation {job.recipe.validation} would leave nothing to train on, with {counted(kept, 'row')} kept. "
            "Ask for fewer."
        )
    for hashes in merged_from(runs, b"", job.budget.key_bytes):
        if wanted <= len(hashes):
            corpus = replace(corpus, held_out_up_to=bytes(hashes["key"][wanted - 1]))
            break
        wanted -= len(hashes)
    retire(tasks, runs)
    return corpus


def _sort_hashes(job: Job, corpus: Corpus, span: Span) -> list[Run]:
    sorter = Sorter(job.scratch, job.budget.run_bytes)
    for window in corpus.windows(span, job.budget):
        sorter.add(table(key=window.rows["problem"][window.split()]))
    return sorter.finish()
