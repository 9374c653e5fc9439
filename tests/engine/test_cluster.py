"""A real Dask cluster. Bound to 127.0.0.1 and with no dashboard, it looks up and contacts no other address."""

import os
import signal
import socket
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from stream_curate import CurateError, curate
from tests.shared import ROOT
from tests.support import SAMPLE, files_in, jsonl, record, records, run, start, until, write

OPTIONS = ["--blocklist", SAMPLE / "blocklist.txt", "--eval", SAMPLE / "benchmark.jsonl", "--shard-size", "4MiB"]
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": "dask"}
IMPATIENT = {"DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT": "1s"}


@contextmanager
def local_cluster(n_workers=1, threads_per_worker=1, **settings):
    settings |= LOOPBACK | {"env": {"PYTHONPATH": str(ROOT)}}
    cluster = LocalCluster(n_workers=n_workers, threads_per_worker=threads_per_worker, **settings)
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def client():
    with local_cluster(2) as client:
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
    monkeypatch.setattr("stream_curate.runtime.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CurateError, match="no Dask scheduler answers"):
            curate("-", "out", cluster=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize(("threads", "limit"), [(1, "300MiB"), (2, "600MiB")])
def test_a_memory_limit_at_which_a_worker_would_pause_is_refused(threads, limit):
    with local_cluster(threads_per_worker=threads, memory_limit=limit) as client:
        message = run("-o", "out", "--cluster", client.scheduler.address, status=1).stderr
    assert "pauses at 80%" in message and not Path("out").exists()
    with local_cluster(threads_per_worker=threads, memory_limit=message.split("--memory-limit ")[1][:6]) as client:
        run("-o", "out", "--cluster", client.scheduler.address, stdin=jsonl(records(3)))


def last_words(address, mishap, input_ends=False):
    """Of a run that meets `mishap` once it has accepted the cluster and is reading."""
    with start("-o", "out", "--cluster", address, env=IMPATIENT) as process:
        process.stdin.write(jsonl(records(3000)))  # More than a pipe holds, so this waits for the reader.
        for step in (process.stdin.close, mishap) if input_ends else (mishap, process.stdin.close):
            step()
        try:
            process.wait(90)
        finally:
            process.kill()
        message = process.stderr.read().decode()
    assert (process.returncode, message.count("\n")) == (1, 1), message
    assert not Path("out").exists()
    return message


def test_no_worker_left():
    with local_cluster() as client:

        def remove_workers():
            client.cluster.scale(0)
            until(lambda: not client.nthreads())

        assert "has had no worker left" in last_words(client.scheduler.address, remove_workers)
        assert "has no workers" in run("-o", "out", "--cluster", client.scheduler.address, status=1).stderr


def test_every_worker_paused():
    def pause(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = 1e-6

    with local_cluster() as client:

        def pause_workers():
            client.run(pause)
            until(lambda: {worker["status"] for worker in client.scheduler_info()["workers"].values()} == {"paused"})

        assert "only paused workers" in last_words(client.scheduler.address, pause_workers)


# Its one worker runs in the same process, and takes no task, so that the run's tasks stay pending.
SCHEDULER = f"""
import sys, time
from distributed import Client, LocalCluster
with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **{LOOPBACK}) as cluster:
    client = Client(cluster)
    busy = client.submit(time.sleep, 600)
    print(cluster.scheduler_address, file=sys.stderr)
    while len(cluster.scheduler.tasks) < 2:
        time.sleep(0.01)
    print("pending", file=sys.stderr)
    sys.stdin.read()
    cluster.sync(cluster.scheduler.close)
    time.sleep(600)
"""


@pytest.mark.parametrize("how", ["killed before a task", "killed", "shut down"])
def test_a_lost_scheduler(how):
    with start("-c", SCHEDULER, command=[sys.executable]) as scheduler:

        def lose_it():
            if how != "killed before a task":
                until(lambda: scheduler.stderr.readline() == b"pending\n")
            scheduler.stdin.close() if how == "shut down" else scheduler.kill()

        try:
            address = until(lambda: (line := scheduler.stderr.readline().decode().strip()).startswith("tcp:") and line)
            message = last_words(address, lose_it, input_ends=how != "killed before a task")
        finally:
            scheduler.kill()
    assert f"the Dask scheduler at {address} was lost" in message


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
