"""Showing what `verify` and `audit` find."""

from collections.abc import Sequence

from stream_curate.cli.terminal import show
from stream_curate.review.findings import Finding
from stream_curate.units import printable

FAULTS_FOUND = 3


def show_findings(findings: Sequence[Finding]) -> None:
    for finding in findings:
        show(printable(f"{finding.check} ({finding.count:,}): {finding.detail}"))
        show(printable(f"    for example {finding.example}"))
