"""Pass two from end to end: plan the shards, emit each, and join their lists."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stream_curate.disk import Sealed, Sink, fresh_path
from stream_curate.engine.corpus import Corpus
from stream_curate.engine.job import Job
from stream_curate.engine.records import Readings, check_readings, combined
from stream_curate.engine.shards import Shard, plan_shards
from stream_curate.engine.tasks import Tasks
from stream_curate.errors import DamagedScratchError
from stream_curate.options import Options
from stream_curate.units import MIB
from stream_curate.write.layout import shard_stem
from stream_curate.write.tally import Tally


def write_files(
    tasks: Tasks, job: Job, corpus: Corpus, staging: Path, options: Options
) -> tuple[dict[str, Sealed], Tally]:
    """Returns the staged files by their final names."""
    files: dict[str, Sealed] = {}
    lists: dict[str, list[Sealed]] = {}
    tally, readings = Tally(), [(0, 0)] * len(corpus.records)
    with tasks.suspecting(corpus.runs):
        shards = plan_shards(tasks, job, corpus, options.shard_bytes)
        job = replace(job, budget=job.budget.for_one_task()) if len(shards) == 1 else job
        jobs = ((job, corpus, shard, staging, options.repair_answers) for shard in shards)
        for number, (parts, shard_tally, shard_readings) in enumerate(tasks.map(_emit, jobs)):
            tally.absorb(shard_tally)
            readings = combined(readings, shard_readings)
            for name, part in parts.items():
                if name.startswith("."):
                    files[shard_stem(options.name, number, len(shards)) + name] = part
                else:
                    lists.setdefault(name, []).append(part)
    check_readings(corpus.records, readings)
    tasks.retire(corpus.runs)
    return files | dict(
        zip(lists, tasks.map(_join, ((parts, staging) for parts in lists.values())), strict=True)
    ), tally


def _emit(
    job: Job, corpus: Corpus, shard: Shard, staging: Path, repair: bool
) -> tuple[dict[str, Sealed], Tally, Readings]:
    from stream_curate.engine.emit import emit  # Here, so that only the processes that emit load pyarrow.

    return emit(job, corpus, shard, staging, repair)


def _join(parts: Sequence[Sealed], staging: Path) -> Sealed:
    filled = [part for part in parts if part.size] or parts[:1]
    if len(filled) == 1:
        return filled[0]
    with Sink(fresh_path(staging, "part")) as sink:
        for part in filled:
            digest = hashlib.sha256()
            with open(part.path, "rb") as file:
                while data := file.read(MIB):
                    digest.update(data)
                    sink.write(data)
            if digest.hexdigest() != part.sha256:
                raise DamagedScratchError(part.path)
        return sink.seal()


def bytes_expected(job: Job, corpus: Corpus) -> int:
    """A guess for the progress bar: the text once as JSON, and once compressed to under half."""
    frame = len(job.style.template) + len(job.style.data_source) + 190
    return sum(run.text_size * 3 // 2 + run.rows * frame for run in corpus.records)


def bytes_staged(staging: Path) -> int:
    with os.scandir(staging) as entries:
        return sum(entry.stat().st_size for entry in entries)
