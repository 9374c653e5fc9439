"""Checking a result against its manifest and against itself."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from stream_curate.errors import CurateError
from stream_curate.model.folder import (
    CARD,
    DATA,
    REJECTS,
    REPORT,
    WARNINGS,
    BadManifestError,
    data_files,
    file_within,
    is_shard_of,
    load_manifest,
    names_within,
    on_disk,
)
from stream_curate.model.manifest import FileEntry, Manifest
from stream_curate.read.framing import line_blocks, lines_of
from stream_curate.read.streams import read_chunks
from stream_curate.review.findings import Finding, Findings, review_scratch
from stream_curate.review.verify_rows import RowChecks
from stream_curate.units import MIB

CHECKS = ("manifest", "files", "checksums", "schema", "mirror", "ids", "index", "duplicates", "counts")


def verify(folder: Path, scratch: str | None = None) -> list[Finding]:
    try:
        manifest = load_manifest(folder)
    except BadManifestError as error:
        return [Finding("manifest", "the manifest cannot be read", 1, str(error))]
    findings = Findings()
    paths = _present_files(folder, manifest, findings)
    stop = threading.Event()
    with review_scratch(scratch) as work, ThreadPoolExecutor(1) as thread:
        try:
            digests = {name: thread.submit(_sha256, path, stop) for name, path in paths.items()}
            rows = RowChecks(manifest, findings, work)
            for name in data_files(manifest, ".parquet"):
                rows.check_shard(name, paths.get(name), paths.get(name.removesuffix("parquet") + "jsonl"))
            rows.check_problems()
            _check_counts(manifest, rows.count if rows.complete else None, paths.get(REJECTS), findings)
            for name, path in paths.items():
                if FileEntry(digests[name].result(), path.stat().st_size) != manifest.files[name]:
                    findings.add("checksums", "a file is not as the manifest has it", name)
        finally:
            stop.set()
    return findings.listed(CHECKS)


def _present_files(folder: Path, manifest: Manifest, findings: Findings) -> dict[str, Path]:
    shards = {name.rpartition(".")[0] for suffix in (".parquet", ".jsonl") for name in data_files(manifest, suffix)}
    needed = {REJECTS, WARNINGS, CARD, REPORT, *(stem + suffix for stem in shards for suffix in (".parquet", ".jsonl"))}
    for name in sorted(needed - set(manifest.files)):
        findings.add("files", "the manifest does not list a file that every result has", name)
    paths = {}
    for name in manifest.files:
        try:
            paths[name] = file_within(folder, name)
        except CurateError as error:
            findings.add("files", "a listed file is missing, or is not inside the folder", str(error))
    for name in names_within(folder, DATA):
        if is_shard_of(on_disk(manifest.options.name), name) and name not in manifest.files:
            findings.add("files", "a shard is not in the manifest", name)
    return paths


def _sha256(path: Path, stop: threading.Event) -> str:
    digest, buffer = hashlib.sha256(), memoryview(bytearray(4 * MIB))
    with path.open("rb", buffering=0) as file:
        while not stop.is_set() and (size := file.readinto(buffer)):
            digest.update(buffer[:size])
    return digest.hexdigest()


class _Reject(msgspec.Struct):
    reason: str


def _reasons_in(path: Path) -> Iterator[str]:
    decode = msgspec.json.Decoder(_Reject).decode
    with path.open("rb") as file:
        for block in line_blocks(read_chunks(file, REJECTS), 2048 * MIB):
            for line in lines_of(block):
                try:
                    yield decode(line).reason[:40]
                except (ValueError, msgspec.MsgspecError, RecursionError):
                    yield "unreadable"


def _check_counts(manifest: Manifest, rows: int | None, rejects: Path | None, findings: Findings) -> None:
    counts = manifest.counts
    claims = [("records read", counts.read, counts.kept + sum(counts.rejected.values()))]
    if rows is not None:
        claims.append(("rows kept", counts.kept, rows))
    if rejects:
        known = counts.rejected
        found = Counter(reason if reason in known else "unknown" for reason in _reasons_in(rejects))
        claims += [(f"{reason} rejects", known.get(reason, 0), found[reason]) for reason in {**known, **found}]
    for total in ("read", "kept"):
        claims.append(
            (
                f"records {total} over the inputs",
                getattr(counts, total),
                sum(getattr(row, total) for row in manifest.inputs),
            )
        )
    for reason, count in counts.rejected.items():
        by_input = sum(row.rejected.get(reason, 0) for row in manifest.inputs)
        claims.append((f"{reason} rejects over the inputs", count, by_input))
    for what, claimed, actual in claims:
        if claimed != actual:
            findings.add(
                "counts", f"the {what} do not add up", f"the manifest says {claimed:,}, but there are {actual:,}"
            )
