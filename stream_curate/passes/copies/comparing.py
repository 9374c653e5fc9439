"""Compare the sketches within each group, at a bounded cost for each.

A group's first `LEADERS` members lead it. Each member is a copy of the first leader before it that it is like, unless
that one is a copy itself. So a copy is always like the very record that it names, and no chain can form. The members
of a larger group that are like none of its leaders are split into smaller groups, and compared again in the next round.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_curate.passes.job import Job
from stream_curate.passes.stored import verdict_rows
from stream_curate.rules.copies.likeness import SPLITS, Sketches
from stream_curate.rules.table import CONTAMINATED
from stream_curate.sort.merge import Span, merge
from stream_curate.sort.runs import Rows, Run, Sorter, joined, table
from stream_curate.text.hashing import Places, mixed

LEADERS = 64
FOLLOWS = 1 << 62
"""Added to the rank of a member that cannot lead, so that it sorts after those that can."""


@dataclass(frozen=True)
class Compared:
    verdicts: list[Run]
    left_over: list[Run]  # For the next round.


def group_keys(groups: NDArray[np.uint64], places: NDArray[np.int64]) -> NDArray[np.bytes_]:
    words = np.empty((len(groups), 2), ">u8")
    words[:, 0], words[:, 1] = groups, places
    return words.view("S16").ravel()


def compare(job: Job, members: Sequence[Run], span: Span, code: int, round_: int) -> Compared:
    """The copies get the verdict `code`. For `CONTAMINATED`, only blocklisted records lead, and they copy none."""
    budget = job.budget
    verdicts, left_over = Sorter(job.scratch, budget.run_bytes // 2), Sorter(job.scratch, budget.run_bytes)
    held: list[Rows] = []
    for window, _ in merge(members, span, budget.key_bytes):
        rows = joined([*held, window])
        groups, places = np.ascontiguousarray(rows["key"]).view(">i8").astype(np.int64).reshape(-1, 2).T
        is_first = np.append(True, groups[1:] != groups[:-1])
        starts, numbers = np.flatnonzero(is_first), is_first.cumsum() - 1
        firsts = starts[numbers]
        positions = np.arange(len(rows)) - firsts
        may_lead = np.add.reduceat(places < FOLLOWS, starts, dtype=np.intp)[numbers]
        rivals = np.minimum(np.minimum(positions, may_lead), LEADERS)
        if code == CONTAMINATED:
            rivals[places < FOLLOWS] = 0
        sketches = Sketches(rows["sketch"], when_in_doubt=code == CONTAMINATED)
        originals = _originals(sketches, firsts, rivals, sketches.templates_known_at(numbers, positions < LEADERS))

        is_new = np.arange(len(rows)) >= len(rows) - len(window)
        at = np.flatnonzero(is_new & (originals >= 0))
        causes = {name: rows[name][originals[at]] for name in ("id", "width", "source")}
        verdicts.add(verdict_rows(places[at] % FOLLOWS, code, table(rank=places[originals[at]], **causes)))
        if round_ < len(SPLITS):
            at = np.flatnonzero(is_new & (originals < 0) & (positions >= LEADERS) & (may_lead > LEADERS))
            unsettled = rows.take(at)
            smaller = mixed(mixed(groups[at].view(np.uint64)) + sketches.columns[SPLITS[round_]][at])
            unsettled["key"] = group_keys(smaller, places[at])
            left_over.add(unsettled)
        # The last group may go on. One member more than its leaders tells whether it is too large.
        held = [rows[starts[-1] :][: LEADERS + 1].copy()]
    return Compared(verdicts.finish(), left_over.finish())


def _originals(sketches: Sketches, firsts: Places, rivals: Places, known_at: Places) -> Places:
    """Compare each row with its number of `rivals` from the first of its group. Returns what it copies, or -1."""
    originals = np.full(len(firsts), -1)
    pending, step = np.flatnonzero(rivals > 0), 0
    while len(pending):
        leaders = firsts[pending] + step
        stand = originals[leaders] < 0
        rows, leaders = pending[stand], leaders[stand]
        copies, leaders = sketches.copies_among(rows, leaders, np.minimum(known_at[rows], known_at[leaders]) < rows)
        originals[copies] = leaders
        step += 1
        pending = pending[(rivals[pending] > step) & (originals[pending] < 0)]
    return originals
