"""A build from end to end."""

import os
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from warnings import warn

import msgspec

from stream_curate.errors import CurateWarning, UsageError, system_errors_explained
from stream_curate.model.folder import CARD, REPORT
from stream_curate.model.layouts import layout_for
from stream_curate.model.manifest import CountsDict, Manifest
from stream_curate.passes.blocklists import sort_blocklist
from stream_curate.passes.first_pass import build_index, scan_pieces
from stream_curate.passes.second_pass import bytes_expected, bytes_staged, write_files
from stream_curate.passes.session import pieces_of, prepare, workers_for
from stream_curate.passes.validation import hold_out
from stream_curate.read.blocklists.reader import BlocklistReader
from stream_curate.read.fields import Fields
from stream_curate.read.inputs import find_inputs
from stream_curate.read.intake import Intake, IntakeReview
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import find_lists, total_size
from stream_curate.recipe import Paths, Recipe, StrPath, listed
from stream_curate.recipe_file import make_recipe
from stream_curate.runtime import allocators
from stream_curate.runtime.disk import write_sealed
from stream_curate.runtime.progress import Progress
from stream_curate.runtime.remote import remote_workers
from stream_curate.write.card import render_card
from stream_curate.write.manifest import describe, encode, list_files
from stream_curate.write.publish import open_output
from stream_curate.write.report import render_report


def curate(
    inputs: Paths | None = None,
    output: StrPath = "",
    *,
    recipe: StrPath | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> CountsDict:
    """Do what `stream-curate build` does, and return the counts.

    `inputs` is a path or several: files, folders, or "-" for stdin. `options` are the command's, with underscores:
    `blocklist=["ids.txt"]`, `memory="1GiB"`, `thorough=True`. A `recipe` file can give both. With an `executor`, that
    runs the steps.

    Raises `CurateError` where the command would fail, and issues a `CurateWarning` where it would warn.
    """
    allocators.prefer_system_pool()
    manifest = build(make_recipe(listed(inputs), recipe, options), output, Progress(), executor).manifest
    for warning in manifest.warnings:
        warn(warning, CurateWarning, stacklevel=2)
    counts: CountsDict = msgspec.to_builtins(manifest.counts)
    return counts


@dataclass(frozen=True)
class Built:
    manifest: Manifest
    first_problems: dict[str, str]  # Of each evaluation file. They are for the summary, and are never published.


def build(recipe: Recipe, folder: StrPath, progress: Progress, executor: Executor | None = None) -> Built:
    _check(recipe, folder, executor)
    with system_errors_explained(), ExitStack() as stack:
        # Whatever can be refused is refused before an input is opened: a pipe cannot be read twice.
        folder = Path(os.path.realpath(folder))
        lists, evals = find_lists(recipe.blocklists, progress), find_lists(recipe.evals, progress)
        inputs = find_inputs(recipe, [*lists, *evals], folder, progress)
        sources = [spec.source for spec in inputs]
        output = stack.enter_context(open_output(folder, recipe))
        remote = stack.enter_context(remote_workers(recipe.cluster, executor, recipe.workers, recipe.memory_bytes))
        if remote:
            remote.admit([output.scratch, output.staging], [source.path for source in sources if source.size])
        job, cutter = prepare(recipe, inputs, evals, output.scratch, remote)
        blocklists = [sort_blocklist(job, BlocklistReader(each, cutter.reader, Fields.of(recipe))) for each in lists]
        review = IntakeReview()

        def done_with(piece: Piece, intake: Intake) -> None:
            cutter.retire(piece)
            review.add(piece.spec.source.name, piece.spec.fields, intake)

        # Pass one: check each record by itself, then compare the problems.
        with progress.phase("Reading", lambda: cutter.bytes_read, total_size(sources)):
            pieces = pieces_of(inputs, cutter)
            tasks, all_pieces = stack.enter_context(workers_for(job, pieces, remote, insist=bool(recipe.workers)))
            scanned = scan_pieces(tasks, job, all_pieces, done_with)
            read_warnings, notes = review.finish()
        with progress.phase("Indexing", tasks.counter(), None, unit="steps"):
            corpus = build_index(tasks, job, scanned, inputs, blocklists)
            if recipe.validation:
                corpus = hold_out(tasks, job, corpus)

        # Pass two: merge in id order, apply the verdicts, and write.
        with progress.phase("Writing", lambda: bytes_staged(output.staging), bytes_expected(job, corpus)):
            files, tally = write_files(tasks, job, corpus, output.staging)

        allocators.release()  # What emitting took, before the report's libraries are loaded.
        benchmarks = job.screening.benchmarks
        warnings = [*filter(None, (each.warning() for each in blocklists)), *cutter.warnings, *read_warnings]
        manifest = describe(
            recipe,
            inputs,
            blocklists=[each.counts() for each in blocklists],
            evals=job.screening.evals,
            benchmarks=benchmarks.entries if benchmarks else [],
            columns=corpus.kept_fields,
            tally=tally,
            files=files,
            notes=notes,
            warnings=[*warnings, *(benchmarks.warnings if benchmarks else ())],
        )
        files[REPORT] = write_sealed(
            output.staging / REPORT, render_report(manifest, tally, corpus.notable, files).encode()
        )
        files[CARD] = write_sealed(output.staging / CARD, render_card(manifest).encode())
        manifest.files = list_files(files)
        manifest.warnings += output.commit(files, encode(manifest))
        return Built(manifest, {each.name: each.first_problem for each in job.screening.evals})


def _check(recipe: Recipe, folder: StrPath, executor: Executor | None) -> None:
    if not recipe.inputs or not os.fspath(folder):
        raise UsageError('name at least one input ("-" is stdin), and the output folder.')
    layout_for(recipe.trainer, recipe.prompting)  # It refuses a trainer that has no layout.
    if executor and recipe.cluster:
        raise UsageError("give a cluster or an executor, not both.")
