"""Workers that are not ours: a Dask cluster, or an executor that the caller brings."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from stream_curate.errors import CurateError
from stream_curate.version import __version__

T = TypeVar("T")

_CONNECT_SECONDS = 10


@cache
def versions() -> dict[str, str]:
    """Those that decide the bytes of a result."""
    from importlib.metadata import version

    return {"stream-curate": __version__, "pyarrow": version("pyarrow")}


def _admit(expected: dict[str, str], paths: Sequence[str | Path]) -> None:
    if versions() != expected:
        theirs, ours = (" and ".join(map(" ".join, side.items())) for side in (versions(), expected))
        raise CurateError(f"a worker has {theirs}, but this run has {ours}. Install the same versions on every worker.")
    for path in paths:
        if not os.access(path, os.R_OK | (os.W_OK if isinstance(path, Path) else 0)):
            raise CurateError(
                f"a worker cannot see {path}. Put the inputs, --scratch and -o on a file system that every worker "
                "has at the same path, and run the workers as the same user."
            )


def _admitted(expected: dict[str, str], folders: Sequence[Path], step: Callable[..., T], *arguments: Any) -> T:
    _admit(expected, folders)
    return step(*arguments)


class Remote(Executor):
    """Checks each worker before any work, and again with each task, since workers come and go."""

    def __init__(self, executor: Executor, workers: int, on_each: Callable[..., object] | None = None) -> None:
        self.workers = workers
        self._executor, self._on_each = executor, on_each
        self._folders: Sequence[Path] = ()

    def admit(self, folders: Sequence[Path], inputs: Sequence[str]) -> None:
        self._folders = folders
        try:
            if self._on_each:
                self._on_each(_admit, versions(), [*folders, *inputs])
            else:
                for check in [
                    self._executor.submit(_admit, versions(), [*folders, *inputs]) for _ in range(self.workers)
                ]:
                    check.result()
        except (ImportError, AttributeError) as error:
            raise CurateError(f"a worker lacks this version of stream-curate ({error}). Install it there.") from error

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._executor.submit(_admitted, versions(), self._folders, fn, *args, **kwargs)


@contextmanager
def remote_workers(address: str | None, executor: Executor | None, workers: int | None) -> Iterator[Remote | None]:
    try:
        if executor is not None:
            yield Remote(executor, workers or getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        elif address is not None:
            with _cluster(address, workers) as remote:
                yield remote
        else:
            yield None
    except (BrokenExecutor, CancelledError) as error:
        raise CurateError(f"the workers were lost ({error!r}). Check them and their memory, then run again.") from error


@contextmanager
def _cluster(address: str, workers: int | None) -> Iterator[Remote]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CurateError("--cluster needs Dask. In a clone of stream-curate, run: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CurateError(f"no Dask scheduler answers at {address} ({error}). Check --cluster.") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise CurateError(f"the Dask cluster at {address} has no workers. Start some, then run again.")
        try:
            yield Remote(client.get_executor(pure=False), workers or threads, client.run)
        except KilledWorker as error:
            raise CurateError(
                "a task's worker died each time that it was tried. Give each worker thread at least --memory."
            ) from error
