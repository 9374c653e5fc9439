"""The one commit point.

A folder holds a result exactly while it has a manifest. Everything is written and synced in a hidden folder inside
it, so on the same file system. Then a journal lists the renames: the old manifest out, the old rows, the other old
files; whatever the user edited, aside; the new files in, the new rows, and the new manifest last. A failure undoes
them; after a kill, the next run does.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.model.folder import FOLDERS, MANIFEST, TOP_FILES, is_result_name, names_within
from stream_curate.recipe import Recipe
from stream_curate.runtime.disk import Sealed, sync_folder, write_sealed
from stream_curate.runtime.workspace import Workspace, reclaim_scratch, scratch_in
from stream_curate.write.overwrite import earlier_files, names_aside

_WORKSPACE = ".stream-curate"


class Output:
    def __init__(self, folder: Path, work: Path, recipe: Recipe) -> None:
        self.folder, self._work, self._recipe = folder, work, recipe
        self.staging = work / "staging"
        self.scratch = work / "scratch"
        self.journal = work / "journal"

    def commit(self, files: Mapping[str, Sealed], manifest: bytes) -> list[str]:
        """Returns a warning for each file of the user's that had to give up its name."""
        new, old = self._work / "new", self._work / "old"
        new_folders = sorted({(new / name).parent for name in files} | {new})
        for folder in (*new_folders, old):
            folder.mkdir()
        for name, file in files.items():
            os.rename(file.path, new / name)
        write_sealed(new / MANIFEST, manifest)

        old_files = earlier_files(self.folder, self._recipe)
        aside = names_aside(self.folder, sorted(files.keys() - set(old_files)))
        leaving, arriving = self._plan_renames(old_files, list(files))
        plan = {"leaving": leaving, "aside": aside, "arriving": arriving}
        draft = write_sealed(self._work / "draft", json.dumps(plan).encode())
        for folder in new_folders:
            sync_folder(folder)
        try:
            os.rename(draft.path, self.journal)
            self._sync()
            self._move(leaving, self.folder, old)
            for name, other in aside.items():
                os.rename(self.folder / name, self.folder / other)
                self._sync()
            self._move(arriving, new, self.folder)
            self.journal.unlink()
        except BaseException:
            with suppress(OSError):
                self._roll_back()
            raise
        return [
            f"your {name} is now {self.folder / other}, since the new result needs that name. Carry your edits over."
            for name, other in aside.items()
        ]

    def _plan_renames(self, old_files: list[str], new_files: list[str]) -> tuple[list[str], list[str]]:
        """A folder of rows moves whole where it can, so that no reader ever sees some of its shards."""
        old_rows, new_rows = [], []
        for folder in FOLDERS:
            old, new = ([name for name in names if name.startswith(f"{folder}/")] for names in (old_files, new_files))
            if len(names_within(self.folder, folder)) > len(old):
                (self._work / "old" / folder).mkdir()  # The user has files in there, so ours go one by one.
            elif old or new:
                old, new = [folder] if (self.folder / folder).exists() else [], [folder] if new else []
            old_rows += old
            new_rows += new
        old_manifest = [MANIFEST] if (self.folder / MANIFEST).exists() else []
        leaving = [*old_manifest, *old_rows, *(name for name in old_files if name in TOP_FILES)]
        return leaving, [*(name for name in new_files if name in TOP_FILES), *reversed(new_rows), MANIFEST]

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
        self._move_back(journal["arriving"], self.folder, self._work / "new")
        for name, other in journal.get("aside", {}).items():
            is_ours = is_result_name(name) and Path(other).parent == Path(name).parent
            if is_ours and os.path.lexists(self.folder / other) and not os.path.lexists(self.folder / name):
                os.rename(self.folder / other, self.folder / name)
        self._move_back(journal["leaving"], self._work / "old", self.folder)
        self.journal.unlink()

    def _move_back(self, names: list[str], source: Path, target: Path) -> None:
        ours = (name for name in reversed(names) if name in (MANIFEST, *FOLDERS) or is_result_name(name))
        moved = [name for name in ours if os.path.lexists(source / name) and not os.path.lexists(target / name)]
        self._move(moved, source, target)

    def _move(self, names: list[str], source: Path, target: Path) -> None:
        """Syncs on both sides of the manifest, and at the end, keep this order through a power cut."""
        for name in names:
            if name == MANIFEST:
                self._sync()
            os.rename(source / name, target / name)
            if name in (MANIFEST, names[-1]):
                self._sync()

    def _sync(self) -> None:
        for folder in (self._work, self._work / "old", *(self.folder / name for name in FOLDERS), self.folder):
            if folder.is_dir():
                sync_folder(folder)


@contextmanager
def open_output(folder: Path, recipe: Recipe) -> Iterator[Output]:
    """Lock the folder for this run. On the way out, leave nothing of ours but a committed result."""
    with ExitStack() as stack:
        for missing in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
            stack.callback(_remove_if_empty, missing)
            missing.mkdir(exist_ok=True)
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
        earlier_files(folder, recipe)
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
