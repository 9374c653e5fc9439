"""Signals and kills, at the command and at its workers."""

import os
import signal
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from tests.shared import ROOT
from tests.support import COMMAND, Result, build, jsonl, records, start, until, write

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


INTERRUPTING = """
import os, signal, sys

def interrupt(*_):
    os.kill(os.getpid(), signal.SIGINT)
    for _ in range(100):
        pass

class Finaliser:
    __del__ = interrupt

def as_another_error():
    try:
        interrupt()
    except BaseException as error:
        raise ImportError("could not load") from error

def at_import(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        {how}()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(at_import)
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("stream_curate.cli.main", "interrupt"),
        ("argparse", "interrupt"),
        ("stream_curate.errors", "interrupt"),
        ("numpy", "interrupt"),
        ("numpy", "Finaliser"),
        ("numpy", "as_another_error"),
    ],
)
@pytest.mark.parametrize("installed", [False, True])
def test_ctrl_c_during_an_import(module, how, installed):
    write("hooks/sitecustomize.py", INTERRUPTING.format(module=module, how=how))
    entry, function = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["stream-curate"].split(
        ":"
    )
    command = [sys.executable, "-c", f"from {entry} import {function}; {function}()"] if installed else COMMAND
    with start("-o", "out", command=command, env={"PYTHONPATH": f"hooks:{ROOT}"}) as process:
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGINT, b"")
    assert not Path("out").exists()
