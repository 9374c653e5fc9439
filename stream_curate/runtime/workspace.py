"""Private folders for work in progress. Each holds a lock while its run lives, so that leftovers can be told apart."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.runtime.locks import FolderLock, InUseError, is_part_of_lock, remove_if_unused

_SCRATCH_NAME = re.compile(r"\.stream-curate-[0-9a-f]{16}")
_SWEEPS = 3  # A task that is being stopped can still add a file, so one sweep may not empty a folder.
_REMOVED_BUT_OPEN = ".nfs"  # NFS renames a file that is removed while open, and removes it when it is closed.


class Workspace:
    def __init__(self, path: Path, lock: FolderLock) -> None:
        self.path, self._lock = path, lock

    @classmethod
    def claim(cls, path: Path) -> "Workspace | None":
        """Make the folder, or take over a dead run's. None where a live run has it."""
        try:
            while True:
                with suppress(FileExistsError):
                    path.mkdir(0o700)
                with suppress(FileNotFoundError):  # Its last owner was just removing it.
                    if not stat.S_ISDIR(path.lstat().st_mode):
                        raise CurateError(f"{path} is in the way. Move it, or choose another folder.")
                    return cls(path, FolderLock(path))
        except BlockingIOError:
            return None
        except BaseException:
            with suppress(OSError):
                remove_if_unused(path)
            raise

    def clear(self) -> None:
        for _ in range(_SWEEPS):
            for entry in self.path.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry, ignore_errors=True)
                elif not is_part_of_lock(entry.name) and not entry.name.startswith(_REMOVED_BUT_OPEN):
                    entry.unlink(missing_ok=True)

    def remove(self) -> None:
        """What cannot be removed now is left for the next run."""
        try:
            with suppress(OSError):
                self.clear()
        finally:  # Again, in case a signal cut that short.
            with suppress(OSError):
                self.clear()
            self._lock.unlink()
            self.release()  # On NFS, the folder is not empty until the lock is closed.
            with suppress(OSError):
                self.path.rmdir()

    def release(self) -> None:
        self._lock.release()


def reclaim_scratch(parent: Path) -> None:
    """Remove what this user's dead runs left in `parent`."""
    for path in parent.glob(".stream-curate-*"):
        with suppress(OSError, CurateError):
            ours = _SCRATCH_NAME.fullmatch(path.name) and path.lstat().st_uid == os.getuid()
            if ours and (leftover := Workspace.claim(path)):
                leftover.remove()


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    reclaim_scratch(parent)
    workspace = None
    while not workspace:  # Another run can take the new folder for a leftover before it is locked.
        with suppress(InUseError):
            workspace = Workspace.claim(parent / f".stream-curate-{os.urandom(8).hex()}")
    try:
        yield workspace.path
    finally:
        workspace.remove()
