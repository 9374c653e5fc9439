"""Failures that the user can mend. Each message names the cause and the remedy."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class CurateError(Exception):
    """The run failed, and published nothing.

    Each argument is one line of the message. A terminal shows a line break inside one, as in a file's name, as `\\n`.
    """

    exit_code = 1

    @property
    def lines(self) -> list[str]:
        return list(map(str, self.args))

    def __str__(self) -> str:
        return "\n".join(self.lines)


class UsageError(CurateError):
    """The options are wrong, whatever the input holds."""

    exit_code = 2


class DamagedScratchError(CurateError):
    """A scratch file is not as it was written. The one argument is its path."""

    @property
    def lines(self) -> list[str]:
        return [
            f"the scratch file {self.args[0]} was damaged or removed during the run. "
            "Check that disk and whatever cleans it, or choose another with --scratch."
        ]


class CurateWarning(UserWarning):
    """The run succeeded, but something about it deserves a look."""


_NO_ROOM = "Free some space there, or put --scratch or -o on a larger disk."
_NO_ACCESS = "Check its permissions, or choose another path."
_REMEDIES = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: "Raise the file size limit (ulimit -f); for a data file, a lower --shard-size will do.",
    errno.EACCES: _NO_ACCESS,
    errno.EPERM: _NO_ACCESS,
    errno.EROFS: "Choose a folder that can be written to.",
    errno.ENOENT: "Check the path, and that nothing removes it during the run.",
    errno.EISDIR: "Name a file there, not a folder.",
    errno.ELOOP: "Remove the link that leads in a circle.",
    errno.ENOTDIR: "Check the path.",
    errno.EEXIST: "Choose another path.",
    errno.EMFILE: "Raise the limit on open files (ulimit -n), or lower --workers.",
}


@contextmanager
def system_errors_explained() -> Iterator[None]:
    """Turn the operating system's refusals into messages with a remedy."""
    try:
        yield
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        remedy = _REMEDIES.get(error.errno or 0, "Check the disk, then run again.")
        raise CurateError(f"{place}{error.strerror or error}. {remedy}") from error
    except MemoryError as error:
        raise CurateError("the system ran out of memory. Free some, or lower --memory or --workers.") from error
