"""Which of a folder's files hold its records. The folder can be on this machine or on the hub."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache

import msgspec

from stream_curate.errors import CurateError
from stream_curate.model.folder import BENCHMARKS, FOLDERS, MANIFEST, on_disk
from stream_curate.model.layouts import layout_of
from stream_curate.model.layouts.layout import Layout
from stream_curate.model.manifest import Manifest
from stream_curate.units import as_typed

_NOT_DATA = re.compile(
    r"(?i)\..*|(readme|licen[cs]e)(\..*)?|desktop\.ini|thumbs\.db|_success|.*\.toml|dataset_(infos?|dict)\.json"
)
_BESIDE_SAVED_DATASET = re.compile(r"state\.json|cache-.*\.arrow")  # The caches are rows that `map` has rewritten.


def walk(folder: str) -> Iterator[str]:
    for name in sorted(os.listdir(folder), key=os.fsencode):
        path = os.path.join(folder, name)
        if not name.startswith("."):
            yield from walk(path) if os.path.isdir(path) and not _NOT_DATA.fullmatch(name) else [path]


def data_files(paths: list[str], read: Callable[[str], bytes | None]) -> dict[str, Layout | None]:
    """Those of `paths` that hold records, each with its layout if it is part of an earlier result.

    `read` gives the bytes of a file in or above the folder, if it exists.
    """
    present = set(paths)
    found: dict[str, Layout | None] = {}

    @cache
    def result_in(folder: str) -> Manifest | None:
        try:
            manifest = msgspec.json.decode(read(os.path.join(folder, MANIFEST)) or b"", type=Manifest)
        except (ValueError, msgspec.MsgspecError, RecursionError):
            return None
        manifest.files = {os.path.join(folder, on_disk(name)): file for name, file in manifest.files.items()}
        folders = {os.path.dirname(path) for path in paths}
        for path in manifest.files.keys() - present:
            if path.endswith(".parquet") and (folder in folders or os.path.dirname(path) in folders):
                raise CurateError(f"{as_typed(path)} is missing from an earlier result. Restore it, or build again.")
        return manifest

    for path in paths:
        folder, name = os.path.split(path)
        subfolder = os.path.basename(folder)
        root = os.path.dirname(folder) if subfolder in FOLDERS else folder
        manifest = result_in(root) if subfolder in FOLDERS or os.path.join(root, MANIFEST) in present else None
        if manifest and (path in manifest.files or name == MANIFEST):
            # Its JSONL repeats its parquet, and its benchmarks are none of its rows, unless they alone are asked for.
            if name.endswith(".parquet") and not (subfolder == BENCHMARKS and os.path.join(root, MANIFEST) in present):
                found[path] = layout_of(manifest)
        elif not _NOT_DATA.fullmatch(name) and not (
            _BESIDE_SAVED_DATASET.fullmatch(name) and os.path.join(folder, "dataset_info.json") in present
        ):
            found[path] = None
    return found
