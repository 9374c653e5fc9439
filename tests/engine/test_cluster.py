"""A real Dask cluster. Bound to 127.0.0.1 and with no dashboard, it looks up and contacts no other address."""

import os
import signal
import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from stream_curate import CurateError, curate
from tests.shared import ROOT
from tests.support import SAMPLE, files_in, record, records, run, start, until, write

OPTIONS = ["--blocklist", SAMPLE / "blocklist.txt", "--eval", SAMPLE / "benchmark.jsonl", "--shard-size", "4MiB"]


@pytest.fixture
def client(tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, env={"PYTHONPATH": str(ROOT)}, **settings)
    with cluster, Client(cluster) as client:
        yield client


def test_the_same_bytes_as_a_local_run_also_when_a_worker_is_killed(client):
    for shard in range(4):
        write(f"in/{shard}", [record(n * 4 + shard, f"Problem {n * shard}", solution="s" * 200) for n in range(30_000)])
    run("in", *OPTIONS, "-o", "local")
    for output, sign in (("calm", None), ("scanning", "scratch/*.run"), ("emitting", "staging/*")):
        client.wait_for_workers(2, timeout=60)
        victim, _ = client.run(os.getpid).values()
        with start("in", *OPTIONS, "-o", output, "--cluster", client.scheduler.address, "-q") as process:
            if sign:
                until(lambda: list(Path(output, ".stream-curate").glob(sign)))  # noqa: B023
                os.kill(victim, signal.SIGKILL)
            assert (process.communicate(timeout=120)[1], process.returncode) == (b"", 0)
        assert files_in(output) == files_in("local")


def test_unfit_workers_are_refused_before_any_input_is_read(client):
    def go_blind():
        import os

        access = os.access
        os.access = lambda path, mode: "private" not in str(path) and access(path, mode)

    def downgrade():
        from stream_curate.runtime.remote import versions

        versions()["stream-curate"] = "0.0.1"

    _, second = client.nthreads()
    for spoil, message in ((go_blind, "a worker cannot see"), (downgrade, "a worker has stream-curate 0.0.1")):
        client.run(spoil, workers=[second])
        with start("-o", "out", "--scratch", "private", "--cluster", client.scheduler.address) as process:
            assert process.wait(60) == 1
            assert message in process.stderr.read().decode()


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr("stream_curate.runtime.remote._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CurateError, match="no Dask scheduler answers"):
            curate("-", "out", cluster=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


class Repeating(ThreadPoolExecutor):
    def submit(self, step, *arguments):
        return super().submit(lambda: [step(*arguments), step(*arguments)][1])


@pytest.mark.parametrize("make", [Repeating, lambda n: ProcessPoolExecutor(n, get_context("spawn"))])
def test_any_executor_and_every_task_twice(make, tiny_buffers):
    write("in", [*records(100), *records(30)])
    curate("in", "local", shard_size=2000, workers=1)
    with make(2) as executor:
        curate("in", "out", executor=executor, shard_size=2000)
        assert executor.submit(int).result() == 0  # It is the caller's, and is left running.
    assert files_in("out") == files_in("local")
