"""From the paths that were given to the list of files to read."""

import errno
import os
import re
import stat
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from stream_curate.errors import CurateError
from stream_curate.units import as_typed

STDIN = "-"

_NOT_DATA = re.compile(r"(?i)(readme|licen[cs]e)(\..*)?|desktop\.ini|thumbs\.db|_success")


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # As messages and rejects show it.
    path: str
    size: int | None  # Set where `path` is a regular file, which any process can open again.
    identity: tuple[int, int]
    encoding: str | None = None  # Of its text, if that has no byte-order mark and is not UTF-8.
    commit: str | None = None  # Of its repository, if it was fetched from the Hugging Face hub.

    def open(self) -> BinaryIO:
        return open(0 if self.path == STDIN else self.path, "rb", buffering=0, closefd=self.path != STDIN)


def locate(path: str) -> Source:
    """Look at a file without opening it: opening a named pipe would wait for its writer."""
    if path == STDIN:
        status = os.fstat(0)
        return Source("<stdin>", STDIN, None, (status.st_dev, status.st_ino))
    status = os.stat(path)
    if not os.access(path, os.R_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
    real = os.path.realpath(path)
    regular = stat.S_ISREG(status.st_mode) and os.path.isfile(real) and not real.startswith("/dev/fd/")
    identity = (status.st_dev, status.st_ino)
    return Source(as_typed(path), real if regular else path, status.st_size if regular else None, identity)


def find_lists(paths: Sequence[str]) -> list[Source]:
    """Blocklists or evaluation files, each once."""
    return list({source.identity: source for path in paths for source in expand(path)}.values())


def expand(path: str, leave_out: Container[tuple[int, int]] = ()) -> list[Source]:
    if path == STDIN or not os.path.isdir(path):
        return [locate(path)]
    found = [source for source in map(locate, _walk(path)) if source.identity not in leave_out]
    if not found:
        raise CurateError(f"the folder {as_typed(path)} holds no files to read. Check the path.")
    return found


def _walk(folder: str) -> Iterator[str]:
    for name in sorted(os.listdir(folder), key=os.fsencode):
        path = os.path.join(folder, name)
        if name.startswith(".") or _NOT_DATA.fullmatch(name):
            continue
        yield from _walk(path) if os.path.isdir(path) else [path]


def total_size(sources: Sequence[Source]) -> int | None:
    """None where there is a pipe among them."""
    sizes = [source.size for source in sources if source.size is not None]
    return sum(sizes) if len(sizes) == len(sources) else None
