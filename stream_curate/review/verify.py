"""Checking a result against its manifest and against itself."""

import hashlib
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from stream_curate.errors import CurateError
from stream_curate.model.folder import (
    BENCHMARKS,
    CARD,
    DATA,
    REJECTS,
    REPORT,
    SPLITS,
    VALIDATION,
    WARNINGS,
    BadManifestError,
    benchmark_file,
    data_files,
    file_within,
    is_shard_of,
    load_manifest,
    names_within,
    on_disk,
    withheld_files,
)
from stream_curate.model.layouts import layout_of
from stream_curate.model.manifest import FileEntry, Manifest
from stream_curate.read.framing import line_blocks, lines_of
from stream_curate.read.streams import read_chunks
from stream_curate.review.findings import Finding, Findings, review_scratch
from stream_curate.review.verify_across import CrossChecks
from stream_curate.review.verify_rows import RowChecks
from stream_curate.rules.table import NEAR_DUPLICATE, REASONS
from stream_curate.units import GIB, MIB

CHECKS = (
    *("manifest", "files", "checksums", "schema", "mirror", "ids"),
    *("index", "duplicates", "splits", "copies", "counts"),
)

Claims = list[tuple[str, int, int]]  # What is counted, the manifest's figure, and the true one.


@dataclass
class Verified:
    findings: list[Finding]
    notes: list[str] = field(default_factory=list)  # What differs from the build, and is no fault.


def verify(folder: Path, scratch: str | None = None) -> Verified:
    try:
        manifest = load_manifest(folder)
    except BadManifestError as error:
        return Verified([Finding("manifest", "the manifest cannot be read", 1, str(error))])
    findings, withheld = Findings(), withheld_files(folder, manifest)
    notes = [f"a published copy, without {', '.join(withheld)}"] if withheld else []
    paths = _present_files(folder, manifest, withheld, findings)
    stop = threading.Event()
    with review_scratch(scratch) as work, ThreadPoolExecutor(1) as thread:
        try:
            digests = {name: thread.submit(_sha256, path, stop) for name, path in paths.items()}
            for what, claimed, actual in _check_contents(manifest, paths, findings, work) + _totals(manifest):
                if claimed != actual:
                    example = f"the manifest says {claimed:,}, but there are {actual:,}"
                    findings.add("counts", f"the {what} do not add up", example)
            for name, path in paths.items():
                if FileEntry(digests[name].result(), path.stat().st_size) == manifest.files[name]:
                    continue
                if name == CARD:
                    notes.append(f"{CARD} was edited")
                else:
                    findings.add("checksums", "a file is not as the manifest has it", name)
        finally:
            stop.set()
    return Verified(findings.listed(CHECKS), notes)


def _present_files(folder: Path, manifest: Manifest, withheld: list[str], findings: Findings) -> dict[str, Path]:
    kinds = (".parquet", ".jsonl")
    stems = {
        name.removesuffix(kind) for split in SPLITS for kind in kinds for name in data_files(manifest, kind, split)
    }
    needed = {REJECTS, WARNINGS, CARD, REPORT, *(stem + kind for stem in stems for kind in kinds)}
    needed.update(benchmark_file(each.name) for each in manifest.benchmarks)
    for name in sorted(needed - set(manifest.files)):
        findings.add("files", "the manifest does not list a file that the result must have", name)
    paths = {}
    for name in manifest.files:
        try:
            if name not in withheld:
                paths[name] = file_within(folder, name)
        except CurateError as error:
            findings.add("files", "a listed file is missing, or is not inside the folder", str(error))
    for name in (name for split in SPLITS for name in names_within(folder, split)):
        if is_shard_of(on_disk(manifest.options.name), name) and name not in manifest.files:
            findings.add("files", "a shard is not in the manifest", name)
    return paths


def _sha256(path: Path, stop: threading.Event) -> str:
    digest, buffer = hashlib.sha256(), memoryview(bytearray(4 * MIB))
    with path.open("rb", buffering=0) as file:
        while not stop.is_set() and (size := file.readinto(buffer)):
            digest.update(buffer[:size])
    return digest.hexdigest()


def _check_contents(manifest: Manifest, paths: dict[str, Path], findings: Findings, scratch: Path) -> Claims:
    """Read every row and reject, and return what was counted on the way."""
    across, counts = CrossChecks(manifest, findings, scratch), manifest.counts
    claims: Claims = []
    held_out = counts.validation or 0
    for split, claimed in ((DATA, counts.kept - held_out), (VALIDATION, held_out)):
        rows = RowChecks(split, layout_of(manifest), findings, across)
        for name in data_files(manifest, ".parquet", split):
            rows.check_file(name, paths.get(name), paths.get(name.removesuffix("parquet") + "jsonl"))
        if rows.complete:
            claims.append((f"rows in {split}/", claimed, rows.count))
    has_all_rows = len(claims) == len(SPLITS)
    for benchmark in manifest.benchmarks:
        name = benchmark_file(benchmark.name)
        options = msgspec.structs.replace(manifest.options, data_source=benchmark.name)
        rows = RowChecks(BENCHMARKS, layout_of(msgspec.structs.replace(manifest, options=options)), findings, across)
        rows.check_file(name, paths.get(name))
        if rows.complete:
            claims.append((f"rows in {name}", benchmark.rows, rows.count))
    across.check_prompts()
    if REJECTS in paths:
        found = _read_rejects(paths[REJECTS], counts.rejected, across)
        claims += [
            (f"{reason} rejects", counts.rejected.get(reason, 0), found[reason])
            for reason in {**counts.rejected, **found}
        ]
        if has_all_rows:
            across.check_kept_ids()
    return claims


class _Reject(msgspec.Struct):
    reason: str
    kept_id: str = ""


def _read_rejects(path: Path, known: dict[str, int], across: CrossChecks) -> Counter[str]:
    """Count the reasons, and pass on the ids that the near-duplicates name."""
    decode, found, number = msgspec.json.Decoder(_Reject).decode, Counter[str](), 0
    with path.open("rb") as file:
        for block in line_blocks(read_chunks(file, REJECTS), 2 * GIB):
            named = {}
            for line in lines_of(block):
                number += 1
                try:
                    reject = decode(line)
                except (ValueError, msgspec.MsgspecError, RecursionError):
                    reject = _Reject("")
                found[reject.reason if reject.reason in known else "unknown"] += 1
                if reject.reason == REASONS[NEAR_DUPLICATE]:
                    named[number] = reject.kept_id.encode()
            across.add_kept_ids(named)
    return found


def _totals(manifest: Manifest) -> Claims:
    counts, inputs = manifest.counts, manifest.inputs
    return [
        ("records read", counts.read, counts.kept + sum(counts.rejected.values())),
        ("records read over the inputs", counts.read, sum(each.read for each in inputs)),
        ("records kept over the inputs", counts.kept, sum(each.kept for each in inputs)),
        *(
            (f"{reason} rejects over the inputs", count, sum(each.rejected.get(reason, 0) for each in inputs))
            for reason, count in counts.rejected.items()
        ),
    ]
