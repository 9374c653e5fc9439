"""Pass one, last step: index one range of problem hashes, then give the copies their verdicts by it.

The index holds one row for each problem that occurs more than once, however often: its smallest id, whether its
answers agree, and a blocklisted copy if it has one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stream_curate.passes.job import Job
from stream_curate.passes.pages import Pages
from stream_curate.passes.stored import CAUSE, verdict_rows
from stream_curate.rules.table import CONFLICTING_ANSWER, CONTAMINATED, DUPLICATE, KEPT
from stream_curate.sort.merge import Follower, Span, merge, merged_from
from stream_curate.sort.runs import Rows, Run, RunWriter, Sorter, joined, starts_group, table, widest
from stream_curate.write.tally import NOTABLE, Group, most_notable

_NOBODY = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Resolved:
    verdicts: list[Run]
    notable: list[Group]


def resolve(job: Job, entries: Sequence[Run], span: Span) -> Resolved:
    budget = job.budget
    verdicts = Sorter(job.scratch, budget.run_bytes)
    notable: list[Group] = []
    with Pages(job.scratch) as index:
        with RunWriter(job.scratch, widest(run.row_type for run in entries)) as copies:
            for page in _folded(_repeated(merge(entries, span, budget.key_bytes), copies)):
                index.append(page)
                notable = most_notable([*notable, *_largest(page)])
        problems = Follower(iter(index))
        for rows in merged_from([copies.run()], b"", budget.key_bytes):
            for positions, known in problems.find(np.ascontiguousarray(rows["key"])):
                verdicts.add(_verdicts(rows.take(positions), known))
    copies.run().check()
    copies.run().remove()
    return Resolved(verdicts.finish(), notable)


def _repeated(windows: Iterator[tuple[Rows, object]], copies: RunWriter) -> Iterator[Rows]:
    """Drop the problems that occur once, which is most. A window's first and last may go on beyond it."""
    for rows, _ in windows:
        starts = starts_group(rows["key"])
        alone = starts & np.append(starts[1:], False)
        alone[0] = False
        rows = rows.take(np.flatnonzero(~alone))
        copies.add(rows)
        yield rows


def _folded(windows: Iterator[Rows]) -> Iterator[Rows]:
    """Pages of the index. Each window's last problem is held back, and folded again with the next window."""
    held: list[Rows] = []
    for rows in windows:
        blocked, answers = rows["blocked"], rows["answer"]
        singly = table(
            key=rows["key"],
            copies=(~blocked).astype(np.int64),
            lowest=np.where(blocked, np.iinfo(np.uint64).max, answers),
            highest=np.where(blocked, 0, answers),
            rank=np.where(blocked, _NOBODY, rows["rank"]),
            id=rows["id"],
            width=rows["width"],
            source=rows["source"],
            blocked_rank=np.where(blocked, rows["rank"], _NOBODY),
            blocked_id=rows["id"],
            blocked_width=rows["width"],
            blocked_source=rows["source"],
        )
        page = _fold(joined([*held, singly]))
        held = [page[-1:]]
        yield page[:-1]
    yield from held


def _fold(rows: Rows) -> Rows:
    starts = np.flatnonzero(starts_group(rows["key"]))
    page = rows.take(starts)
    for name, combine in (("copies", np.add), ("lowest", np.minimum), ("highest", np.maximum)):
        page[name] = combine.reduceat(rows[name], starts)
    for kind in ("", "blocked_"):  # Copies come by rank, so the first of a kind is its smallest.
        first = np.minimum.reduceat(np.where(rows[f"{kind}rank"] == _NOBODY, len(rows), np.arange(len(rows))), starts)
        first = np.where(first == len(rows), starts, first)
        for name in (f"{kind}rank", f"{kind}id", f"{kind}width", f"{kind}source"):
            page[name] = rows[name][first]
    return page


def _largest(page: Rows) -> Iterator[Group]:
    conflicting = page["lowest"] != page["highest"]
    for kind in (False, True):
        found = np.flatnonzero((conflicting == kind) & (page["copies"] > 1))
        for at in found[np.lexsort((page["rank"][found], page["copies"][found]))[-NOTABLE:]].tolist():
            yield Group(int(page["copies"][at]), int(page["rank"][at]).to_bytes(8), kind)


def _verdicts(copies: Rows, problems: Rows) -> Rows:
    """`problems` holds the index's row for each copy."""
    breaks = {
        CONFLICTING_ANSWER: problems["lowest"] != problems["highest"],
        DUPLICATE: copies["rank"] != problems["rank"],
        CONTAMINATED: problems["blocked_rank"] != _NOBODY,
    }
    codes = np.select(list(breaks.values()), list(breaks), KEPT)
    causes = {name: np.where(codes == CONTAMINATED, problems[f"blocked_{name}"], problems[name]) for name in CAUSE}
    rejected = np.flatnonzero((codes != KEPT) & ~copies["blocked"])  # A blocked copy has its verdict already.
    return verdict_rows(copies["rank"], codes, table(**causes)).take(rejected)
