"""What a build says when it is done."""

import os
from collections.abc import Iterator, Mapping

from stream_curate.model.folder import (
    BENCHMARKS,
    CARD,
    NEAR_MATCHES,
    REJECTS,
    REPORT,
    REWARD,
    VALIDATION,
    WARNINGS,
    data_files,
)
from stream_curate.model.manifest import EvalCounts, Manifest
from stream_curate.units import as_typed, clipped, counted, printable
from stream_curate.write.claims import rules_in_force, unsought

_CAUSES_SHOWN = 3
_PROBLEM_SHOWN = 80  # Characters.


def summary(manifest: Manifest, folder: str, first_problems: Mapping[str, str]) -> str:
    """`first_problems` go by evaluation file, and show at a glance whether the right field was read."""
    lines = [*_counts(manifest, first_problems), "", *_remarks(manifest), *_files(manifest, as_typed(folder))]
    return "\n".join(map(printable, lines))


def _counts(manifest: Manifest, first_problems: Mapping[str, str]) -> Iterator[str]:
    counts = manifest.counts
    width = len(f"{counts.read:,}")
    beneath = {
        "kept": [f"{counts.validation:,} in the validation split"] if counts.validation else [],
        "malformed": [f"{count:,} {cause}" for cause, count in manifest.malformed_causes.items()][:_CAUSES_SHOWN],
        "contaminated": [line for each in manifest.evals for line in _leaks(each, first_problems.get(each.file))],
        "unfit": [f"{count:,} {kind}" for kind, count in manifest.unfit_kinds.items()],
    }
    rejected = {rule.reason: counts.rejected[rule.reason] for rule in rules_in_force(manifest)}
    for name, count in {"read": counts.read, "kept": counts.kept, **rejected}.items():
        yield f"{name:<18} {count:>{width},}"
        yield from (f"    {line}" for line in beneath.get(name, []))


def _leaks(found: EvalCounts, first_problem: str | None) -> Iterator[str]:
    field = f", from the field {found.field}" if found.field else ""
    yield f"{found.leaks:,} in {found.file} ({counted(found.problems, 'problem')}{field})"
    if first_problem:
        yield f"      first: {clipped(' '.join(first_problem.split()), _PROBLEM_SHOWN)}"


def _remarks(manifest: Manifest) -> Iterator[str]:
    doubts = manifest.doubts
    yield from manifest.notes
    if doubts.own_instruction:
        yield f"The template's instruction replaced that of {counted(doubts.own_instruction, 'problem')}."
    if manifest.repeated_ids:
        yield f"{counted(manifest.repeated_ids, 'kept row')} with a repeated id."
    if labels := doubts.unrewardable_label:
        mended = f"{doubts.repaired:,} repaired" if doubts.repaired else f"--repair-answers mends {doubts.repairable:,}"
        yield f"{counted(labels, 'label')} that a correct response would not match ({mended}): see {WARNINGS}."
    if doubts.decayed_escape:
        yield f"{counted(doubts.decayed_escape, 'problem')} with a decayed LaTeX escape: see {WARNINGS}."
    if doubts.near_match:
        yield f"{counted(doubts.near_match, 'kept row')} close to an evaluation problem: see {NEAR_MATCHES}."
    yield from filter(None, [unsought(manifest.options)])


def _files(manifest: Manifest, folder: str) -> Iterator[str]:
    def listed(names: list[str], remark: str = "") -> str:
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        return os.path.join(folder, names[0]) + more + remark if names else ""

    places = {
        "Rows:": listed(data_files(manifest, ".parquet"), ", mirrored as .jsonl"),
        "Validation:": listed(data_files(manifest, ".parquet", VALIDATION)),
        "Benchmarks:": listed(data_files(manifest, ".parquet", BENCHMARKS)),
        "Reward:": listed([REWARD] if REWARD in manifest.files else []),
        "Rejects:": listed([REJECTS]),
        "Report:": listed([REPORT]),
        "Card:": listed([CARD], ", which ends with the launch settings"),
    }
    width = max(len(label) for label, place in places.items() if place)
    yield from (f"{label:<{width}} {place}" for label, place in places.items() if place)
