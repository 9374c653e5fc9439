"""A file that is read more than once, and must not change in between: an input, or a spool, its copy in scratch."""

import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.read.sources import Source
from stream_curate.runtime.disk import ScratchFile, check_scratch_file, fresh_path


@dataclass(frozen=True)
class Stored:
    source: Source
    path: str
    stamp: tuple[int, int]
    crc: int | None = None  # Of a spool that is no longer needed once it has been read.

    @property
    def size(self) -> int:
        return self.stamp[0]

    def mapped(self) -> mmap.mmap:
        """What has been read of it counts as memory until `madvise` lets it go."""
        with open(self.path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def check(self) -> None:
        if self.crc is not None:
            check_scratch_file(self.path, self.size, self.crc)
        elif stamp_of(self.path) != self.stamp:
            raise CurateError(
                f"{self.source.name} changed while it was being read. Run again when nothing is writing to it."
            )

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Around reading it. A file that changed can seem damaged in any way, so the change is what is reported."""
        try:
            yield
        except CurateError:
            self.check()
            raise
        self.check()

    def discard(self) -> None:
        if self.crc is not None:
            os.unlink(self.path)


def stamp_of(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def spool(source: Source, chunks: Iterable[bytes], scratch: Path) -> Stored:
    with ScratchFile(fresh_path(scratch, "spool")) as file:
        for chunk in chunks:
            file.write(chunk)
            del chunk  # It is freed before the next is made.
    return Stored(source, file.path, stamp_of(file.path), file.crc)
