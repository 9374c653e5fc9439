"""A prompt has one instruction: a plain problem that came with its own gives it up for the template's.

This happens after problems are compared, so two that differ only in an instruction are not duplicates.
"""

from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import as_numpy, sizes_of
from stream_curate.model.presets import PLACEHOLDER, Preset
from stream_curate.rules.labels.scorers import Scorer, asks_for
from stream_curate.sort.texts import slices_within
from stream_curate.text.extras import changed, texts_at
from stream_curate.text.wrappers import split_wrapper

_CUES = ("\\boxed{", "Answer:")
_BYTES_AT_A_TIME = 2**18  # These stay in the processor's cache between the comparisons.


def without_own_instructions(problems: pa.StringArray, prompting: Preset) -> tuple[pa.StringArray, int]:
    """The problems to put in the template, and how many of them lost an instruction."""
    around = prompting.template.split(PLACEHOLDER)
    before, after = around[0].strip(), around[-1].strip()
    if not (before or after):
        return problems, 0
    asks = any(asks_for(scorer, prompting.template) for scorer in Scorer)
    cues, own = [*(_CUES if asks else ())], max(before, after, key=len)
    if not any(cue in own for cue in cues):
        cues.append(own)
    holding = _holding(problems, cues)
    parts: list[pa.StringArray] = []
    done = count = 0
    # Every row may have an instruction, and as Python's strings they take several times their room.
    for some in slices_within(sizes_of(problems)[holding], _BYTES_AT_A_TIME):
        texts = texts_at(problems, holding[some])
        changes = {at - done: bare for at, text in texts if (bare := _bare(text, before, after, asks)) != text}
        if changes:
            parts.append(changed(problems[done : done + max(changes) + 1], changes))
            done, count = done + len(parts[-1]), count + len(changes)
    return pa.concat_arrays([*parts, problems[done:]]) if parts else problems, count


def _bare(problem: str, before: str, after: str, asks: bool) -> str:
    if problem.startswith(before) and problem.endswith(after):
        problem = problem[len(before) : len(problem) - len(after)].strip() or problem
    if asks:  # Then a request for a form of answer in other words would repeat the template's, or contradict it.
        parts = split_wrapper(problem)
        if any(asks_for(scorer, parts.before) or asks_for(scorer, parts.after) for scorer in Scorer):
            return parts.problem.strip()
    return problem


def _holding(problems: pa.StringArray, cues: list[str]) -> NDArray[np.intp]:
    """The rows that hold a cue. This runs on every kept row, and is many times faster than Arrow's search."""
    texts, rows = as_numpy(problems), set()
    for start, cue in product(range(texts.offsets[0], len(texts.data), _BYTES_AT_A_TIME), map(str.encode, cues)):
        # Few places have both the first and the last byte of a cue, and only there are the others compared.
        lasts = texts.data[start + len(cue) - 1 :][:_BYTES_AT_A_TIME]
        found = start + np.flatnonzero((texts.data[start:][: len(lasts)] == cue[0]) & (lasts == cue[-1]))
        for place in range(len(cue) - 2, 0, -1):
            if not len(found := found[texts.data[found + place] == cue[place]]):
                break
        else:
            # The rows lie end to end, so a match counts only if it stops before its row does.
            ends = texts.offsets.searchsorted(found, "right")
            rows.update((ends[found + len(cue) <= texts.offsets[ends]] - 1).tolist())
    return np.array(sorted(rows), np.intp)
