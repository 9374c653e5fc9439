"""Telling the files of an earlier result from the user's own, which no run may lose."""

import hashlib
import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.model.folder import (
    BENCHMARKS,
    DATA,
    EDITABLE,
    FOLDERS,
    MANIFEST,
    TOP_FILES,
    VALIDATION,
    is_result_name,
    is_shard_of,
    load_manifest,
    names_within,
)
from stream_curate.recipe import Recipe


def earlier_files(folder: Path, recipe: Recipe) -> list[str]:
    """The files of the result that this run replaces. Fails where anything else is known to be in the way."""
    present = {name for name in os.listdir(folder) if not name.startswith(".") and name != "lost+found"}
    if not present:
        return []
    if MANIFEST not in present:
        raise CurateError(
            f"{folder} is not empty, and holds no earlier result to overwrite: it has {min(present)}. "
            "Choose an empty or a new folder with -o."
        )
    listed = load_manifest(folder).files
    if not recipe.overwrite:
        raise CurateError(f"{folder} holds an earlier result. Give --overwrite to replace it, or choose another -o.")
    needed = {DATA: True, VALIDATION: bool(recipe.validation), BENCHMARKS: recipe.benchmarks}
    for name in sorted(present.intersection(FOLDERS)):
        path = folder / name
        if not path.is_symlink() and path.is_dir() and path.stat().st_dev == folder.stat().st_dev:
            present.update(names_within(folder, name))
        elif needed[name] or any(file.startswith(f"{name}/") for file in listed):
            raise CurateError(f"{path} is not a plain folder on the same disk. Move it, or choose another -o.")
    ours = {name for name in present if name in listed and is_result_name(name) and (folder / name).is_file()}
    ours -= {name for name in ours.intersection(EDITABLE) if _sha256(folder / name) != listed[name].sha256}
    for name in sorted(present - ours - set(EDITABLE)):
        if name in TOP_FILES or (is_shard_of(recipe.name, name) and needed[name.partition("/")[0]]):
            raise CurateError(
                f"{folder / name} is not as stream-curate wrote it, and the result needs that name. "
                "Move it away, or choose another -o."
            )
    return sorted(ours)


def names_aside(folder: Path, needed: Iterable[str]) -> dict[str, str]:
    """A free name, such as README.saved-1.md, for each file that has one of the names that are needed."""

    def free_name(name: str) -> str:
        stem, suffix = os.path.splitext(name)
        return next(other for n in count(1) if not os.path.lexists(folder / (other := f"{stem}.saved-{n}{suffix}")))

    return {name: free_name(name) for name in needed if os.path.lexists(folder / name)}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
