"""`verify` and `explain`, as text or as JSON."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stream_curate.cli.findings import FAULTS_FOUND, show_findings
from stream_curate.cli.terminal import show, warn
from stream_curate.errors import CurateError
from stream_curate.units import as_typed, clipped, counted, printable

_LONGEST_TEXT = 20_000  # Characters.


def verify(arguments: Namespace) -> int:
    from stream_curate.review.verify import CHECKS, verify

    verified = verify(Path(arguments.folder), arguments.scratch)
    findings = verified.findings
    if arguments.json:
        notes = {"notes": verified.notes} if verified.notes else {}
        show(json.dumps({"ok": not findings, "findings": list(map(asdict, findings)), **notes}))
    else:
        show_findings(findings)
        for note in verified.notes:
            show(printable(f"note: {note}"))
        verdict = counted(len(findings), "fault") if findings else f"ok ({', '.join(CHECKS)})"
        show(printable(f"{arguments.folder}: {verdict}"))
    return FAULTS_FOUND if findings else 0


def explain(arguments: Namespace) -> int:
    from stream_curate.review.explain import damage_explained, explain
    from stream_curate.review.result import Result

    wanted, count = as_typed(arguments.id), 0
    with damage_explained(Path(arguments.folder)):
        result = Result(Path(arguments.folder))
        if not result.rejects:
            warn(f"{arguments.folder} is a published copy, without the rejects, so only kept rows can be found.")
        for count, record in enumerate(explain(result, wanted), 1):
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
    for name in ("kind", "prompt" if "prompt" in record else "problem", "answer", "raw"):
        if name in record:
            yield f"  {name:<9} {clipped(record[name], _LONGEST_TEXT)}"
    if "extra_info" in record:
        yield f"  fields    {clipped(json.dumps(record['extra_info'], ensure_ascii=False), _LONGEST_TEXT)}"
    if copy := record.get("kept_copy"):
        yield f"  same as   {_fate(copy)}"
        if copy["problem"] != record["problem"]:
            yield f"            {clipped(copy['problem'], _LONGEST_TEXT)}"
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
        yield f"            {clipped(match['text'], _LONGEST_TEXT)}"


def _fate(record: dict[str, Any]) -> str:
    if record["status"] == "kept":
        return f"id {record['id']}: kept, at index {record['index']} in {record['file']}"
    return f"id {record['id']}: rejected as {record['reason']}, from {record['source']} line {record['line']}"
