"""Whatever fails, and whenever: one message, the earlier result or the new one, and the same bytes next time."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from stream_curate import CurateError, curate, pipeline
from stream_curate.passes import first_pass, pages
from stream_curate.passes import resolve as index
from stream_curate.read import pieces
from stream_curate.sort import compact
from tests.shared import ROOT
from tests.support import COMMAND, Result, build, curated, files_in, jsonl, record, records, run, write

SPILLING = [sys.executable, "-m", "tests.engine.spilling"]
ROWS = [record(n * 7 % 20, f"Problem {n % 15}", solution="s" * 130) for n in range(20)]


def visible(folder):
    return {name: data for name, data in files_in(folder).items() if not name.startswith(".")}


def with_fault(action, when):
    Path("log").unlink(missing_ok=True)
    path = f"{Path(__file__).parent / 'injected'}:{ROOT}"
    env = {"PYTHONPATH": path, "FAULT": f"{action} {when} {Path('log').resolve()}"}
    workers = "2" if action == "fail" else "1"
    return run("in", "-o", "out", "--overwrite", "--workers", workers, "-q", command=SPILLING, env=env, status=None)


@pytest.mark.parametrize("share", range(4))
@pytest.mark.parametrize("action", ["fail", "kill", "terminate"])
def test_a_fault_at_every_operation(action, share):
    earlier = files_in(curated(records(5), "earlier", shard_size=200).folder)
    write("in", ROWS)
    shutil.copytree("earlier", "out")
    assert with_fault(action, 0).returncode == 0
    new, operations = files_in("out"), Path("log").read_bytes()
    assert set(operations) == set(b"sr" if action == "kill" else b"wsri")

    for when in range(1 + share, len(operations) + 1, 12 if action == "terminate" else 4):
        shutil.rmtree("out")
        shutil.copytree("earlier", "out")
        done = with_fault(action, when)
        if action == "kill":
            assert done.returncode == -signal.SIGKILL
            left = visible("out")
            assert left in (earlier, new) or "manifest.json" not in left
            assert left.items() <= earlier.items() or left.items() <= new.items()
            assert Result().data in ({}, Result(Path("earlier")).data) or left.keys() | {"manifest.json"} == new.keys()
            with pytest.raises(CurateError, match="holds an earlier result"):
                curate("in", "out")
            assert files_in("out") in (earlier, new)
        else:
            assert done.returncode == (1 if action == "fail" else -signal.SIGTERM), when
            assert action != "fail" or (done.stderr.count("\n") == 1 and "No space left on device. Free" in done.stderr)
            assert files_in("out") == earlier, when
        curate("in", "out", overwrite=True)
        assert files_in("out") == new


def test_everything_is_synced_before_it_is_published(monkeypatch):
    curated(records(3))
    events, fsync, rename = [], os.fsync, os.rename
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append(os.fstat(descriptor).st_ino) or fsync(descriptor))
    monkeypatch.setattr(os, "rename", lambda a, b: events.append(os.path.relpath(b)) or rename(a, b))
    curated(records(4))
    out = Path("out").stat().st_ino
    steps = ["out/.stream-curate/old/manifest.json", "out/.stream-curate/old/data", "out/data", "out/manifest.json"]
    withdrawn, cleared, filled, committed = map(events.index, steps)
    assert {path.stat().st_ino for path in Path("out").rglob("*")} <= set(events[:withdrawn])
    assert out in events[withdrawn:cleared] and out in events[filled:committed] and out in events[committed:]


@pytest.mark.parametrize("step", [1, 10**6])
def test_a_sync_that_fails_while_a_file_is_written_fails_the_run(step, monkeypatch):
    """The system tells only one sync of a lost write, so the last one succeeds."""
    curated(records(3))
    earlier, failed, fsync = files_in("out"), [], os.fsync

    def fail_once(descriptor):
        if threading.current_thread() is not threading.main_thread() and not failed:
            failed.append(descriptor)
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fail_once)
    monkeypatch.setattr("stream_curate.runtime.disk._WRITE_BEHIND", step)
    with pytest.raises(CurateError, match="Input/output error"):
        curated([record(n, solution="s" * 1000) for n in range(1500)])
    assert files_in("out") == earlier


@pytest.fixture
def small_disk():
    Path("disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk := Path("disk").resolve()]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize(
    "places", [("-o", "disk"), ("-o", "out", "--scratch", "disk"), ("-o", "disk", "--scratch", "s")]
)
def test_a_really_full_disk(small_disk, places):
    run(*places, stdin=jsonl(records(3)))  # The output is a mount point, too.
    earlier = files_in(places[1])
    message = run(*places, "--overwrite", "--workers", "2", stdin=jsonl(records(20_000)), status=1).stderr
    assert f"{small_disk}/" in message and "No space left on device. Free some" in message
    assert files_in(places[1]) == earlier and not list(small_disk.glob(".*"))


def test_a_really_full_disk_under_the_index(small_disk):
    import numpy as np

    with pytest.raises(OSError, match="No space left"), pages.Pages(small_disk) as stored:
        for _ in range(100):
            stored.append(np.zeros(10_000, [("key", "S16")]))


def test_a_read_only_folder(small_disk):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    for places in (("-o", "disk"), ("-o", "disk/out"), ("-o", "out", "--scratch", "disk")):
        assert "Read-only file system. Choose" in run(*places, status=1).stderr


def test_a_file_size_limit():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**18, 2**18))

    for count in (2000, 20_000):  # Reached by the mirror, and by scratch.
        assert "ulimit -f" in run("-o", "out", stdin=jsonl(records(count)), status=1, preexec_fn=limit).stderr
        assert not Path("out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: os.truncate("input", 100), "input changed while"),
        (lambda: write("input", records(60)), "input changed while"),
        (lambda: os.unlink("input"), "input: No such file"),
    ],
)
def test_an_input_that_changes(change, message, monkeypatch):
    batches = pieces.Piece.batches
    monkeypatch.setattr(pieces.Piece, "batches", lambda *given, **named: (change(), batches(*given, **named))[1])
    with pytest.raises(CurateError, match=message):
        curated(records(50))


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at % len(data)] ^= 0x91
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("owner", "step"), [(compact, "_merge"), (first_pass, "rank"), (first_pass, "resolve"), (pipeline, "write_files")]
)
@pytest.mark.parametrize("pattern", ["*.run", "*.text"])
def test_damaged_scratch_never_changes_a_result(owner, step, pattern, monkeypatch, tiny_buffers):
    original = getattr(owner, step)
    write("ids", "3\n")
    for case in [*range(0, 88, 4), "cut", "gone"]:

        def damaging(*arguments, case=case):
            if getattr(owner, step) is original:  # A second flip of the same byte would mend it.
                return original(*arguments)
            monkeypatch.setattr(owner, step, original)
            files = [path for path in Path("out/.stream-curate/scratch").glob(pattern) if path.stat().st_size]
            path = files[len(files) // 2]
            os.truncate(path, 1) if case == "cut" else path.unlink() if case == "gone" else flip(path, case + 2)
            return original(*arguments)

        monkeypatch.setattr(owner, step, damaging)
        with pytest.raises(CurateError, match=r"scratch file .* was damaged"):
            curated(ROWS * 3, blocklist="ids", encoding="latin-1", workers=1)
        assert not Path("out").exists()


def test_a_damaged_index(monkeypatch):
    follower = index.Follower

    def damaging(windows):
        (path,) = Path("out/.stream-curate/scratch").glob("*.index")
        path.write_bytes(bytes(path.stat().st_size))
        return follower(windows)

    monkeypatch.setattr(index, "Follower", damaging)
    with pytest.raises(CurateError, match="was damaged"):
        curated(ROWS)


def test_a_damaged_spool(monkeypatch):
    def spoiling(job, piece, scan=first_pass._scan):
        flip(Path(piece.part.file.path), 40)
        return scan(job, piece)

    monkeypatch.setattr(first_pass, "_scan", spoiling)
    with pytest.raises(CurateError, match=r"spool was damaged"):
        curated(ROWS, encoding="latin-1")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", ">&- 2>&-"])
def test_a_closed_stderr_costs_nothing_but_the_messages(redirection):
    command = ["sh", "-c", f'exec "$@" {redirection}', "-", *COMMAND]
    expected = build(ROWS, output="plain").data
    run("-o", "out", "--workers", "2", command=command, stdin=jsonl(ROWS))
    assert Result().data == expected
    run("missing", "-o", "new", command=command, status=1)
