"""Signals and kills, at the command and at its workers."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from tests.support import Result, build, jsonl, records, start, until, write

DATA = jsonl(records(150_000))
WORK = Path("out/.stream-curate")


def workers_of(process):
    return until(lambda: len(found := psutil.Process(process.pid).children()) == 2 and found)


def gone(workers):
    try:
        return not any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers)
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("number", "sign"),
    [
        (signal.SIGINT, None),
        (signal.SIGTERM, None),
        (signal.SIGHUP, None),
        (signal.SIGINT, "scratch/*.text"),
        (signal.SIGHUP, "scratch/*.index"),
        (signal.SIGTERM, "staging/*"),
    ],
)
def test_a_signal_stops_everything_and_leaves_nothing(number, sign):
    inputs = [write("in", DATA), write("again", DATA), write("more", DATA)] if sign else []
    with start(
        *inputs, "-o", "out", "--workers", "2", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        workers = workers_of(process)
        until(lambda: not sign or list(WORK.glob(sign)))
        process.send_signal(number)
        assert (process.wait(20), process.stderr.read()) == (-number, b"")
    until(lambda: gone(workers))
    assert not Path("out").exists()


def test_nohup_is_respected():
    with start(
        "-o", "out", "--workers", "2", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    ) as process:
        workers_of(process)
        process.send_signal(signal.SIGHUP)
        process.communicate(jsonl(records(2)))
    assert Result().ids == ["0", "1"]


@pytest.mark.parametrize("again", [[], ["--scratch", "scratch"]])
def test_after_a_kill_the_workers_exit_and_the_next_run_cleans_up(again):
    with start("-o", "out", "--workers", "2", "--scratch", "scratch") as process:
        workers = workers_of(process)
        process.stdin.write(jsonl(records(2000)))
        until(lambda: list(Path("scratch").glob("*/*.spool")))
        process.kill()
    until(lambda: gone(workers))
    write("scratch/.stream-curate-notes/mine", "mine")
    build(records(1), *again, output="other" if again else "out")
    assert os.listdir("scratch") == [".stream-curate-notes"]


def test_a_worker_that_is_killed():
    with start("-o", "out", "--workers", "2") as process:
        workers_of(process)[0].kill()
        message = process.communicate(DATA, timeout=60)[1].decode()
    assert (process.returncode, message.count("\n")) == (1, 1)
    assert "a worker was killed" in message and "--memory" in message and not Path("out").exists()
