"""From the paths that were given to the list of files to read."""

import errno
import os
import re
import stat
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from stream_curate.errors import CurateError
from stream_curate.model.layouts.layout import Layout
from stream_curate.read.folders import data_files, walk
from stream_curate.read.splits import refuse_mixed_splits
from stream_curate.runtime.progress import Progress
from stream_curate.units import KIB, as_typed

STDIN = "-"

Identity = tuple[int, int] | tuple[str, str]  # A device and an inode, or a commit on the hub and a path in it.

_ONE_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{[ \t\r]*\n")
_LARGEST_MEMBER = 256 * KIB
SILENT = Progress()


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # As messages and rejects show it.
    path: str
    size: int | None  # Set where `path` is a regular file, which any process can open again.
    identity: Identity
    encoding: str | None = None  # Of its text, if that has no byte-order mark and is not UTF-8.
    commit: str | None = None  # Of its repository, if it was fetched from the Hugging Face hub.
    layout: Layout | None = field(default=None, compare=False)  # Of its rows, if it is part of an earlier result.
    members: tuple["Source", ...] = ()  # If it is a folder of one record a file. It is then read like a pipe.

    @property
    def files(self) -> tuple["Source", ...]:
        return self.members or (self,)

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


def find_lists(paths: Sequence[str], progress: Progress = SILENT) -> list[Source]:
    """Blocklists or evaluation files, each once."""
    return list({source.identity: source for path in paths for source in expand(path, progress)}.values())


def expand(
    given: str, progress: Progress = SILENT, leave_out: Container[Identity] = (), check_splits: bool = False
) -> list[Source]:
    """The sources that one path stands for. Of a folder's files, those to `leave_out` are not among them."""
    if given.startswith("hf://"):
        return _from_hub(given, progress, leave_out, check_splits)
    if given == STDIN or not os.path.isdir(given):
        return [locate(given)]
    layouts = data_files(list(walk(given)), lambda path: Path(path).read_bytes() if os.path.isfile(path) else None)
    sources = {path: replace(locate(path), layout=layout) for path, layout in layouts.items()}
    wanted = [path for path, source in sources.items() if source.identity not in leave_out]
    if check_splits:
        refuse_mixed_splits(given, given, wanted, list(layouts))
    return _grouped(given, [sources[path] for path in wanted])


def _from_hub(given: str, progress: Progress, leave_out: Container[Identity], check_splits: bool) -> list[Source]:
    from stream_curate.read.hub import HubDataset

    dataset = HubDataset(given, progress)
    paths = dataset.paths()
    layouts: dict[str, Layout | None] = {given: None} if paths == [given] else data_files(paths, dataset.read)
    wanted = [path for path in layouts if path == given or dataset.identity(path) not in leave_out]
    if check_splits and paths != [given]:
        folder = re.sub(r"[^/]*[*?\[].*", "", given)  # Where a pattern starts.
        refuse_mixed_splits(given, folder, wanted, list(layouts))
    return _grouped(
        given,
        [
            replace(
                locate(place), name=path, identity=dataset.identity(path), commit=dataset.commit, layout=layouts[path]
            )
            for path, place in zip(wanted, dataset.fetch(wanted), strict=True)
        ],
    )


def _grouped(folder: str, sources: list[Source]) -> list[Source]:
    """Files of one pretty-printed object each, as MATH has 12,500 of, become one source in the place of the first."""
    if not sources:
        raise CurateError(f"the folder {as_typed(folder)} holds no files to read. Check the path.")
    members = tuple(filter(_is_one_object, sources))
    if len(members) < min(2, len(sources)):  # A lone one among other files is more likely a description of them.
        return sources
    group, rest = replace(members[0], name=as_typed(folder).rstrip("/"), size=None, members=members), set(members[1:])
    return [group if source is members[0] else source for source in sources if source not in rest]


def _is_one_object(source: Source) -> bool:
    if not source.size or source.size > _LARGEST_MEMBER:
        return False
    with source.open() as file:
        text = file.read()
    return bool(_ONE_OBJECT.match(text)) and not re.search(rb"\n\}\s*\{", text) and b'\n{"' not in text


def total_size(sources: Sequence[Source]) -> int | None:
    """None where there is a pipe among them."""
    sizes = [source.size for source in sources if source.size is not None]
    return sum(sizes) if len(sizes) == len(sources) else None
