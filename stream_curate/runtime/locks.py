"""Making sure that only one run at a time uses a folder, and that a dead run does not keep it.

A run takes `flock` on a file in the folder, which the system gives up however the run ends. Some shared file systems
have no locks (Lustre mounted without them, NFS without its lock service). So each run also leaves a signature, an
empty file named after the run, and then looks for those of others. Of two runs that overlap, at least one sees the
other.
"""

import errno
import fcntl
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.runtime.disk import naming

_LOCK = "lock"
_SIGNATURE = re.compile(r"run-(?P<lock>locked|unlocked)-(?P<pid>\d{1,9})-[0-9a-f]+@(?P<machine>(?P<host>[^@]*)@.*)")
_LONGEST_HOST = 64  # This keeps a signature within the limit on a file's name.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


class InUseError(CurateError):
    """Another run may have the folder, and there is no lock to tell by."""


def is_part_of_lock(name: str) -> bool:
    return name == _LOCK or bool(_SIGNATURE.fullmatch(name))


def remove_if_unused(folder: Path) -> None:
    """Undo an attempt to lock a new folder. One that any run has signed or worked in stays."""
    if not folder.is_symlink() and os.listdir(folder) == [_LOCK]:
        _remove(folder / _LOCK)
    folder.rmdir()


class FolderLock:
    """Held from its making until `release`.

    Where another run has the folder, making it raises `BlockingIOError` or `InUseError`. Where that run is just
    removing the folder, it raises `FileNotFoundError`.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / _LOCK
        with ExitStack() as undo, naming(self._path):
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            undo.callback(os.close, descriptor)
            locked = _lock(descriptor)
            mine = folder / f"run-{'locked' if locked else 'unlocked'}-{os.getpid()}-{os.urandom(4).hex()}@{_machine()}"
            undo.callback(_remove, mine)
            mine.touch()
            others = [found for name in os.listdir(folder) if name != mine.name and (found := _SIGNATURE.match(name))]
            if not os.path.samestat(os.fstat(descriptor), self._path.stat()):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            for other in others:  # One that had the lock which this run now holds is dead.
                if not (locked and other["lock"] == "locked") and not _has_ended(other):
                    raise InUseError(
                        f"another run is writing to {folder.parent}, or was killed there: process {other['pid']} on "
                        f"{other['host']}. The file system gives no locks (flock) to tell which. Wait for that run, "
                        f"or if it is gone, remove {folder / other[0]} and run again."
                    )
                _remove(folder / other[0])
            self._undo = undo.pop_all()

    def unlink(self) -> None:
        """Before `release`, so that no other run can lock a file that is about to go."""
        _remove(self._path)

    def release(self) -> None:
        self._undo.close()


def _lock(descriptor: int) -> bool:
    """False where the file system has no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in _NO_LOCKS:
            return False
        raise
    return True


def _machine() -> str:
    """Equal for two runs only if a process id means the same to both: the same host, boot and container."""
    boot = container = ""
    with suppress(OSError):  # Only Linux has these.
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        container = str(os.stat("/proc/self/ns/pid").st_ino)
    return "@".join(
        re.sub(r"[^A-Za-z0-9.-]", "", part) for part in (os.uname().nodename[:_LONGEST_HOST], boot, container)
    )


def _has_ended(run: re.Match[str]) -> bool:
    """Of a run on another machine, that cannot be known."""
    if run["machine"] != _machine():
        return False
    try:
        os.kill(int(run["pid"]), 0)  # Signal 0 only asks whether the process exists.
    except OSError as error:
        return error.errno == errno.ESRCH
    return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
