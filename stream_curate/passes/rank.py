"""Pass one, second step: walk the records in id order, apply the blocklists, and collect the index's entries.

A record's rank is its place in that order. From here on ranks stand for ids, which can be long and can repeat.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.ids import Keys
from stream_curate.model.reasons import Reason
from stream_curate.passes import screening
from stream_curate.passes.job import Job
from stream_curate.sort.merge import Follower, Span, merge, merged_from
from stream_curate.sort.runs import Rows, Run, Sorter, table


@dataclass(frozen=True)
class Ranked:
    entries: list[Run]  # By the hash of the problem.
    verdicts: list[Run]  # By rank.
    blocked: list[int]  # The records that each blocklist names.


def rank_keys(ranks: NDArray[np.int64]) -> Keys:
    return ranks.astype(">u8").view("S8")


def verdict_rows(ranks: NDArray[np.int64], reasons: NDArray[np.uint8], ids: Keys, widths: NDArray[np.int16]) -> Rows:
    """The ids are those of the records that caused the verdicts."""
    return table(key=rank_keys(ranks), id=ids, width=widths, reason=reasons)


def rank(
    job: Job, records: Sequence[Run], span: Span, blocklists: Sequence[Sequence[Run]], block_copies: bool
) -> Ranked:
    screening.unload()
    budget = job.budget
    entries, verdicts = Sorter(job.scratch, budget.run_bytes), Sorter(job.scratch, budget.run_bytes // 4)
    followers: list[Follower] = []
    matches = [0] * len(blocklists)
    next_rank = span.rank
    for rows, _ in merge(records, span, budget.key_bytes):
        keys, reasons = np.ascontiguousarray(rows["key"]), rows["reason"]
        ranks = np.arange(next_rank, next_rank + len(rows))
        next_rank += len(rows)
        followers = followers or [
            Follower(merged_from(runs, bytes(keys[0]), budget.key_bytes // len(blocklists))) for runs in blocklists
        ]
        well_formed = reasons != Reason.MALFORMED
        blocked = np.zeros(len(rows), np.bool_)
        for at, follower in enumerate(followers):
            listed = np.zeros(len(rows), np.bool_)
            for positions, _ in follower.find(keys):
                listed[positions] = True
            matches[at] += int(np.count_nonzero(listed & well_formed))
            blocked |= listed & well_formed
        reason = np.full(np.count_nonzero(blocked), Reason.BLOCKLISTED, np.uint8)
        verdicts.add(verdict_rows(ranks[blocked], reason, keys[blocked], rows["width"][blocked]))

        # Blocked records have no vote, but their entries mark their problems for rule 6.
        indexed = np.where(blocked, block_copies, well_formed & (reasons != Reason.INVALID_ANSWER))
        found = table(
            key=rows["problem"], answer=rows["answer"], rank=ranks, id=keys, width=rows["width"], blocked=blocked
        )
        entries.add(found.take(np.flatnonzero(indexed)))
    return Ranked(entries.finish(), verdicts.finish(), matches)
