"""Which rows of a batch are unfit. Cheap cues sift the whole batch, and Python reads only the rows that they hit."""

from collections.abc import Collection
from functools import cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import matching, take
from stream_curate.rules.fitness import figures, giveaways, guesses, options, parts, proofs
from stream_curate.rules.fitness.cues import Cues
from stream_curate.rules.fitness.kinds import KINDS
from stream_curate.rules.fitness.row import Check, Row
from stream_curate.rules.labels.doubts import UNREWARDABLE_LABEL, doubtful_labels
from stream_curate.rules.labels.scorers import Scorer

_LABEL_CHECKS = (guesses.LETTER_LABEL, guesses.YES_NO_LABEL)
_PROBLEM_CHECKS = (
    options.LETTERED,
    options.UNLETTERED,
    options.ONE_A_LINE,
    options.MISSING,
    guesses.YES_NO_QUESTION,
    proofs.ONLY_PROOF,
    figures.MISSING,
    parts.NUMBERED,
    parts.REPEATED,
    parts.FURTHER,
    parts.BLANKS,
    parts.PAIRED,
    giveaways.ANSWER_GIVEN,
)
_CHECKS = sorted(_LABEL_CHECKS + _PROBLEM_CHECKS, key=lambda check: list(KINDS).index(check.kind))
_GROUPS = [group for check in _PROBLEM_CHECKS for group in check.cues]
_LABEL_BIT, _LINE_BIT = 1 << len(_GROUPS), 2 << len(_GROUPS)


def unfit_kinds(
    problems: pa.StringArray, answers: pa.StringArray, scorer: Scorer | None, exempt: Collection[str] = ()
) -> dict[int, str]:
    """Return, by ascending position, the first kind of each unfit row that is not exempt."""
    if not len(problems):
        return {}
    found = _cues().found_in(problems)
    found[matching(answers, guesses.LABEL_CUE)] |= _LABEL_BIT
    found[options.with_label_on_a_line(problems, answers)] |= _LINE_BIT
    checks = [check for check in _CHECKS if check.kind not in exempt]
    hits = [found & needed == needed for needed in map(_bits_needed, checks)]
    cued = np.flatnonzero(np.any(hits, axis=0))
    rows = list(map(Row, take(problems, cued).to_pylist(), take(answers, cued).to_pylist()))

    kinds: dict[int, str] = {}
    positions = cued.tolist()
    for check, hit in zip(checks, hits, strict=True):
        for place in np.flatnonzero(hit[cued]).tolist():
            if positions[place] not in kinds and check.applies(rows[place]):
                kinds[positions[place]] = check.kind
    if UNREWARDABLE_LABEL not in exempt:
        for doubt in doubtful_labels(answers, scorer, problems):
            if doubt.repaired is None and not doubt.may_match:
                kinds.setdefault(doubt.position, UNREWARDABLE_LABEL)
    return dict(sorted(kinds.items()))


@cache
def _cues() -> Cues:
    return Cues([group.split("|") for group in _GROUPS])


def _bits_needed(check: Check) -> int:
    return sum(1 << _GROUPS.index(group) for group in check.cues) or (
        _LABEL_BIT if check in _LABEL_CHECKS else _LINE_BIT
    )
