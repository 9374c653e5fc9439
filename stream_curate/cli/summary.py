"""What a build says when it is done."""

import os
from collections.abc import Iterator

from stream_curate.model.manifest import Manifest
from stream_curate.units import as_typed, counted, printable
from stream_curate.write.folder import NEAR_MATCHES, REJECTS, REPORT, WARNINGS, data_files


def summary(manifest: Manifest, folder: str) -> str:
    return "\n".join(map(printable, _lines(manifest, as_typed(folder))))


def _lines(manifest: Manifest, folder: str) -> Iterator[str]:
    counts, doubts = manifest.counts, manifest.doubts
    width = len(f"{counts.read:,}")
    beneath = {
        "malformed": list(manifest.malformed_causes.items())[:3],
        "contaminated": [(f"in {found.file}", found.leaks) for found in manifest.evals],
    }
    for name, count in {
        "read": counts.read,
        "kept": counts.kept,
        **{r: counts.rejected[r] for r in manifest.rules},
    }.items():
        yield f"{name:<18} {count:>{width},}"
        yield from (f"    {number:,} {what}" for what, number in beneath.get(name, []))
    yield ""

    if manifest.repeated_ids:
        yield f"{counted(manifest.repeated_ids, 'kept row')} with a repeated id."
    if labels := doubts.unrewardable_label:
        mended = f"{doubts.repaired:,} repaired" if doubts.repaired else f"--repair-answers mends {doubts.repairable:,}"
        yield f"{counted(labels, 'label')} that a correct response would not match ({mended}): see {WARNINGS}."
    if doubts.decayed_escape:
        yield f"{counted(doubts.decayed_escape, 'problem')} with a decayed LaTeX escape: see {WARNINGS}."
    if doubts.near_match:
        yield f"{counted(doubts.near_match, 'kept row')} close to an evaluation problem: see {NEAR_MATCHES}."

    first, *more = data_files(manifest, ".parquet")
    yield f"Rows:    {os.path.join(folder, first)}{f' and {len(more):,} more' if more else ''}, mirrored as .jsonl"
    yield f"Rejects: {os.path.join(folder, REJECTS)}"
    yield f"Report:  {os.path.join(folder, REPORT)}"
