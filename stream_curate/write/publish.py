"""The one commit point.

A folder holds a result exactly while it has a manifest. Everything is written and synced in a hidden folder inside
it, so on the same file system. Then a journal lists the renames: the old manifest out, the old data, the other old
files; the new files in, the new data, and the new manifest last. A failure undoes them; after a kill, the next
run does.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.recipe import Recipe
from stream_curate.runtime.disk import Sealed, sync_folder, write_sealed
from stream_curate.runtime.workspace import Workspace, reclaim_scratch, scratch_in
from stream_curate.write.folder import CARD, DATA, MANIFEST, TOP_FILES, is_result_name, load_manifest

_WORKSPACE = ".stream-curate"


class Output:
    def __init__(self, folder: Path, work: Path, recipe: Recipe) -> None:
        self.folder, self._work, self._recipe = folder, work, recipe
        self.staging = work / "staging"
        self.scratch = work / "scratch"
        self.journal = work / "journal"

    def earlier_files(self) -> list[str]:
        """The files of the result that this run replaces. Fails where anything else is in the way."""
        folder, data = self.folder, self.folder / DATA
        present = {name for name in os.listdir(folder) if not name.startswith(".") and name != "lost+found"}
        if not present:
            return []
        if MANIFEST not in present:
            raise CurateError(
                f"{folder} is not empty, and holds no earlier result to overwrite: it has {min(present)}. "
                "Choose an empty or a new folder with -o."
            )
        listed = load_manifest(folder).files
        if not self._recipe.overwrite:
            raise CurateError(
                f"{folder} holds an earlier result. Give --overwrite to replace it, or choose another -o."
            )
        if DATA in present:
            if data.is_symlink() or not data.is_dir() or data.stat().st_dev != folder.stat().st_dev:
                raise CurateError(f"{data} is not a plain folder on the same disk. Move it, or choose another -o.")
            present |= {f"{DATA}/{name}" for name in os.listdir(data)}
        ours = {name for name in present if name in listed and is_result_name(name) and (folder / name).is_file()}
        if CARD in ours and hashlib.sha256((folder / CARD).read_bytes()).hexdigest() != listed[CARD].sha256:
            ours.remove(CARD)  # People edit their cards.
        next_data = re.compile(rf"{DATA}/{re.escape(self._recipe.name)}(-\d+-of-\d+)?\.(parquet|jsonl)")
        for name in sorted(present - ours):
            if name in TOP_FILES or next_data.fullmatch(name):
                raise CurateError(
                    f"{folder / name} is not as stream-curate wrote it, and the result needs that name. "
                    "Move it away, or choose another -o."
                )
        return sorted(ours)

    def commit(self, files: Mapping[str, Sealed], manifest: bytes) -> None:
        new, old = self._work / "new", self._work / "old"
        (new / DATA).mkdir(parents=True)
        old.mkdir()
        for name, file in files.items():
            os.rename(file.path, new / name)
        write_sealed(new / MANIFEST, manifest)

        leaving, arriving = self._plan_renames(list(files))
        draft = write_sealed(self._work / "draft", json.dumps({"leaving": leaving, "arriving": arriving}).encode())
        for folder in (new / DATA, new):
            sync_folder(folder)
        try:
            os.rename(draft.path, self.journal)
            self._sync()
            self._move(leaving, self.folder, old)
            self._move(arriving, new, self.folder)
            self.journal.unlink()
        except BaseException:
            with suppress(OSError):
                self._roll_back()
            raise

    def _plan_renames(self, new_files: list[str]) -> tuple[list[str], list[str]]:
        old_files, data = self.earlier_files(), self.folder / DATA
        old_data, new_data = ([name for name in names if name not in TOP_FILES] for names in (old_files, new_files))
        if data.exists() and len(os.listdir(data)) > len(old_data):
            (self._work / "old" / DATA).mkdir()  # The user has files in there, so ours go one by one.
        else:
            old_data, new_data = [DATA] if data.exists() else [], [DATA]
        old_manifest = [MANIFEST] if (self.folder / MANIFEST).exists() else []
        leaving = [*old_manifest, *old_data, *(name for name in old_files if name in TOP_FILES)]
        return leaving, [*(name for name in new_files if name in TOP_FILES), *new_data, MANIFEST]

    def recover(self) -> None:
        """Deal with a run that was killed."""
        if self.journal.exists() and (self._work / "new" / MANIFEST).exists():
            self._roll_back()
        self.journal.unlink(missing_ok=True)
        if self.scratch.is_symlink():
            reclaim_scratch(self.scratch.readlink().parent)

    def _roll_back(self) -> None:
        """Safe to repeat, and to interrupt."""
        journal = json.loads(self.journal.read_bytes())
        for key, source, target in (
            ("arriving", self.folder, self._work / "new"),
            ("leaving", self._work / "old", self.folder),
        ):
            names = [name for name in reversed(journal[key]) if name in (MANIFEST, DATA) or is_result_name(name)]
            self._move(
                [name for name in names if (source / name).exists() and not (target / name).exists()], source, target
            )
        self.journal.unlink()

    def _move(self, names: list[str], source: Path, target: Path) -> None:
        """Syncs on both sides of the manifest, and at the end, keep this order through a power cut."""
        for name in names:
            if name == MANIFEST:
                self._sync()
            os.rename(source / name, target / name)
            if name in (MANIFEST, names[-1]):
                self._sync()

    def _sync(self) -> None:
        for folder in (self._work, self._work / "old", self.folder / DATA, self.folder):
            if folder.is_dir():
                sync_folder(folder)


@contextmanager
def open_output(folder: Path, recipe: Recipe) -> Iterator[Output]:
    """Lock the folder for this run. On the way out, leave nothing of ours but a committed result."""
    with ExitStack() as stack:
        for missing in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
            missing.mkdir(exist_ok=True)
            stack.callback(_remove_if_empty, missing)
            sync_folder(missing.parent)
        if not folder.is_dir():
            raise CurateError(f"the output {folder} is a file. Name a folder with -o.")
        workspace = Workspace.claim(folder / _WORKSPACE)
        if workspace is None:
            raise CurateError(f"another run is writing to {folder}. Wait for it, or choose another -o.")
        output = Output(folder, workspace.path, recipe)
        stack.callback(lambda: workspace.release() if output.journal.exists() else workspace.remove())
        output.recover()
        workspace.clear()
        output.earlier_files()
        output.staging.mkdir()
        if recipe.scratch is None or Path(recipe.scratch).resolve().is_relative_to(folder):
            output.scratch.mkdir(0o700)
        else:
            scratch = stack.enter_context(scratch_in(Path(recipe.scratch).resolve()))
            with suppress(OSError):  # So that the next run finds it after a kill. Not every file system has links.
                output.scratch.symlink_to(scratch)
            output.scratch = scratch
        yield output


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
