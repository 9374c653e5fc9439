"""Will verl load these files together, and score them?"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from stream_curate.engine.corpus import Corpus
from stream_curate.engine.emit import views
from stream_curate.engine.first_pass import build_index, scan_pieces
from stream_curate.engine.job import Job
from stream_curate.engine.merge import span_from
from stream_curate.engine.records import Text, TextReader
from stream_curate.engine.session import prepare
from stream_curate.engine.tasks import Tasks
from stream_curate.options import Options
from stream_curate.read.advice import suggest_options
from stream_curate.read.fields import Fields
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import find_sources, locate
from stream_curate.review.audit_rows import Inspector
from stream_curate.review.findings import Finding, Findings, review_scratch
from stream_curate.rules import Reason
from stream_curate.units import clipped
from stream_curate.write.observe import View

CHECKS = (
    "unreadable",
    "columns",
    "types",
    "data_source",
    "mixed_scorers",
    "prompt",
    "labels",
    "duplicates",
    "conflicts",
    "leaks",
)

_BY_REASON = {
    Reason.INVALID_ANSWER: ("labels", "the label is empty"),
    Reason.DUPLICATE: ("duplicates", "an earlier row has the same problem and label"),
    Reason.CONFLICTING_ANSWER: ("conflicts", "copies of the problem have different labels"),
}


@dataclass(frozen=True)
class Audit:
    rows: int
    findings: list[Finding]
    mend: str  # One command mends all that can be mended.


def audit(
    files: Sequence[str], evals: Sequence[str], memory: int | str = Options.memory, scratch: str | None = None
) -> Audit:
    options = Options(
        problem_field="prompt",
        answer_field="reward_model.ground_truth",
        number_records=True,
        optional_solution=True,
        coerce_answers=True,
        eval=evals,
        memory=memory,
        workers=1,
    )
    fields, findings = Fields.of(options), Findings()
    eval_sources = [locate(path) for path in options.evals]
    sources = find_sources(files, eval_sources)
    inspector = Inspector(findings, fields)
    with review_scratch(scratch) as work:
        job, cutter = prepare(options, fields, sources, eval_sources, work)
        job = replace(job, budget=replace(job.budget, run_bytes=min(job.budget.run_bytes, 2**25)))
        cutter.fields = None  # Rows that cannot be used are findings here, and no reason to stop.

        def inspected() -> Iterator[Piece]:
            for number, source in enumerate(sources):
                yield from inspector.inspect(source.name, cutter.cut(source, number))

        corpus = build_index(Tasks(), job, scan_pieces(Tasks(), job, inspected()), sources)
        _apply_rules(job, corpus, findings)
    inspector.finish()
    return Audit(inspector.rows, findings.listed(CHECKS), _mend(files, evals, inspector))


def _apply_rules(job: Job, corpus: Corpus, findings: Findings) -> None:
    for view in views(job, corpus, span_from(corpus.records), TextReader(corpus.records)):
        rows = view.window.rows
        for reason, (check, detail) in _BY_REASON.items():
            found = np.flatnonzero(rows["reason"] == reason)
            for at in found[:1].tolist():
                findings.add(check, detail, _example(view, at), len(found))
        # Nothing is being removed here, so a leak counts even where it is also a duplicate.
        for at in np.flatnonzero(view.window.own_reasons == Reason.CONTAMINATED).tolist():
            match = msgspec.json.decode(view.text(at, Text.NOTE))
            findings.add(
                "leaks", f"the problem is in {match['file']}", f"its row {match['row']} is {_example(view, at)}"
            )


def _example(view: View, at: int) -> str:
    (origin,) = view.origins([at])
    return f"{origin['source']} row {origin['line']}: {clipped(view.excerpt(at, Text.PROBLEM), 120)}"


def _mend(files: Sequence[str], evals: Sequence[str], inspector: Inspector) -> str:
    lenient = Options(number_records=True, optional_solution=True, coerce_answers=inspector.needs_coercion)
    reading, _ = suggest_options(inspector.sample, Fields.of(lenient))
    screening = [word for path in evals for word in ("--eval", path)]
    return shlex.join(["stream-curate", "build", *files, *reading, *screening, "--repair-answers", "-o", "mended"])
