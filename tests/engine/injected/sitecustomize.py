"""Loaded by every process of a run that has this folder on its path: fails, or dies at, the run's Nth operation.

FAULT is `ACTION N LOG`. The log gets a byte for each write, sync, rename and statement of the index, in any process.
"""

import errno
import os
import signal
import sqlite3

ACTION, WHEN, LOG = os.environ["FAULT"].split(" ", 2)
_log, _write = os.open(LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND), os.write


def _due(kind):
    if ACTION == "kill" and kind in b"wi":  # Only the syncs and renames change what is visible.
        return False
    _write(_log, kind)
    due = os.lseek(_log, 0, os.SEEK_CUR) == int(WHEN)
    if due and ACTION != "fail":
        os.kill(os.getpid(), signal.SIGKILL if ACTION == "kill" else signal.SIGTERM)
    return due and ACTION == "fail"


def _faulty(call, kind):
    def wrapper(target, *arguments):
        if target != 2 and _due(kind):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), None if isinstance(target, int) else target)
        return call(target, *arguments)

    return wrapper


class _Cursor(sqlite3.Cursor):
    def execute(self, statement, *arguments):
        if _due(b"i"):
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error
        return super().execute(statement, *arguments)


class _Connection(sqlite3.Connection):
    def cursor(self):
        return super().cursor(_Cursor)


_connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **settings: _connect(*arguments, **settings, factory=_Connection)
os.write, os.fsync, os.rename = _faulty(os.write, b"w"), _faulty(os.fsync, b"s"), _faulty(os.rename, b"r")
