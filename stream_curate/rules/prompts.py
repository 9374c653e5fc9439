"""A prompt has one instruction: a plain problem that came with its own gives it up for the template's.

This happens after problems are compared, so two that differ only in an instruction are not duplicates.
"""

from itertools import product

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_numpy, replaced, strings_of
from stream_curate.model.presets import PLACEHOLDER, Preset
from stream_curate.rules.labels.scorers import Scorer, asks_for
from stream_curate.text.wrappers import split_wrapper

_CUES = ("\\boxed{", "Answer:")
_BYTES_AT_A_TIME = 2**18  # These stay in the processor's cache between the comparisons.


def without_own_instructions(problems: pa.StringArray, prompting: Preset) -> tuple[pa.StringArray, int]:
    """The problems to put in the template, and how many of them lost an instruction."""
    parts = prompting.template.split(PLACEHOLDER)
    before, after = parts[0].strip(), parts[-1].strip()
    if not (before or after):
        return problems, 0
    asks = any(asks_for(scorer, prompting.template) for scorer in Scorer)
    cues, own = [*(_CUES if asks else ())], max(before, after, key=len)
    if not any(cue in own for cue in cues):
        cues.append(own)
    changed = {}
    for at in _holding(problems, cues):
        problem = problems[at].as_py()
        if (bare := _bare(problem, before, after, asks)) != problem:
            changed[at] = bare.encode()
    if not changed:
        return problems, 0
    return replaced(problems, np.array(list(changed)), strings_of(list(changed.values()))), len(changed)


def _bare(problem: str, before: str, after: str, asks: bool) -> str:
    if problem.startswith(before) and problem.endswith(after):
        problem = problem[len(before) : len(problem) - len(after)].strip() or problem
    if asks:  # Then a request for a form of answer in other words would repeat the template's, or contradict it.
        parts = split_wrapper(problem)
        if any(asks_for(scorer, parts.before) or asks_for(scorer, parts.after) for scorer in Scorer):
            return parts.problem.strip()
    return problem


def _holding(problems: pa.StringArray, cues: list[str]) -> list[int]:
    """The rows that hold a cue. This runs on every kept row, and is many times faster than Arrow's search."""
    texts, rows = as_numpy(problems), set()
    for start, cue in product(range(texts.offsets[0], len(texts.data), _BYTES_AT_A_TIME), map(str.encode, cues)):
        lasts = texts.data[start + len(cue) - 1 :][:_BYTES_AT_A_TIME]
        found = start + np.flatnonzero((texts.data[start:][: len(lasts)] == cue[0]) & (lasts == cue[-1]))
        for place in range(len(cue) - 2, 0, -1):
            if not len(found := found[texts.data[found + place] == cue[place]]):
                break
        else:
            ends = texts.offsets.searchsorted(found, "right")
            rows.update((ends[found + len(cue) <= texts.offsets[ends]] - 1).tolist())
    return sorted(rows)
