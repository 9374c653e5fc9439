"""Pass two: merge one shard's records in id order, and feed the sinks side by side."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model import arrays
from stream_curate.model.folder import NEAR_MATCHES, REJECTS, WARNINGS
from stream_curate.model.layouts import layout_for
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.kept import kept_rows
from stream_curate.passes.observe import observe
from stream_curate.passes.shards import Emitted, Shard
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View, views
from stream_curate.rules.table import KEPT, RULES
from stream_curate.runtime.disk import Sink, fresh_path
from stream_curate.runtime.tasks import Background
from stream_curate.sort.texts import TextReader
from stream_curate.units import MIB, Buffer
from stream_curate.write.jsonl import Part, json_lines
from stream_curate.write.parquet import ParquetSink
from stream_curate.write.rejects import Rejects, rejects_as_json
from stream_curate.write.rows import as_json
from stream_curate.write.tally import Tally

_NAMES_ITS_CAUSE = np.array([bool(rule.cause) for rule in RULES])


def emit(job: Job, corpus: Corpus, shard: Shard, staging: Path) -> Emitted:
    """The training shards count and list every record between them. The validation split adds only its own rows."""
    tally, reader, index = Tally(pyarrow=pa.__version__), TextReader(corpus.records), shard.first_index
    layout = layout_for(job.recipe.trainer, job.recipe.prompting, corpus.kept_fields)
    names = [".parquet", ".jsonl", REJECTS, WARNINGS, *([NEAR_MATCHES] if job.recipe.eval else [])]
    with ExitStack() as stack:
        sinks = {name: stack.enter_context(Sink(fresh_path(staging, "part"))) for name in names}
        parquet = stack.enter_context(ParquetSink(sinks[".parquet"], layout))
        with Background(job.budget.queue_bytes) as to_parquet, Background(job.budget.queue_bytes // 3) as to_disk:
            for view in views(job, corpus, shard.span, reader):
                codes = view.window.rows["code"]
                if not shard.is_validation:
                    observe(tally, view)
                    if len(at := np.flatnonzero(codes != KEPT)):
                        mostly = 2 * len(at) > len(codes)
                        _write(to_disk, sinks[REJECTS], rejects_as_json(_rejects(view, at)), share=mostly)
                at = np.flatnonzero(view.window.split(shard.is_validation))
                kept = kept_rows(view, at, index, shard.is_validation, tally, sinks) if len(at) else None
                del view  # Here and below: let go of one batch before the next is made.
                if kept:
                    to_parquet.run(parquet.write, kept, size=kept.nbytes)
                    _write(to_disk, sinks[".jsonl"], as_json(kept, layout))
                    index += len(kept)
                del kept
        parquet.finish()
        return Emitted({name: sink.seal() for name, sink in sinks.items()}, tally, reader.readings)


def _write(thread: Background, sink: Sink, parts: Sequence[Part], share: bool = False) -> None:
    """With `share`, the thread makes some of the text too: that pays where no parquet keeps the other core busy."""

    def make_and_write(make: Callable[[], Buffer]) -> None:
        sink.write(make())

    for make in json_lines(parts):
        if share and thread.is_slack:
            thread.run(make_and_write, make, size=MIB)
        else:
            thread.run(sink.write, data := make(), size=len(data))


def _rejects(view: View, at: NDArray[np.intp]) -> Rejects:
    rows, causes = view.window.rows.take(at), view.window.causes.take(at)
    sources, source_at = np.unique(rows["source"], return_inverse=True)
    has_id = rows["key"] != b""
    has_cause = _NAMES_ITS_CAUSE[rows["code"]] & (rows["code"] != view.window.own_codes[at])
    return Rejects(
        rows["code"],
        *view.evidence(at),
        sources=list(map(view.corpus.name_of, sources.tolist())),
        source_at=source_at,
        lines=rows["line"],
        ids=arrays.spread(view.ids(at[has_id]), has_id),
        cause_ids=arrays.spread(arrays.id_texts(causes["id"][has_cause], causes["width"][has_cause]), has_cause),
        problems=view.column(at, Text.PROBLEM),
        answers=view.column(at, Text.ANSWER),
        solutions=view.column(at, Text.SOLUTION),
        kept_fields=view.kept_fields(at),
    )
