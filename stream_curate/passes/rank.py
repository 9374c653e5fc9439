"""Pass one, second step: walk the records in id order, apply the blocklists, and collect the index's entries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text, verdict_rows
from stream_curate.rules.rule import unload
from stream_curate.rules.table import BLOCKLISTED, votes
from stream_curate.runtime import allocators
from stream_curate.sort.merge import Follower, Span, merge, merged_from
from stream_curate.sort.runs import Run, Sorter, table


@dataclass(frozen=True)
class Ranked:
    entries: list[Run]  # By the hash of the problem.
    verdicts: list[Run]  # By rank.
    blocked: list[int]  # The records that each blocklist rejects.


def rank(job: Job, records: Sequence[Run], span: Span, blocklists: Sequence[Sequence[Run]]) -> Ranked:
    unload()
    allocators.release()
    budget = job.budget
    entries, verdicts = Sorter(job.scratch, budget.run_bytes), Sorter(job.scratch, budget.run_bytes // 4)
    followers: list[Follower] = []
    matches = [0] * len(blocklists)
    next_rank = span.rank
    for rows, _ in merge(records, span, budget.key_bytes):
        keys, codes = np.ascontiguousarray(rows["key"]), rows["code"]
        ranks = np.arange(next_rank, next_rank + len(rows))
        next_rank += len(rows)
        followers = followers or [
            Follower(merged_from(runs, bytes(keys[0]), budget.key_bytes // len(blocklists))) for runs in blocklists
        ]
        listed = np.zeros(len(rows), np.bool_)
        for at, follower in enumerate(followers):
            for positions, _ in follower.find(keys):
                listed[positions] = True
                matches[at] += int(np.count_nonzero(codes[positions] > BLOCKLISTED))
        found = table(
            key=rows["problem"],
            answer=rows["answer"],
            rank=ranks,
            id=keys,
            source=rows["source"],
            width=rows["width"],
            blocked=listed,
        )
        verdicts.add(verdict_rows(ranks[listed], BLOCKLISTED, found.take(np.flatnonzero(listed))))

        # A listed record has no vote, but it guards its problem wherever that could be read, even if it is malformed.
        guards = (rows["sizes"][:, Text.PROBLEM] > 0) & (not job.recipe.keep_blocklisted_copies)
        entries.add(found.take(np.flatnonzero(np.where(listed, guards, votes(codes)))))
    return Ranked(entries.finish(), verdicts.finish(), matches)
