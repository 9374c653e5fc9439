"""Private folders for work in progress. Each holds a lock while its run lives, so that leftovers can be told apart."""

import fcntl
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stream_curate.errors import CurateError

_SCRATCH_NAME = re.compile(r"\.stream-curate-[0-9a-f]{16}")


class Workspace:
    def __init__(self, path: Path, lock: int) -> None:
        self.path, self._lock = path, lock

    @classmethod
    def claim(cls, path: Path) -> "Workspace | None":
        """Make the folder, or take over a dead run's. None where a live run has it."""
        while True:
            with suppress(FileExistsError):
                path.mkdir(0o700)
            with suppress(FileNotFoundError):  # Its last owner was just removing it.
                if not stat.S_ISDIR(path.lstat().st_mode):
                    raise CurateError(f"{path} is in the way. Move it, or choose another folder.")
                lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
                claimed = False
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if claimed := os.path.samestat(os.fstat(lock), os.stat(path / "lock")):
                        return cls(path, lock)
                except BlockingIOError:
                    return None
                finally:
                    if not claimed:
                        os.close(lock)

    def clear(self) -> None:
        for _ in range(3):  # A task that is being stopped can still add a file.
            for entry in self.path.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry, ignore_errors=True)
                elif entry.name != "lock":
                    entry.unlink(missing_ok=True)

    def remove(self) -> None:
        """What cannot be removed now is left for the next run."""
        try:
            with suppress(OSError):
                self.clear()
        finally:  # Again, in case a signal cut that short.
            with suppress(OSError):
                self.clear()
                (self.path / "lock").unlink()
                self.path.rmdir()
            self.release()

    def release(self) -> None:
        os.close(self._lock)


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
    while not (workspace := Workspace.claim(parent / f".stream-curate-{os.urandom(8).hex()}")):
        pass  # Another run took it for a leftover before it was locked.
    try:
        yield workspace.path
    finally:
        workspace.remove()
