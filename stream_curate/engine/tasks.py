"""Running the steps: in this process, or through any `concurrent.futures.Executor`."""

import errno
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from typing import Any, Self, TypeVar

from stream_curate.engine.runs import Run
from stream_curate.errors import CurateError

T = TypeVar("T")


class Tasks:
    """A step reads files and writes new ones under fresh names, so it is safe to repeat. Only its caller removes."""

    def __init__(self, executor: Executor | None = None, workers: int = 1) -> None:
        self._executor, self._workers = executor, workers
        self._finished = 0

    def counter(self) -> Callable[[], int]:
        """Counts the tasks that finish from now on."""
        before = self._finished
        return lambda: self._finished - before

    def map(self, step: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in order. Jobs are drawn only as workers come free, which holds back a fast pipe."""
        for result in self._results(step, jobs):
            self._finished += 1
            yield result

    def _results(self, step: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        if self._executor is None:
            yield from starmap(step, jobs)
            return
        pending: deque[Future[T]] = deque()
        try:
            for job in jobs:
                pending.append(self._executor.submit(step, *job))
                while pending and (len(pending) > 2 * self._workers or pending[0].done()):
                    yield _take_first(pending)
            while pending:
                yield _take_first(pending)
        finally:
            for future in pending:
                future.cancel()

    def check(self, runs: Sequence[Run]) -> None:
        """After their last use, make sure that the runs' rows were as written."""
        for _ in self.map(_check, ((runs[start :: self._workers],) for start in range(min(self._workers, len(runs))))):
            pass

    def retire(self, runs: Sequence[Run]) -> None:
        self.check(runs)
        for run in runs:
            run.remove()

    @contextmanager
    def suspecting(self, runs: Sequence[Run]) -> Iterator[None]:
        """A damaged run can break a step in any way. Where one did, say that instead."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, CurateError) and getattr(error, "errno", None) in (None, errno.EINVAL):
                for run in runs:
                    if Path(run.path).exists():
                        run.check(text_too=True)
            raise


def _take_first(pending: deque[Future[T]]) -> T:
    """Wait for the first, but fail as soon as any does."""
    while pending[0] in (unfinished := [future for future in pending if not future.done()]):
        for future in pending:
            if future not in unfinished:
                future.result()
        wait(unfinished, return_when=FIRST_COMPLETED)
    return pending.popleft().result()


def _check(runs: Sequence[Run]) -> None:
    for run in runs:
        run.check()


class Lane:
    """A thread that works on batches while the next are gathered. Arrow, hashing and writing release the GIL."""

    def __init__(self, depth: int) -> None:
        """Up to `depth` batches are in hand at once. With 0 there is no thread."""
        self._thread, self._depth = ThreadPoolExecutor(1), depth
        self._in_hand: deque[Future[None]] = deque()

    def run(self, work: Callable[..., None], *arguments: Any) -> None:
        if self._depth:
            self._drain(self._depth - 1)
            self._in_hand.append(self._thread.submit(work, *arguments))
        else:
            work(*arguments)

    def _drain(self, leaving: int) -> None:
        while len(self._in_hand) > leaving:
            self._in_hand.popleft().result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                self._drain(0)
        finally:
            self._thread.shutdown(cancel_futures=True)
