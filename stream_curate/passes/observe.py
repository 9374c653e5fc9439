"""Looking at the records as they go by: counting them, and taking samples for the report."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import id_text
from stream_curate.model.reasons import cause_of
from stream_curate.passes.corpus import Window
from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View
from stream_curate.rules.table import CONFLICTING_ANSWER, CONTAMINATED, DUPLICATE, KEPT, MALFORMED, NEAR_DUPLICATE
from stream_curate.sort.runs import starts_group
from stream_curate.write.tally import MOST_OVERLAPPING_INPUTS, RIVAL_ANSWERS, SAMPLE_LENGTH, Sample, Tally

_CONTEXT = 200  # Characters that a sample shows before the first difference between two long texts.


def counted(tally: Tally, job: Job, windows: Iterable[Window]) -> Iterator[Window]:
    """The same windows, each added to the tally as it goes by."""
    for window in windows:
        rows = window.rows
        tally.records.update(_pairs(rows["source"], rows["code"]))
        if len(kept := np.flatnonzero(rows["code"] == KEPT)):
            keys = rows["key"][kept]
            tally.see_keys(bytes(keys[0]), bytes(keys[-1]), len(keys) - int(np.count_nonzero(starts_group(keys))))
            sizes = job.recipe.prompting.prompt_sizes(rows["sizes"][kept, Text.PROBLEM].astype(np.int64))
            tally.prompt_sizes.update(dict(enumerate(np.bincount(np.frexp(sizes - 1)[1]).tolist())))
        yield window


def observe_rejects(tally: Tally, view: View) -> None:
    _observe_evidence(tally, view)
    _observe_copies(tally, view)
    _observe_notable(tally, view)


def _pairs(firsts: NDArray[np.uint32], seconds: NDArray[np.uint32]) -> dict[tuple[int, int], int]:
    """How often each pair of numbers occurs."""
    pairs, counts = np.unique(firsts.astype(np.int64) << 32 | seconds, return_counts=True)
    return {divmod(pair, 2**32): count for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)}


def _record(view: View, at: int) -> Sample:
    texts = {"problem": view.excerpt(at, Text.PROBLEM), "answer": view.excerpt(at, Text.ANSWER)}
    return {**view.origin(at), **texts}


def _observe_evidence(tally: Tally, view: View) -> None:
    codes = view.window.rows["code"]
    evidence, places = view.evidence
    for at, place in zip(np.flatnonzero(places).tolist(), places[places > 0].tolist(), strict=True):
        found = evidence[place]
        if found.kind:
            tally.kinds[found.kind] += 1
            if tally.room_for(f"unfit:{found.kind}"):
                tally.keep_sample(f"unfit:{found.kind}", _record(view, at))
        elif found.match and codes[at] == CONTAMINATED:
            tally.leaks[found.match.file] += 1
            if tally.room_for("leak"):
                tally.keep_sample("leak", _from_the_difference(view.with_match(at)))
        elif found.detail and codes[at] == MALFORMED:
            tally.causes[cause_of(found.detail)] += 1


def _from_the_difference(leak: Sample) -> Sample:
    """A sample is cut short, so skip a long start that the two texts share."""
    ours, theirs = leak["problem"], leak["match"]["text"]
    shared = next(
        (at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]),
        min(len(ours), len(theirs)),
    )
    if shared > SAMPLE_LENGTH // 2 and max(len(ours), len(theirs)) > SAMPLE_LENGTH:
        leak["problem"], leak["match"]["text"] = ("…" + text[shared - _CONTEXT :] for text in (ours, theirs))
    return leak


def _observe_copies(tally: Tally, view: View) -> None:
    rows, causes = view.window.rows, view.window.causes
    is_near = rows["code"] == NEAR_DUPLICATE
    if view.corpus.names.rows <= MOST_OVERLAPPING_INPUTS:
        copies = np.flatnonzero(is_near | (rows["code"] == DUPLICATE))
        tally.overlap.update(_pairs(rows["source"][copies], causes["source"][copies]))
    for at in np.flatnonzero(is_near)[: tally.room_for("near_duplicate")].tolist():
        kept_id = id_text(bytes(causes["id"][at]), int(causes["width"][at])).decode()
        tally.keep_sample("near_duplicate", {**_record(view, at), "kept_id": kept_id})


def _observe_notable(tally: Tally, view: View) -> None:
    """Of the most repeated problems, keep the text and the first copy with each answer."""
    rows = view.window.rows
    copies = np.flatnonzero((rows["code"] == DUPLICATE) | (rows["code"] == CONFLICTING_ANSWER))
    smallest = view.window.causes["rank"][copies]
    for group in view.corpus.notable:
        seen = len(tally.groups[group.problem]["answers"]) if group.problem in tally.groups else 0
        if seen < (RIVAL_ANSWERS if group.conflicting else 1):
            members = copies[smallest == int.from_bytes(group.problem)]
            firsts = np.sort(np.unique(rows["answer"][members], return_index=True)[1]) if len(members) else members
            for at in members[firsts[: 2 * RIVAL_ANSWERS]].tolist():
                copy = _record(view, at)
                tally.see_copy(group.problem, copy.pop("problem"), int(rows["answer"][at]), copy)
