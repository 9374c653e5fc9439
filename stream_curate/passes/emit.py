"""Pass two: merge one shard's records in id order, and feed the sinks side by side."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model import arrays
from stream_curate.model.reasons import Reason
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.observe import View, observe
from stream_curate.passes.shards import Shard
from stream_curate.rules.labels.doubts import decayed_escapes, doubtful_labels
from stream_curate.rules.labels.scorers import scorer_for
from stream_curate.runtime import allocators
from stream_curate.runtime.disk import Sealed, Sink, fresh_path
from stream_curate.runtime.tasks import Lane
from stream_curate.sort.gather import text_column
from stream_curate.sort.merge import Span
from stream_curate.sort.texts import Readings, Text, TextReader, slices_within, text_sizes
from stream_curate.units import MIB, Buffer
from stream_curate.write.folder import NEAR_MATCHES, REJECTS, WARNINGS
from stream_curate.write.jsonl import Part, json_lines
from stream_curate.write.parquet import ParquetSink
from stream_curate.write.rejects import rejects_as_json
from stream_curate.write.rows import Kept, as_json
from stream_curate.write.tally import Tally

_ROW_OVERHEAD = 100  # Offsets and the like, which count where rows are tiny.


def views(job: Job, corpus: Corpus, span: Span, reader: TextReader) -> Iterator[View]:
    allocators.release()
    numbers = count(1)
    for window in corpus.windows(span, job.budget):
        sizes = text_sizes(window.rows) + _ROW_OVERHEAD
        for part in slices_within(sizes, job.budget.text_bytes):
            due = next(numbers) % job.budget.release_every == 0
            if sizes[part].max() > MIB:
                allocators.release()
            elif due:
                allocators.release_if_above(job.budget.release_above)
            yield View(corpus, window[part], reader.read(window.rows[part], window.origins[part]))


def emit(
    job: Job, corpus: Corpus, shard: Shard, staging: Path, repair: bool
) -> tuple[dict[str, Sealed], Tally, Readings]:
    """The files are the shard's data files by suffix, and its part of each list by name."""
    tally, reader, index = Tally(pyarrow=pa.__version__), TextReader(corpus.records), shard.first_index
    names = [".parquet", ".jsonl", REJECTS, WARNINGS, *([NEAR_MATCHES] if job.screening.eval_problems else [])]
    with ExitStack() as stack:
        sinks = {name: stack.enter_context(Sink(fresh_path(staging, "part"))) for name in names}
        parquet = stack.enter_context(ParquetSink(sinks[".parquet"], job.style))
        with Lane(job.budget.lane_bytes) as to_parquet, Lane(job.budget.lane_bytes // 3) as to_disk:
            for view in views(job, corpus, shard.span, reader):
                observe(tally, view, job.style)
                reasons = view.window.rows["reason"]
                if len(at := np.flatnonzero(reasons != Reason.KEPT)):
                    parts = rejects_as_json(view.window, view.texts, at, corpus.name_of)
                    _write(to_disk, sinks[REJECTS], parts, share=2 * len(at) > len(reasons))
                    del parts
                at = np.flatnonzero(reasons == Reason.KEPT)
                kept = _warn(job, view, at, _kept(view, at, index), repair, tally, sinks) if len(at) else None
                del view  # Here and below: let go of one batch before the next is made.
                if kept:
                    to_parquet.run(parquet.write, kept, size=kept.nbytes)
                    _write(to_disk, sinks[".jsonl"], as_json(kept, job.style))
                    index += len(kept)
                del kept
        parquet.finish()
        return {name: sink.seal() for name, sink in sinks.items()}, tally, reader.readings


def _write(lane: Lane, sink: Sink, parts: Sequence[Part], share: bool = False) -> None:
    """With `share`, the lane makes some of the text too: that pays where no parquet keeps the other core busy."""

    def make_and_write(make: Callable[[], Buffer]) -> None:
        sink.write(make())

    for make in json_lines(parts):
        if share and lane.is_slack:
            lane.run(make_and_write, make, size=MIB)
        else:
            lane.run(sink.write, data := make(), size=len(data))


def _kept(view: View, at: NDArray[np.intp], index: int) -> Kept:
    rows, texts = view.window.rows, view.texts
    return Kept(
        problems=text_column(texts, at, Text.PROBLEM),
        answers=text_column(texts, at, Text.ANSWER),
        indexes=arrays.integers(np.arange(index, index + len(at))),
        solutions=text_column(texts, at, Text.SOLUTION),
        ids=arrays.id_texts(rows["key"][at], rows["width"][at]),
    )


def _warn(
    job: Job, view: View, at: NDArray[np.intp], kept: Kept, repair: bool, tally: Tally, sinks: dict[str, Sink]
) -> Kept:
    """List the kept rows that are doubtful or close to an evaluation problem. Returns the rows, repaired if asked."""
    first_index = kept.indexes[0].as_py()
    for position in np.flatnonzero(view.window.rows["sizes"][at, Text.NOTE]).tolist():
        tally.doubts["near_match"] += 1
        line = {"index": first_index + position, **view.with_match(at[position])}
        sinks[NEAR_MATCHES].write(msgspec.json.encode(line) + b"\n")

    doubts = doubtful_labels(kept.answers, scorer_for(job.style.data_source), kept.problems)
    doubts = sorted(doubts + decayed_escapes(kept.problems), key=lambda doubt: doubt.position)
    places = at[[doubt.position for doubt in doubts]]
    lines, repairs = [], {}
    for doubt, place, origin in zip(doubts, places.tolist(), view.origins(places), strict=True):
        line = {"kind": doubt.kind, "detail": doubt.detail, "index": first_index + doubt.position, **origin}
        line["answer"] = view.text(place, Text.ANSWER)
        tally.doubts[doubt.kind] += 1
        if doubt.repaired is not None:
            tally.doubts["repaired" if repair else "repairable"] += 1
            if repair:
                line["repaired"], repairs[doubt.position] = doubt.repaired, doubt.repaired.encode()
        tally.keep_sample(doubt.kind, line)
        lines.append(line)
    sinks[WARNINGS].write(msgspec.json.Encoder().encode_lines(lines))
    if not repairs:
        return kept
    answers = arrays.replaced(kept.answers, np.array(list(repairs)), arrays.strings_of(list(repairs.values())))
    return replace(kept, answers=answers)
