"""`report.html`: the build at a glance, in one file with no script and no request."""

import re
from collections.abc import Sequence

from stream_curate.model.manifest import Manifest
from stream_curate.write.tally import Group, Tally

Spans = list[tuple[str, bool]]  # Each with whether it differs.


def render_report(manifest: Manifest, tally: Tally, notable: Sequence[Group]) -> str:
    from stream_curate.write.rendering import render  # Here, so that the workers do not load Jinja2.

    sizes = +tally.prompt_sizes
    lengths = {2**power: sizes[power] for power in range(min(sizes), max(sizes) + 1)}
    return render("report.html", manifest=manifest, tally=tally, notable=notable, lengths=lengths, compare=_compare)


def _compare(left: str, right: str) -> tuple[Spans, Spans]:
    from rapidfuzz.distance import Indel

    ours, theirs = (re.findall(r"[A-Za-z]+|\d+|\s+|.", text, re.DOTALL) for text in (left, right))
    edits = Indel.opcodes(ours, theirs)
    return (
        [("".join(ours[edit.src_start : edit.src_end]), edit.tag != "equal") for edit in edits],
        [("".join(theirs[edit.dest_start : edit.dest_end]), edit.tag != "equal") for edit in edits],
    )
