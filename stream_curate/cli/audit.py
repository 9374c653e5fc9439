"""`audit`, as text or as JSON."""

import json
from argparse import Namespace
from dataclasses import asdict

from stream_curate.cli.findings import FAULTS_FOUND, show_findings
from stream_curate.cli.terminal import show
from stream_curate.review.audit.faults import AuditFinding
from stream_curate.units import counted, printable


def audit(arguments: Namespace) -> int:
    from stream_curate.review.audit.survey import audit

    result = audit(arguments.files, arguments.eval, arguments.memory, arguments.scratch, arguments.thorough)
    findings = result.findings
    if arguments.json:
        show(json.dumps({"ok": not findings, "rows": result.rows, "findings": list(map(asdict, findings))}))
    else:
        _show_by_remedy(findings)
        show(f"{counted(result.rows, 'row')}, {counted(len(findings), 'finding')}.")
        if not arguments.thorough:
            show("Not looked for: near-duplicates and rows unfit for RL (--thorough).")
    return FAULTS_FOUND if findings else 0


def _show_by_remedy(findings: list[AuditFinding]) -> None:
    groups: dict[str | None, list[AuditFinding]] = {}
    for finding in findings:
        groups.setdefault(finding.mend or finding.instead, []).append(finding)
    for group in groups.values():
        show_findings([*group])
        first, these = group[0], "the finding above" if len(group) == 1 else f"the {len(group)} findings above"
        if first.mend:
            lines = [f"To mend {these}:", f"  {first.mend}", *(f"  It {loss}." for loss in first.loses)]
        else:
            lines = [f"No build mends {these}. {first.instead}"]
        show("\n".join(map(printable, lines)) + "\n")
