"""The names in an output folder, and its manifest as far as readers rely on it."""

import json
import os
import re
from pathlib import Path

import msgspec

from stream_curate.errors import CurateError
from stream_curate.model.layouts import ROWS
from stream_curate.model.manifest import Manifest
from stream_curate.model.presets import PLACEHOLDER

FORMAT_VERSION = 2  # The newest that this release reads.

DATA = "data"
VALIDATION = "validation"
BENCHMARKS = "benchmarks"
SPLITS = (DATA, VALIDATION)
FOLDERS = (*SPLITS, BENCHMARKS)
REWARD = "reward.py"
MANIFEST = "manifest.json"
CARD = "README.md"
REPORT = "report.html"
REJECTS = "rejects.jsonl"
WARNINGS = "warnings.jsonl"
NEAR_MATCHES = "near_matches.jsonl"
TOP_FILES = (REJECTS, WARNINGS, NEAR_MATCHES, REWARD, REPORT, CARD)
EDITABLE = (CARD, REWARD)  # People adapt these, and --overwrite must not lose their work.
# These quote evaluation problems, so a published copy lacks them, along with any benchmarks and reward.py.
PRIVATE = (REJECTS, NEAR_MATCHES, REPORT)


def shard_stem(name: str, number: int, count: int) -> str:
    return f"{DATA}/{name}" if count == 1 else f"{DATA}/{name}-{number:05}-of-{count:05}"


def is_shard_of(name: str, path: str) -> bool:
    """Whether a build with this --name could write rows to that path."""
    return bool(re.fullmatch(rf"({DATA}|{VALIDATION})/{re.escape(name)}(-\d+-of-\d+)?\.(parquet|jsonl)", path))


def names_within(folder: Path, subfolder: str) -> list[str]:
    """What one of the result's folders holds now. A link is not followed."""
    path = folder / subfolder
    return [f"{subfolder}/{name}" for name in os.listdir(path)] if path.is_dir() and not path.is_symlink() else []


def on_disk(name: str) -> str:
    """Files are named in UTF-8, whatever the locale."""
    return os.fsdecode(name.encode())


def is_result_name(name: str) -> bool:
    """Whether a build could have written it. A manifest is only a file, so its paths are not trusted."""
    return name in TOP_FILES or bool(re.fullmatch(rf"({'|'.join(FOLDERS)})/[^/\0]+\.(parquet|jsonl)", name))


def data_files(manifest: Manifest, suffix: str, folder: str = DATA) -> list[str]:
    names = (name for name in manifest.files if name.startswith(f"{folder}/") and name.endswith(suffix))
    return sorted(names, key=lambda name: (len(name), name))


def benchmark_file(name: str) -> str:
    return on_disk(f"{BENCHMARKS}/{name}.parquet")


def withheld_files(folder: Path, manifest: Manifest) -> list[str]:
    """What was left out if this is a published copy. A folder that lacks only some private files is damaged."""
    if any(os.path.lexists(folder / name) for name in PRIVATE):
        return []
    private = (name for name in manifest.files if name in (*PRIVATE, REWARD) or name.startswith(f"{BENCHMARKS}/"))
    return [name for name in private if not os.path.lexists(folder / name)]


def file_within(folder: Path, name: str) -> Path:
    """A result's file, provided that neither its name nor a link leads out of the folder."""
    path = folder / name
    if not is_result_name(name) or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise CurateError(f"{name} is not a file of the result in {folder}, or leads out of it. Restore the folder.")
    if not os.path.isfile(path):
        raise CurateError(f"{name} is missing from {folder}. Restore it, or build again.")
    return path


def load_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file() or path.is_symlink():
        raise CurateError(f"{folder} holds no finished result: it has no {MANIFEST}. Name the folder that -o named.")
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise CurateError(
                f"{path} has format_version {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade stream-curate."
            )
        manifest = msgspec.convert(content, Manifest)
        manifest.files = {on_disk(name): file for name, file in manifest.files.items()}
        if manifest.options.trainer in ROWS and PLACEHOLDER in manifest.options.prompt_template:
            return manifest
    except (ValueError, TypeError, KeyError, msgspec.ValidationError, RecursionError):
        pass
    raise BadManifestError(
        f"{path} is damaged, or stream-curate did not write it. Restore it, or build afresh elsewhere."
    )


class BadManifestError(CurateError):
    pass
