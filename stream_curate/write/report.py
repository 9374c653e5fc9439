"""`report.html`: the build at a glance, in one file with no script and no request."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from stream_curate.model.ids import id_key
from stream_curate.model.manifest import Manifest
from stream_curate.rules.fitness.kinds import KINDS
from stream_curate.runtime.disk import Sealed
from stream_curate.units import as_typed, clipped
from stream_curate.write.claims import rules_in_force, unsought
from stream_curate.write.lookup import KeptRows, Record, most_like
from stream_curate.write.tally import MOST_OVERLAPPING_INPUTS, SAMPLE_LENGTH, Group, Sample, Tally

Spans = list[tuple[str, bool]]  # Each with whether it differs.

_MOST_NAMESAKES = 5000  # Rows with one id that are searched for a sample's original. One id can be on every row.


def render_report(manifest: Manifest, tally: Tally, notable: Sequence[Group], files: Mapping[str, Sealed]) -> str:
    """`files` are the staged ones, in which the row that a near-duplicate lost to is looked up."""
    from stream_curate.write.rendering import render  # Here, so that the workers do not load Jinja2.

    rules, sizes = rules_in_force(manifest), +tally.prompt_sizes
    reasons = [rule.reason for rule in rules if manifest.counts.rejected[rule.reason]]
    # `commonpath` would not do, since it refuses a mix of absolute and relative paths, and mangles `hf://`.
    start = os.path.commonprefix([each.source for each in manifest.inputs])  # noqa: RUF071
    within = start[: start.rfind("/") + 1]
    sources = [each.source.removeprefix(within) for each in manifest.inputs]
    overlap = sorted(manifest.overlap, key=lambda pair: -pair.records)
    return render(
        "report.html",
        manifest=manifest,
        tally=tally,
        notable=notable,
        rules=rules,
        reasons=reasons,
        kinds=KINDS,
        unsought=unsought(manifest.options),
        within=within,
        inputs=[
            (source, each.read, each.kept, *map(each.rejected.get, reasons))
            for source, each in zip(sources, manifest.inputs, strict=True)
        ],
        overlap=[
            (
                sources[pair.input],
                "the same input" if pair.input == pair.copies_of else sources[pair.copies_of],
                pair.records,
            )
            for pair in overlap
        ],
        most_overlapping=MOST_OVERLAPPING_INPUTS,
        evals=[(each.file, each.field or "", each.problems, each.leaks) for each in manifest.evals],
        lengths={2**power: sizes[power] for power in range(min(sizes), max(sizes) + 1)},
        copies=list(_with_originals(manifest, tally.samples.get("near_duplicate", []), files)),
        compare=_compare,
    )


def _with_originals(
    manifest: Manifest, copies: list[Sample], files: Mapping[str, Sealed]
) -> Iterator[tuple[Sample, Record]]:
    rows = KeptRows(manifest, {as_typed(name): Path(file.path) for name, file in files.items()})
    for copy in copies:
        if kept := most_like(copy["problem"], islice(rows.with_key(id_key(copy["kept_id"])), _MOST_NAMESAKES)):
            yield copy, {key: clipped(v, SAMPLE_LENGTH) if isinstance(v, str) else v for key, v in kept.items()}


def _compare(left: str, right: str) -> tuple[Spans, Spans]:
    """Spaces are not compared, or they would match all over two unlike sentences and cut the marks to shreds."""
    from rapidfuzz.distance import Indel

    ours, theirs = (re.findall(r"(\s*)([A-Za-z]+|\d+|\S)", text) for text in (left, right))
    same = Indel.opcodes(*([word for _, word in words] for words in (ours, theirs))).as_matching_blocks()
    return (
        _spans(ours, {block.a + step for block in same for step in range(block.size)}),
        _spans(theirs, {block.b + step for block in same for step in range(block.size)}),
    )


def _spans(words: list[tuple[str, str]], shared: set[int]) -> Spans:
    pieces: Spans = []
    for at, (space, word) in enumerate(words):
        pieces += (space, not {at - 1, at} & shared), (word, at not in shared)
    return [("".join(text for text, _ in run), differs) for differs, run in groupby(pieces, itemgetter(1))]
