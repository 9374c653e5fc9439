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
from sqlitedict import SqliteDict

from stream_curate.errors import DamagedScratchError
from stream_curate.runtime.disk import fresh_path
from stream_curate.sort.runs import Rows, RowType

logging.getLogger("sqlitedict").setLevel(logging.CRITICAL)  # It logs each error with a traceback, then raises it.


class Pages:
    """Sorted rows, stored a page at a time: a call to sqlitedict costs as much as scanning fifty records."""

    def __init__(self, scratch: Path) -> None:
        self._path = fresh_path(scratch, "index")
        self._pages = 0
        self._row_type: RowType | None = None
        with self._errors_explained():
            # Raw bytes, as pickles are unsafe. With a journal or without autocommit, a full disk makes it hang.
            self._store = SqliteDict(
                self._path, autocommit=True, journal_mode="OFF", encode=bytes, decode=bytes, outer_stack=False
            )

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
            code = errno.ENOSPC if "full" in str(error) else errno.EIO
            cause = os.strerror(code) if code == errno.ENOSPC else f"{error} (a file size limit causes this too)"
            raise OSError(code, cause, self._path) from error
        except (sqlite3.Error, RuntimeError) as error:
            raise DamagedScratchError(self._path) from error
