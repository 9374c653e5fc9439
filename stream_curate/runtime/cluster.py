"""A Dask cluster as an executor that fails, where Dask by itself would wait for ever."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from stream_curate.errors import CurateError
from stream_curate.units import MIB, show_size

try:
    import dask
    from distributed import Client, KilledWorker
except ImportError:
    raise CurateError("--cluster needs Dask. In a clone of stream-curate, run: pip install '.[dask]'") from None

T = TypeVar("T")

_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_WITHOUT_WORKERS = 30  # Dask takes a few seconds to restart a worker that died.
_DASKS_OWN_MEMORY = 64 * MIB  # Of a worker process that has run nothing yet.


@contextmanager
def connect(address: str, memory: int) -> Iterator["Cluster"]:
    """`memory` is what one task may take."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CurateError(f"no Dask scheduler answers at {address} ({error}). Check --cluster.") from error
    cluster = Cluster(client, address)
    try:
        cluster.start(memory)
        yield cluster
    except KilledWorker as error:
        raise CurateError(
            "a task's worker died each time that it was tried. Give each worker thread at least --memory."
        ) from error
    except Exception as error:
        # Without its scheduler, the client fails in many ways, down to a bare `Exception`.
        if not isinstance(error, CurateError) and cluster.workers() is None:
            raise cluster.scheduler_lost() from error
        raise
    finally:
        cluster.shutdown()


class Cluster(Executor):
    threads = 0

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._executor: Executor = client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._over = threading.Event()

    def start(self, memory: int) -> None:
        """Refuse a cluster that cannot do the work, and from then on watch it."""
        for worker, limits in self.on_each_worker(_limits_of_worker()).items():
            _check_memory(worker, memory, *limits)
        self.threads = sum(self._client.nthreads().values())
        if not self.threads:
            raise CurateError(f"the Dask cluster at {self._address} has no workers. Start some, then run again.")
        threading.Thread(target=self._watch, daemon=True).start()

    def on_each_worker(self, function: Callable[..., T], *arguments: Any) -> dict[str, T]:
        """The results, by the worker's address."""
        try:
            return dict(self._client.run(function, *arguments))
        except OSError as error:
            raise CurateError(
                f"the Dask cluster at {self._address} does not answer ({error}). Check its logs, then run again."
            ) from error

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future = self._executor.submit(fn, *args, **kwargs)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._over.set()
        with suppress(OSError):  # The result does not depend on a polite end.
            self._client.close()

    def workers(self) -> list[dict[str, Any]] | None:
        """What the scheduler knows of each. None where it does not answer."""
        if self._client.status == "running":
            with suppress(Exception):
                return list(self._client.sync(self._client.scheduler.identity)["workers"].values())
        return None

    def scheduler_lost(self) -> CurateError:
        return CurateError(f"the Dask scheduler at {self._address} was lost. Check its log, restart it and run again.")

    def _watch(self) -> None:
        setting = dask.config.get("distributed.scheduler.no-workers-timeout", None)
        patience = dask.utils.parse_timedelta(setting or _SECONDS_WITHOUT_WORKERS)
        last_able = time.monotonic()
        while not self._over.wait(_SECONDS_BETWEEN_LOOKS):
            workers = self.workers()
            if not self._pending or any(map(_is_working, workers or ())):
                last_able = time.monotonic()
            elif time.monotonic() - last_able > patience:
                self._fail_pending(self._stalled(workers, patience))

    def _stalled(self, workers: list[dict[str, Any]] | None, seconds: float) -> CurateError:
        if workers is None:
            return self.scheduler_lost()
        trouble, remedy = "no worker left", "Check the workers' logs and start new ones"
        if workers:
            trouble, remedy = "only paused workers", "Raise their --memory-limit or lower --memory"
        return CurateError(
            f"the Dask cluster at {self._address} has had {trouble} for {seconds:g} seconds. {remedy}, then run again."
        )

    def _fail_pending(self, error: CurateError) -> None:
        for future in self._pending.copy():
            with suppress(InvalidStateError):  # It has just finished.
                future.set_exception(error)


def _is_working(worker: dict[str, Any]) -> bool:
    """A worker that is paused for lack of memory still finishes its task, and may then recover."""
    return worker["status"] == "running" or bool(worker["metrics"].get("task_counts", {}).get("executing"))


def _limits_of_worker() -> Callable[[Any], tuple[int, int | None, float]]:
    """A nested function is sent as code, so it also runs on a worker that lacks this package."""

    def limits(dask_worker: Any) -> tuple[int, int | None, float]:
        manager = dask_worker.memory_manager
        return dask_worker.state.nthreads, manager.memory_limit, manager.memory_pause_fraction or 1.0

    return limits


def _check_memory(worker: str, memory: int, threads: int, limit: int | None, pause_share: float) -> None:
    needed = (threads * memory + _DASKS_OWN_MEMORY) / pause_share
    if limit and limit < needed:
        raise CurateError(
            f"the Dask worker {worker} pauses at {pause_share:.0%} of its memory limit of {show_size(limit)}, which "
            f"leaves no room for Dask itself and {threads} x {show_size(memory)} of tasks. Start the workers with "
            f"--memory-limit {math.ceil(needed / MIB)}MiB{' or --nthreads 1' * (threads > 1)}, or lower --memory."
        )
