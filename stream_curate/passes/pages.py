"""Pages of the index in sqlitedict. The library is unmaintained, so no other module touches it."""

import errno
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from isal.isal_zlib import crc32
from sqlitedict import SqliteDict, SqliteMultithread

from stream_curate.errors import DamagedScratchError
from stream_curate.runtime.disk import fresh_path
from stream_curate.sort.runs import Rows, RowType

logging.getLogger("sqlitedict").setLevel(logging.CRITICAL)  # It logs each error with a traceback, then raises it.


class _Thread(SqliteMultithread):  # type: ignore[misc]
    def __init__(self, filename: str, connection: sqlite3.Connection) -> None:
        self._connection = connection
        super().__init__(filename, autocommit=True, journal_mode="OFF", outer_stack=False)

    def _connect(self) -> tuple[sqlite3.Connection, sqlite3.Cursor]:
        return self._connection, self._connection.cursor()


class _Store(SqliteDict):  # type: ignore[misc]
    """Takes none of SQLite's file locks: one task alone uses a file, and some shared file systems have no locks."""

    def _new_conn(self) -> object:
        address = f"{Path(self.filename).absolute().as_uri()}?nolock=1"
        connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        return _Thread(self.filename, connection)


class Pages:
    """Sorted rows, stored a page at a time: a call to sqlitedict costs as much as scanning fifty records."""

    def __init__(self, scratch: Path) -> None:
        self._path = fresh_path(scratch, "index")
        self._pages = 0
        self._row_type: RowType | None = None
        with self._errors_explained():
            # Raw bytes, as pickles are unsafe. With a journal or without autocommit, a full disk makes it hang.
            self._store = _Store(self._path, autocommit=True, encode=bytes, decode=bytes)

    def append(self, rows: Rows) -> None:
        if len(rows):
            data, self._row_type = rows.tobytes(), rows.dtype
            with self._errors_explained():
                self._store[str(self._pages)] = crc32(data).to_bytes(4) + data
            self._pages += 1

    def __iter__(self) -> Iterator[Rows]:
        for number in range(self._pages):  # Not `values()`, which loads every page at once.
            with self._errors_explained():
                page = self._store.get(str(number), b"?")
            if crc32(page[4:]).to_bytes(4) != page[:4]:
                raise DamagedScratchError(self._path)
            yield np.frombuffer(page, self._row_type, offset=4)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close(force=True)  # Without waiting for its thread, which an error may have ended.
        Path(self._path).unlink(missing_ok=True)

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
            cause = os.strerror(code) if code == errno.ENOSPC else f"{error} (a file size limit causes this too)"
            raise OSError(code, cause, self._path) from error
        except (sqlite3.Error, RuntimeError) as error:
            raise DamagedScratchError(self._path) from error
