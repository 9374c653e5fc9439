"""File systems that are not a local Linux disk, imitated: without locks, NFS, and macOS."""

import errno
import fcntl
import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest

from stream_curate import CurateError
from tests.support import Result, curated, files_in, jsonl, record, records, run, start, until

WORK = Path("out/.stream-curate")

# Loaded into a process, this refuses locks to every library in it, SQLite included.
NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
static int refuse(void) { errno = atoi(getenv("LOCK_ERRNO")); return -1; }
int flock(int file, int how) { return refuse(); }
int control(int file, int command, long argument) __asm__("fcntl");
int control(int file, int command, long argument) {
    int locks = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
    return locks ? refuse() : syscall(SYS_fcntl, file, command, argument);
}
int control64(int file, int command, long argument) __asm__("fcntl64") __attribute__((alias("fcntl")));
"""


@pytest.fixture(scope="module")
def no_locks(tmp_path_factory):
    """The environment of a run whose file systems have no locks."""
    if not shutil.which("cc") or os.uname().sysname != "Linux":
        pytest.skip("it needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("no_locks") / "no_locks.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NO_LOCKS.encode(), check=True)
    return {"LD_PRELOAD": str(library), "LOCK_ERRNO": str(errno.ENOSYS)}


def waiting_run(*options, env=None):
    process = start("-o", "out", *options, env=env)
    until((WORK / "scratch").exists)
    return process


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def test_without_locks_a_run_works_and_leaves_nothing(no_locks, code):
    env = no_locks | {"LOCK_ERRNO": str(code)}
    expected = files_in(curated([*records(5), record(7, "What is problem 1?")], "expected").folder)
    run("input", "-o", "out", "--scratch", "scratch", env=env)
    run("verify", "out", "--scratch", "scratch", env=env)
    assert files_in("out") == expected and not WORK.exists() and not os.listdir("scratch")


@pytest.mark.parametrize(("first", "second"), [(False, False), (False, True), (True, False)])
def test_two_runs_never_share_a_folder_whichever_has_locks(no_locks, first, second):
    envs = {False: no_locks, True: None}
    with waiting_run("--scratch", "scratch", env=envs[first]) as process:
        message = run("-o", "out", env=envs[second], stdin=jsonl(records(1)), status=1).stderr
        assert "another run is writing" in message and f"process {process.pid}" in message and "flock" in message
        run("-o", "other", "--scratch", "scratch", env=envs[second], stdin=jsonl(records(1)))
        process.communicate(jsonl(records(2)))
    assert Result().ids == ["0", "1"] and not WORK.exists() and not os.listdir("scratch")


def test_without_locks_a_run_that_was_killed_here_is_cleaned_up(no_locks):
    with waiting_run("--scratch", "scratch", env=no_locks) as process:
        process.kill()
    run("-o", "out", env=no_locks, stdin=jsonl(records(1)))
    assert not WORK.exists() and not os.listdir("scratch")


def test_without_locks_a_run_on_another_machine_is_not_taken_for_dead(no_locks):
    with waiting_run(env=no_locks) as process:
        process.kill()
    (signature,) = WORK.glob("run-*")
    signature.rename(f"{str(signature).partition('@')[0]}@node7@@")
    left = files_in("out")
    message = run("-o", "out", env=no_locks, status=1).stderr
    assert "on node7" in message and files_in("out") == left
    os.unlink(message.split("remove ")[1].split(" and run again")[0])
    run("-o", "out", env=no_locks, stdin=jsonl(records(1)))
    assert not WORK.exists()


@pytest.mark.parametrize("failure", [OSError(errno.EIO, "Input/output error"), KeyboardInterrupt()])
def test_a_run_that_fails_to_lock_leaves_nothing(failure, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=failure))
    with pytest.raises(CurateError if isinstance(failure, OSError) else KeyboardInterrupt):
        curated(records(1))
    assert not Path("out").exists()


@pytest.fixture
def nfs(monkeypatch):
    """A file that is removed while it is open takes another name, until it is closed."""
    psutil = pytest.importorskip("psutil")
    unlink, rmdir = os.unlink, os.rmdir

    def is_open(name, folder):
        status = os.lstat(name, dir_fd=folder)
        return any(os.path.samestat(status, os.stat(file.path)) for file in psutil.Process().open_files())

    def nfs_unlink(path, *, dir_fd=None):
        if not is_open(path, dir_fd):
            return unlink(path, dir_fd=dir_fd)
        hidden = Path(path).with_name(f".nfs{os.urandom(8).hex()}")
        return os.rename(path, hidden, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)

    def nfs_rmdir(path, *, dir_fd=None):
        for file in Path().rglob(".nfs*"):
            if not is_open(file, None):
                unlink(file)
        rmdir(path, dir_fd=dir_fd)

    monkeypatch.setattr(os, "unlink", nfs_unlink)
    monkeypatch.setattr(os, "rmdir", nfs_rmdir)


def test_on_nfs_nothing_is_left(nfs):
    with pytest.raises(CurateError):
        curated([record(1, answer="")], scratch="scratch")
    assert not Path("out").exists() and not os.listdir("scratch")
    curated([*records(5), *records(2)], scratch="scratch")
    assert not WORK.exists() and not os.listdir("scratch")


@pytest.fixture
def macos(monkeypatch):
    """Notes the inodes that get each kind of sync. F_FULLFSYNC fails with `macos["error"]`, if that is set."""
    seen, control, full_sync = {"full": set(), "plain": set()}, fcntl.fcntl, 51

    def fake_control(descriptor, command, *arguments):
        if command != full_sync:
            return control(descriptor, command, *arguments)
        if code := seen.get("error"):
            raise OSError(code, os.strerror(code))
        return seen["full"].add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", full_sync, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", fake_control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: seen["plain"].add(os.fstat(descriptor).st_ino))
    return seen


@pytest.mark.parametrize(("error", "kind"), [(None, "full"), (errno.ENOTSUP, "plain")])
def test_on_macos_the_drives_cache_is_emptied_where_that_can_be_done(macos, error, kind):
    macos["error"] = error
    curated(records(3))
    assert {path.stat().st_ino for path in [Path("out"), *Path("out").rglob("*")]} <= macos[kind]


def test_on_macos_a_failed_sync_fails_the_run(macos):
    macos["error"] = errno.EIO
    with pytest.raises(CurateError, match="Input/output error"):
        curated(records(3))
