"""Looking at the rows as they go by: counting, sampling, and listing the kept rows that deserve a second look."""

from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import id_text
from stream_curate.model.presets import Preset
from stream_curate.model.reasons import Reason, cause_of
from stream_curate.passes.corpus import Corpus, Window
from stream_curate.sort.texts import Text, Texts
from stream_curate.write.tally import RIVAL_ANSWERS, SAMPLE_LENGTH, Sample, Tally


@dataclass(frozen=True)
class View:
    """Single rows of a window, for the few that are handled one by one."""

    corpus: Corpus
    window: Window
    texts: Texts

    def text(self, at: int, text: Text, most: int | None = None) -> str:
        place, offsets = self.texts.first.item(at) + text, self.texts.offsets
        return str(self.texts.data.data[offsets[place] : offsets[place + 1]][:most], "utf-8", "ignore")

    def excerpt(self, at: int, text: Text) -> str:
        """Longer than a sample shows, so that cutting it there marks it as cut."""
        return self.text(at, text, 8 * SAMPLE_LENGTH)

    def origins(self, positions: NDArray[np.intp] | list[int]) -> list[Sample]:
        rows = self.window.rows.take(positions)
        columns = (rows[name].tolist() for name in ("key", "width", "source", "line"))
        return [
            {"id": id_text(key, width).decode(), "source": self.corpus.name_of(source), "line": line}
            for key, width, source, line in zip(*columns, strict=True)
        ]

    def with_match(self, at: int) -> Sample:
        texts = {"problem": self.text(at, Text.PROBLEM), "answer": self.text(at, Text.ANSWER)}
        return {**self.origins([at])[0], **texts, "match": msgspec.json.decode(self.text(at, Text.NOTE))}


def observe(tally: Tally, view: View, style: Preset) -> None:
    rows = view.window.rows
    reasons = rows["reason"]
    pairs, counts = np.unique(rows["source"].astype(np.int64) * len(Reason) + reasons, return_counts=True)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        tally.records[divmod(pair, len(Reason))] += count

    tally.causes.update(
        cause_of(view.text(at, Text.NOTE)) for at in np.flatnonzero(reasons == Reason.MALFORMED).tolist()
    )
    for at in np.flatnonzero((reasons == Reason.CONTAMINATED) & (view.window.own_reasons == reasons)).tolist():
        leak = view.with_match(at)
        tally.leaks[leak["match"]["file"]] += 1
        if tally.room_for("leak"):
            tally.keep_sample("leak", _from_the_difference(leak))
    _observe_copies(tally, view)

    kept = np.flatnonzero(reasons == Reason.KEPT)
    if len(kept):
        keys = rows["key"][kept]
        tally.see_keys(bytes(keys[0]), bytes(keys[-1]), int(np.count_nonzero(keys[1:] == keys[:-1])))
        sizes = style.prompt_sizes(rows["sizes"][kept, Text.PROBLEM].astype(np.int64))
        tally.prompt_sizes.update(dict(enumerate(np.bincount(np.frexp(sizes - 1)[1]).tolist())))
    for at in kept[: tally.room_for("row")].tolist():
        row = {"prompt": style.prompt(view.excerpt(at, Text.PROBLEM)), "answer": view.excerpt(at, Text.ANSWER)}
        tally.keep_sample("row", {**view.origins([at])[0], **row})


def _from_the_difference(leak: Sample) -> Sample:
    """A sample is cut short, so skip a long start that the two texts share."""
    ours, theirs = leak["problem"], leak["match"]["text"]
    shared = next(
        (at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]),
        min(len(ours), len(theirs)),
    )
    if shared > SAMPLE_LENGTH // 2 and max(len(ours), len(theirs)) > SAMPLE_LENGTH:
        leak["problem"], leak["match"]["text"] = ("…" + text[shared - 200 :] for text in (ours, theirs))
    return leak


def _observe_copies(tally: Tally, view: View) -> None:
    rows = view.window.rows
    copies = np.flatnonzero((rows["reason"] == Reason.DUPLICATE) | (rows["reason"] == Reason.CONFLICTING_ANSWER))
    hashes = rows["problem"][copies]
    prefixes = hashes.view(np.uint64)[::2]
    for group in view.corpus.notable:
        seen = len(tally.groups[group.problem]["answers"]) if group.problem in tally.groups else 0
        if seen < (RIVAL_ANSWERS if group.conflicting else 1):
            members = copies[prefixes == np.frombuffer(group.problem.ljust(16, b"\0"), np.uint64)[0]]
            firsts = np.sort(np.unique(rows["answer"][members], return_index=True)[1]) if len(members) else members
            for at in members[firsts[: 2 * RIVAL_ANSWERS]].tolist():
                copy = {**view.origins([at])[0], "answer": view.excerpt(at, Text.ANSWER)}
                tally.see_copy(group.problem, view.excerpt(at, Text.PROBLEM), int(rows["answer"][at]), copy)
