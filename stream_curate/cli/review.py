"""`verify`, `explain` and `audit`, as text or as JSON."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stream_curate.cli.terminal import show
from stream_curate.errors import CurateError
from stream_curate.review.findings import Finding
from stream_curate.units import as_typed, clipped, counted, printable

_FAULTS_FOUND = 3


def verify(arguments: Namespace) -> int:
    from stream_curate.review.verify import CHECKS, verify

    findings = verify(Path(arguments.folder), arguments.scratch)
    if arguments.json:
        show(json.dumps({"ok": not findings, "findings": list(map(asdict, findings))}))
    else:
        _show_findings(findings)
        verdict = counted(len(findings), "fault") if findings else f"ok ({', '.join(CHECKS)})"
        show(printable(f"{arguments.folder}: {verdict}"))
    return _FAULTS_FOUND if findings else 0


def audit(arguments: Namespace) -> int:
    from stream_curate.review.audit import audit

    result = audit(arguments.files, arguments.eval, arguments.memory, arguments.scratch)
    findings = result.findings
    if arguments.json:
        listed = [{**asdict(finding), "mend": result.mend} for finding in findings]
        show(json.dumps({"ok": not findings, "rows": result.rows, "findings": listed}))
    else:
        _show_findings(findings)
        show(f"{counted(result.rows, 'row')}, {counted(len(findings), 'finding')}.")
        if findings:
            show(f"This mends or rejects those rows:\n  {printable(result.mend)}")
    return _FAULTS_FOUND if findings else 0


def _show_findings(findings: list[Finding]) -> None:
    for finding in findings:
        show(printable(f"{finding.check} ({finding.count:,}): {finding.detail}"))
        show(printable(f"    for example {finding.example}"))


def explain(arguments: Namespace) -> int:
    from stream_curate.review.explain import explain

    wanted, count = as_typed(arguments.id), 0
    for count, record in enumerate(explain(Path(arguments.folder), wanted), 1):
        if arguments.json:  # Streamed, since one id can be on every record.
            show((f'{{"id": {json.dumps(wanted)}, "records": [\n' if count == 1 else ",") + json.dumps(record))
        else:
            show("\n" * (count > 1) + "\n".join(map(printable, _story(record))))
    if arguments.json:
        show("]}" if count else json.dumps({"id": wanted, "records": []}))
    if not count:
        raise CurateError(f"no record in {arguments.folder} has the id {wanted!r}. Check it against the input.")
    return 0


def _story(record: dict[str, Any]) -> Iterator[str]:
    yield _fate(record)
    if record["status"] == "rejected":
        yield f"  because   {record['detail']}"
    for name in ("prompt", "problem", "answer", "raw"):
        if name in record:
            yield f"  {name:<9} {clipped(record[name], 2000)}"
    if copy := record.get("kept_copy"):
        yield f"  same as   {_fate(copy)}"
    for rival in record.get("answers", ()):
        if rival["answer"] != record["answer"]:
            place = (
                f"{counted(rival['copies'], 'record')}, first id {rival['id']}, {rival['source']} line {rival['line']}"
            )
            yield f"  against   {clipped(rival['answer'], 200)}  ({place})"
    match = record.get("match", {})
    if "blocklisted_id" in match:
        yield f"  same as   id {match['blocklisted_id']}, which is blocklisted"
    elif match:
        yield f"  matches   {match['file']} row {match['row']}, score {match['score']}"
        yield f"            {clipped(match['text'], 2000)}"


def _fate(record: dict[str, Any]) -> str:
    if record["status"] == "kept":
        return f"id {record['id']}: kept, at index {record['index']} in {record['file']}"
    return f"id {record['id']}: rejected as {record['reason']}, from {record['source']} line {record['line']}"
