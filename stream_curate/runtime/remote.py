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


@cache
def versions() -> dict[str, str]:
    """The versions that decide the bytes of a result."""
    from importlib.metadata import version

    return {"stream-curate": __version__, "pyarrow": version("pyarrow")}


def _check_worker(expected: dict[str, str], folders: Sequence[Path], inputs: Sequence[str] = ()) -> None:
    if versions() != expected:
        theirs, ours = (" and ".join(map(" ".join, side.items())) for side in (versions(), expected))
        raise CurateError(f"a worker has {theirs}, but this run has {ours}. Install the same versions on every worker.")
    for paths, access in ((folders, os.R_OK | os.W_OK), (inputs, os.R_OK)):
        for path in paths:
            if not os.access(path, access):
                raise CurateError(
                    f"a worker cannot see {path}. Put the inputs, --scratch and -o on a file system that every worker "
                    "has at the same path, and run the workers as the same user."
                )


def _check_and_run(expected: dict[str, str], folders: Sequence[Path], step: Callable[..., T], *arguments: Any) -> T:
    _check_worker(expected, folders)
    return step(*arguments)


class Remote(Executor):
    """Checks each worker before any work, and again with each task, since workers come and go."""

    def __init__(self, executor: Executor, workers: int, on_each: Callable[..., object] | None = None) -> None:
        """`on_each` calls a function on every worker. A plain executor has no such thing."""
        self.workers = workers
        self._executor, self._on_each = executor, on_each or self._once_for_each_worker
        self._folders: Sequence[Path] = ()

    def admit(self, folders: Sequence[Path], inputs: Sequence[str]) -> None:
        """Fail unless the workers have our versions, can write to `folders` and can read `inputs`."""
        self._folders = folders
        try:
            self._on_each(_check_worker, versions(), folders, inputs)
        except (ImportError, AttributeError) as error:
            raise CurateError(f"a worker lacks this version of stream-curate ({error}). Install it there.") from error

    def _once_for_each_worker(self, check: Callable[..., None], *arguments: Any) -> None:
        for future in [self._executor.submit(check, *arguments) for _ in range(self.workers)]:
            future.result()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._executor.submit(_check_and_run, versions(), self._folders, fn, *args, **kwargs)


@contextmanager
def remote_workers(
    address: str | None, executor: Executor | None, workers: int | None, memory: int
) -> Iterator[Remote | None]:
    """None where the run is local. `memory` is what one task may take."""
    try:
        if executor is not None:
            yield Remote(executor, workers or getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        elif address is not None:
            from stream_curate.runtime.cluster import connect

            with connect(address, memory) as cluster:
                yield Remote(cluster, workers or cluster.threads, cluster.on_each_worker)
        else:
            yield None
    except (BrokenExecutor, CancelledError) as error:
        raise CurateError(f"the workers were lost ({error!r}). Check them and their memory, then run again.") from error
