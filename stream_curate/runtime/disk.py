"""Writing files so that every failure names its file, and syncing them."""

import errno
import fcntl
import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from isal.isal_zlib import crc32

from stream_curate.errors import DamagedScratchError
from stream_curate.units import MIB, Buffer

_WRITE_BEHIND = 16 * MIB  # A sink starts to sync each time that it has this much more.
_CHECKED_AT_ONCE = MIB // 4


def fresh_path(folder: Path, suffix: str) -> str:
    """A name that no other task, and no repeat of this one, will use."""
    return f"{folder}/{os.urandom(8).hex()}.{suffix}"


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Errors on an open file carry no path: add it."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or os.fspath(path)
        raise


class NewFile:
    """An unbuffered file that did not exist before."""

    def __init__(self, path: str | Path) -> None:
        self.path = os.fspath(path)
        self.size = 0
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)

    def write(self, data: Buffer) -> None:
        rest = memoryview(data).cast("B")
        self.size += len(rest)
        with naming(self.path):
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:
            with naming(self.path):
                os.close(descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ScratchFile(NewFile):
    """Keeps a checksum, for whoever reads it back."""

    crc = 0

    def write(self, data: Buffer) -> None:
        self.crc = crc32(data, self.crc)
        super().write(data)


def read_exactly(path: str, buffer: Buffer, offset: int) -> None:
    """Open the file for each read, so that a merge of any width needs one descriptor."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        raise DamagedScratchError(path) from None
    try:
        if os.preadv(descriptor, [buffer], offset) != len(buffer):
            raise DamagedScratchError(path)
    except OSError:
        with naming(path):
            raise
    finally:
        os.close(descriptor)


def check_scratch_file(path: str, size: int, expected: int) -> None:
    crc, buffer = 0, memoryview(bytearray(min(size, _CHECKED_AT_ONCE)))
    for offset in range(0, size, _CHECKED_AT_ONCE):
        read_exactly(path, buffer[: size - offset], offset)
        crc = crc32(buffer[: size - offset], crc)
    if crc != expected:
        raise DamagedScratchError(path)


@dataclass(frozen=True)
class Sealed:
    """A complete file, safe on disk."""

    path: str
    sha256: str
    size: int


class Sink(NewFile):
    """A file of the result. It is hashed and synced while it is written, so that little is left to do at the end."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self._hash = hashlib.sha256()
        self._syncer = ThreadPoolExecutor(1)
        self._syncing: Future[None] | None = None
        self._synced_size = 0

    def write(self, data: Buffer) -> None:
        self._hash.update(data)
        super().write(data)
        if self.size - self._synced_size >= _WRITE_BEHIND and (not self._syncing or self._syncing.done()):
            self._finish_syncing()
            self._syncing, self._synced_size = self._syncer.submit(self._sync_so_far), self.size

    def _sync_so_far(self) -> None:
        with naming(self.path):
            os.fsync(self._descriptor)
        if hasattr(os, "posix_fadvise"):  # This leaves the page cache to the scratch files.
            os.posix_fadvise(self._descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def _finish_syncing(self) -> None:
        """The system reports a failed write to only one sync, so no result may be dropped."""
        if self._syncing:
            self._syncing.result()

    def seal(self) -> Sealed:
        self._finish_syncing()
        with naming(self.path):
            _sync(self._descriptor)
        self.close()
        return Sealed(self.path, self._hash.hexdigest(), self.size)

    def close(self) -> None:
        self._syncer.shutdown()
        super().close()


def write_sealed(path: str | Path, data: bytes) -> Sealed:
    with Sink(path) as sink:
        sink.write(data)
        return sink.seal()


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with naming(folder):
            _sync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems have no way to sync a folder.
            raise
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache, which a power cut loses. F_FULLFSYNC empties that too."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):  # Network file systems lack it.
                raise
    os.fsync(descriptor)
