"""From the paths that were given to the list of files to read."""

import errno
import os
import re
import stat
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from stream_curate.errors import CurateError
from stream_curate.units import as_typed

STDIN = "-"

_NOT_DATA = re.compile(r"(?i)(readme|licen[cs]e)(\..*)?|desktop\.ini|thumbs\.db|_success")

Stamp = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # As messages and rejects show it.
    path: str
    size: int | None  # Set where `path` is a regular file, which any process can open again.
    identity: tuple[int, int]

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
    return list({source.identity: source for path in paths for source in _expand(path)}.values())


def _expand(path: str, leave_out: Container[tuple[int, int]] = ()) -> list[Source]:
    if path == STDIN or not os.path.isdir(path):
        return [locate(path)]
    found = [source for source in map(locate, _walk(path)) if source.identity not in leave_out]
    if not found:
        raise CurateError(f"the folder {as_typed(path)} holds no files to read. Check the path.")
    return found


def find_sources(inputs: Sequence[str], lists: Sequence[Source] = (), output: Path | None = None) -> list[Source]:
    """The inputs' files in reading order. `lists` are the run's blocklists and evaluation files."""
    list_identities = {source.identity for source in lists}
    sources: dict[tuple[int, int], Source] = {}
    for given in inputs:
        for source in _expand(given, list_identities):
            if source.identity in sources:
                first = sources[source.identity].name
                raise CurateError(f"{first} and {source.name} are the same file. Give each input once.")
            if source.size is None and source.identity in list_identities:
                raise CurateError(f"{source.name} can be read only once. Save the list to a file, and name that.")
            if output and source.path != STDIN and Path(source.path).is_relative_to(output):
                raise CurateError(f"the input {source.name} is inside the output folder. Choose another -o.")
            sources[source.identity] = source
    return list(sources.values())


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


def stamp_of(path: str) -> Stamp:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def check_unchanged(name: str, path: str, stamp: Stamp) -> None:
    if stamp_of(path) != stamp:
        raise CurateError(f"{name} changed while it was being read. Run again when nothing is writing to it.")
