"""Pass one, second step: walk the records in id order, apply the blocklists, and collect the index's entries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text, guards_copies, verdict_rows
from stream_curate.rules.rule import unload
from stream_curate.rules.table import BLOCKLISTED, KEPT, votes
from stream_curate.runtime import allocators
from stream_curate.sort.merge import Follower, Span, merge, merged_from
from stream_curate.sort.runs import Run, Sorter, table


@dataclass(frozen=True)
class Ranked:
    entries: list[Run]  # By the hash of the problem.
    verdicts: list[Run]  # By rank.
    guards: list[Run]  # By rank, the rough keys of the blocklisted records whose copies must go.
    sightings: list[Run]  # Under --near-duplicates, the group of each row that may be kept.
    matches: list[list[int]]  # For each blocklist, the records that it names, and those of them that are not malformed.


def rank(
    job: Job, records: Sequence[Run], span: Span, blocklists: Sequence[Sequence[Run]], shared_digits: Sequence[Run]
) -> Ranked:
    """Under --near-duplicates, the problems with `shared_digits` are indexed by their spelling keys."""
    unload()
    allocators.release()
    budget = job.budget
    entries, verdicts = Sorter(job.scratch, budget.run_bytes), Sorter(job.scratch, budget.run_bytes // 4)
    guards, sighted = Sorter(job.scratch, budget.run_bytes // 8), Sorter(job.scratch, budget.run_bytes // 4)
    if near_duplicates := job.recipe.near_duplicates:
        from stream_curate.passes.copies.candidates import KeyFilter, group_of, sightings
        from stream_curate.passes.copies.reading import respelled_hashes
        from stream_curate.text.hashing import top_half

        digits = KeyFilter.of_shared(shared_digits, budget)
    followers: list[Follower] = []
    matches = np.zeros((len(blocklists), 2), np.int64)
    next_rank = span.rank
    for rows, origins in merge(records, span, budget.key_bytes):
        keys, codes = np.ascontiguousarray(rows["key"]), rows["code"]
        ranks = np.arange(next_rank, next_rank + len(rows))
        next_rank += len(rows)
        followers = followers or [
            Follower(merged_from(runs, bytes(keys[0]), budget.key_bytes // len(blocklists))) for runs in blocklists
        ]
        listed = np.zeros(len(rows), np.bool_)
        for number, follower in enumerate(followers):
            for positions, _ in follower.find(keys):
                listed[positions] = True
                matches[number] += len(positions), np.count_nonzero(codes[positions] > BLOCKLISTED)
        # A listed record has no vote, but it guards its problem wherever that could be read, even if it is malformed.
        guarding = listed & (rows["sizes"][:, Text.PROBLEM] > 0) & guards_copies(job.recipe)
        indexed = np.where(listed, guarding, votes(codes))
        if len(at := np.flatnonzero(guarding)):
            rough_keys = {name: rows[name][at] for name in ("digits", "numbers", "value")}
            guards.add(table(key=ranks[at].astype(">u8").view("S8"), **rough_keys))
        problems = rows["problem"]
        if near_duplicates:
            problems = respelled_hashes(records, budget, rows, origins, indexed & digits.may_hold(rows["digits"]))
            seen = sightings(top_half(group_of(rows["numbers"], rows["value"])), problems)
            sighted.add(seen[(codes == KEPT) & ~listed])

        found = table(
            key=problems,
            answer=rows["answer"],
            rank=ranks,
            id=keys,
            source=rows["source"],
            width=rows["width"],
            blocked=listed,
        )
        verdicts.add(verdict_rows(ranks[listed], BLOCKLISTED, found.take(np.flatnonzero(listed))))
        entries.add(found.take(np.flatnonzero(indexed)))
    return Ranked(entries.finish(), verdicts.finish(), guards.finish(), sighted.finish(), matches.tolist())
