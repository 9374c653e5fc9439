"""Pass two: merge one shard's records in id order, and feed the sinks side by side."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from stream_curate.model import arrays
from stream_curate.model.folder import NEAR_MATCHES, REJECTS, WARNINGS
from stream_curate.model.layouts import layout_for
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.kept import KeptRecords
from stream_curate.passes.observe import counted, observe_rejects
from stream_curate.passes.shards import Emitted, Shard
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View, gather
from stream_curate.rules.table import RULES
from stream_curate.runtime import allocators
from stream_curate.runtime.batches import Batches
from stream_curate.runtime.budget import Budget
from stream_curate.runtime.disk import Sink, fresh_path
from stream_curate.runtime.tasks import Background
from stream_curate.sort.texts import TextReader
from stream_curate.units import MIB, Buffer
from stream_curate.write.groups import Groups
from stream_curate.write.jsonl import Part, json_lines
from stream_curate.write.parquet import ParquetSink
from stream_curate.write.rejects import Rejects, rejects_as_json
from stream_curate.write.rows import Kept, as_json
from stream_curate.write.tally import Tally

_NAMES_ITS_CAUSE = np.array([bool(rule.cause) for rule in RULES])


def emit(job: Job, corpus: Corpus, shard: Shard, staging: Path) -> Emitted:
    """The training shards count and list every record between them. The validation split adds only its own rows."""
    budget, tally, reader = job.budget, Tally(pyarrow=pa.__version__), TextReader(corpus.records)
    layout = layout_for(job.recipe.trainer, job.recipe.prompting, corpus.kept_fields)
    names = [".parquet", ".jsonl", REJECTS, WARNINGS, *([NEAR_MATCHES] if job.recipe.eval else [])]
    windows = corpus.windows(shard.span, budget)
    windows = windows if shard.is_validation else counted(tally, job, windows)
    if budget.tight:
        allocators.avoid_holes()
    with ExitStack() as stack:
        sinks = {name: stack.enter_context(Sink(fresh_path(staging, "part"))) for name in names}
        parquet = stack.enter_context(ParquetSink(sinks[".parquet"], layout))
        records = KeptRecords(job.recipe, corpus, shard.first_index, shard.is_validation, tally, sinks)
        to_parquet = Background(budget.queue_bytes, threaded=budget.threads > 1)
        to_json = Background(budget.queue_bytes // 3, threaded=budget.threads > 2)

        def start_writing(rows: Kept) -> None:
            to_parquet.run(parquet.write, rows, size=rows.nbytes)
            _write(to_json, sinks[".jsonl"], as_json(rows, layout), budget)

        def write_group(group: Kept) -> None:
            allocators.release_if_above(budget.release_above)
            records.finish(group, start_writing)
            to_parquet.catch_up()

        def write_rejects(view: View) -> None:
            allocators.release_if_above(budget.release_above)
            observe_rejects(tally, view)
            _write(to_json, sinks[REJECTS], rejects_as_json(_rejects(view)), budget)

        groups, batches = Groups(layout, write_group), Batches(budget.text_bytes // 2, write_rejects)
        with to_parquet, to_json:
            for part in gather(job, corpus, windows, reader):
                kept = part.view(part.window.split(shard.is_validation))
                rejected = None if shard.is_validation else part.rejected()
                del part  # Here and below: let go of one copy before the next is made.
                if rejected:
                    batches.add(rejected)
                if kept:
                    groups.add(records.as_stored(kept))
                del kept, rejected
            batches.flush()
            groups.flush()
        parquet.finish()
        return Emitted({name: sink.seal() for name, sink in sinks.items()}, tally, reader.readings)


def _write(thread: Background, sink: Sink, parts: Sequence[Part], budget: Budget) -> None:
    """The thread makes as much of the text as it has time for, which keeps both cores busy whatever the mix of rows."""

    def make_and_write(make: Callable[[], Buffer]) -> None:
        sink.write(make())

    size = min(MIB, budget.text_bytes // 2)
    for make in json_lines(parts, size):
        if thread.is_slack:
            thread.run(make_and_write, make, size=size)
        else:
            thread.run(sink.write, data := make(), size=len(data))
        thread.catch_up()


def _rejects(view: View) -> Rejects:
    rows, causes = view.window.rows, view.window.causes
    sources, source_at = np.unique(rows["source"], return_inverse=True)
    has_id = rows["key"] != b""
    has_cause = _NAMES_ITS_CAUSE[rows["code"]] & (rows["code"] != view.window.own_codes)
    return Rejects(
        rows["code"],
        *view.evidence,
        sources=list(map(view.corpus.name_of, sources.tolist())),
        source_at=source_at,
        lines=rows["line"],
        ids=arrays.spread(arrays.id_texts(rows["key"][has_id], rows["width"][has_id]), has_id),
        cause_ids=arrays.spread(arrays.id_texts(causes["id"][has_cause], causes["width"][has_cause]), has_cause),
        problems=view.texts[Text.PROBLEM],
        answers=view.texts[Text.ANSWER],
        solutions=view.texts[Text.SOLUTION],
        kept_fields=view.kept_fields(),
    )
