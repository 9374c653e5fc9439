"""A prompt has one instruction: a plain problem that came with its own gives it up for the template's.

This happens after problems are compared, so two that differ only in an instruction are not duplicates.
"""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import as_numpy, matching, replaced, strings_of, take
from stream_curate.model.presets import PLACEHOLDER, Preset
from stream_curate.model.vectors import sparse_positions
from stream_curate.rules.labels.scorers import Scorer, asks_for
from stream_curate.text.wrappers import split_wrapper

_CUES = ("\\boxed{", "Answer:")
_WORD = 4  # Bytes.
_WORDS_AT_A_TIME = 2**16  # These stay in the processor's cache between the comparisons.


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
    for at in _holding(problems, cues).tolist():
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


def _holding(problems: pa.StringArray, cues: list[str]) -> NDArray[np.intp]:
    """The rows that hold a cue. This runs on every kept row, so a quick test spares most of them the search."""
    texts, rows = as_numpy(problems), np.arange(len(problems))
    # Wherever a cue of seven bytes lies, it covers one aligned word, and words compare four times as fast as bytes.
    pieces = [cue.encode()[start : start + _WORD] for cue in cues for start in range(_WORD)]
    if min(map(len, pieces)) == _WORD:
        wanted = np.frombuffer(b"".join(pieces), np.uint32)[:, np.newaxis]
        words = texts.data[: len(texts.data) // _WORD * _WORD].view(np.uint32)
        hits = [
            start + sparse_positions((words[start : start + _WORDS_AT_A_TIME] == wanted).any(axis=0))
            for start in range(0, len(words) + 1, _WORDS_AT_A_TIME)
        ]
        rows = np.flatnonzero(np.diff((np.concatenate(hits) * _WORD).searchsorted(texts.offsets)))
    return rows[matching(take(problems, rows), "|".join(map(re.escape, cues)))] if len(rows) else rows
