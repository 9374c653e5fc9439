"""Duplicates, conflicts and leaks: the build's own rules, stretched to rows that a build would not take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from stream_curate.passes.corpus import Corpus
from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View, gather
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.fields import answer_text, user_message
from stream_curate.read.pieces import Piece
from stream_curate.review.audit.faults import Faults
from stream_curate.review.audit.rows import LABEL, PROMPT
from stream_curate.rules.table import CONFLICTING_ANSWER, CONTAMINATED, DUPLICATE, KEPT, NEAR_DUPLICATE, votes
from stream_curate.sort.merge import span_from
from stream_curate.sort.texts import TextReader
from stream_curate.text.wrappers import strip_wrapper
from stream_curate.units import clipped

_UNCHECKED = ("unchecked", "rows without a readable prompt and label were not checked for copies or leaks")
_BY_REASON = {
    **{code: _UNCHECKED for code in range(KEPT) if not votes(code)},
    DUPLICATE: ("duplicates", "an earlier row has the same problem and label"),
    CONFLICTING_ANSWER: ("conflicts", "copies of the problem have different labels"),
    NEAR_DUPLICATE: ("near_duplicates", "an earlier row has the same problem and label in other words"),
}


class LenientPiece(Piece):
    """Gives the scan a text for any chat and any label, and nothing else that it could object to."""

    def batches(self, paths: Sequence[FieldPath], in_columns: bool = False) -> Iterator[Batch]:
        for batch in super().batches((PROMPT, LABEL)):
            yield replace(batch, column=partial(_column, batch.column, len(batch)), strings=None)


def _column(column: Callable[[FieldPath], list[Any]], rows: int, path: FieldPath) -> list[Any]:
    if path == PROMPT:
        return list(map(_problem_of, column(path)))
    return list(map(_label_of, column(path))) if path == LABEL else [None] * rows


def _problem_of(chat: Any) -> Any:
    """A chat of several turns is the text of them all."""
    if type(chat) is not list or user_message(chat) is not None:
        return chat
    turns = (turn for turn in chat if type(turn) is dict and turn.get("role") != "system")
    texts = (user_message([{**turn, "role": "user"}]) for turn in turns)
    return "\n\n".join(strip_wrapper(text) for text in texts if text)


def _label_of(label: Any) -> Any:
    return label if label is None or type(answer_text(label)) is str else repr(label)


def apply_rules(job: Job, corpus: Corpus, faults: Faults) -> None:
    windows = corpus.windows(span_from(corpus.records), job.budget)
    for view in filter(None, (part.rejected() for part in gather(job, corpus, windows, TextReader(corpus.records)))):
        rows = view.window.rows
        for reason, (check, detail) in _BY_REASON.items():
            found = np.flatnonzero(rows["code"] == reason)
            for at in found[:1].tolist():
                faults.add(check, detail, _example(view, at), len(found))
        evidence, places = view.evidence
        for place, found_in in enumerate(evidence):
            if found_in.kind:
                found = np.flatnonzero(places == place)
                faults.add("unfit", f"{found_in.detail} ({found_in.kind})", _example(view, found[0]), len(found))
        # Nothing is being removed here, so a leak counts even where it is also a duplicate.
        for at in np.flatnonzero(view.window.own_codes == CONTAMINATED).tolist():
            match = view.with_match(at)["match"]
            faults.add("leaks", f"the problem is in {match['file']}", f"its row {match['row']} is {_example(view, at)}")


def _example(view: View, at: int) -> str:
    origin = view.origin(at)
    return f"{origin['source']} row {origin['line']}: {clipped(view.excerpt(at, Text.PROBLEM), 120)}"
