"""Pass two from end to end: plan the shards, emit each, and join their lists."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stream_curate.errors import DamagedScratchError
from stream_curate.model.folder import REWARD, VALIDATION, shard_stem
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.shards import Emitted, Shard, plan_shards
from stream_curate.runtime.disk import Sealed, Sink, fresh_path, write_sealed
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.merge import span_from
from stream_curate.sort.texts import check_readings, combined
from stream_curate.sort.upkeep import blaming_damage, retire
from stream_curate.units import MIB
from stream_curate.write.reward import reward_source
from stream_curate.write.tally import Tally

_JSON_AROUND_A_ROW = 190  # Bytes of keys and punctuation, about.


def write_files(tasks: Tasks, job: Job, corpus: Corpus, staging: Path) -> tuple[dict[str, Sealed], Tally]:
    """Returns the staged files by their final names."""
    files: dict[str, Sealed] = {}
    lists: dict[str, list[Sealed]] = {}
    tally, readings = Tally(), [(0, 0)] * len(corpus.records)
    with blaming_damage(corpus.runs):
        shards = plan_shards(tasks, job, corpus, job.recipe.shard_bytes)
        stems = [shard_stem(job.recipe.name, number, len(shards)) for number in range(len(shards))]
        if corpus.held_out_up_to is not None:
            shards.append(Shard(span_from(corpus.records), 0, is_validation=True))
            stems.append(f"{VALIDATION}/{job.recipe.name}")
        for shard, stem, emitted in zip(shards, stems, _emit_all(tasks, job, corpus, shards, staging), strict=True):
            tally.absorb(emitted.tally)
            if shard.is_validation:
                check_readings(corpus.records, emitted.readings)
            else:
                readings = combined(readings, emitted.readings)
            for name, part in emitted.files.items():
                if name.startswith("."):
                    files[stem + name] = part
                else:
                    lists.setdefault(name, []).append(part)
    check_readings(corpus.records, readings)
    retire(tasks, corpus.runs)
    joined = tasks.map(_join, ((parts, staging) for parts in lists.values()))
    return files | dict(zip(lists, joined, strict=True)) | _for_the_trainer(job, corpus, staging), tally


def _for_the_trainer(job: Job, corpus: Corpus, staging: Path) -> dict[str, Sealed]:
    """The benchmarks, and a reward function where the trainer needs one."""
    benchmarks = job.screening.benchmarks
    files = benchmarks.write(staging, corpus.kept_fields) if benchmarks else {}
    if source := reward_source(job.recipe, benchmarks.other_answers() if benchmarks else {}):
        files[REWARD] = write_sealed(staging / REWARD, source.encode())
    return files


def _emit_all(tasks: Tasks, job: Job, corpus: Corpus, shards: Sequence[Shard], staging: Path) -> Iterator[Emitted]:
    """A last shard that would run by itself anyway waits for the others, and then has their memory and cores.

    So does the validation split, which is too small to keep a worker busy for as long as a shard does.
    """
    budget, training = job.budget, sum(not shard.is_validation for shard in shards)
    together = training - (training % budget.workers == 1) if budget.pooled else len(shards)
    yield from tasks.map(_emit, [(job, corpus, shard, staging) for shard in shards[:together]])
    for number, shard in enumerate(shards[together:], together):
        alone = replace(job, budget=budget.for_one_task(after_others=number > 0))
        yield from tasks.map(_emit, [(alone, corpus, shard, staging)])


def _emit(job: Job, corpus: Corpus, shard: Shard, staging: Path) -> Emitted:
    from stream_curate.passes.emit import emit  # Here, so that only the processes that emit load pyarrow.

    return emit(job, corpus, shard, staging)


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
    frame = len(job.recipe.prompting.template) + len(job.recipe.prompting.data_source) + _JSON_AROUND_A_ROW
    return sum(run.text_size * 3 // 2 + run.rows * frame for run in corpus.records)


def bytes_staged(staging: Path) -> int:
    with os.scandir(staging) as entries:
        return sum(entry.stat().st_size for entry in entries)
