"""Running the steps: in this process, or through any `concurrent.futures.Executor`."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from itertools import starmap
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Tasks:
    """A step reads files and writes new ones under fresh names, and keeps its inputs: it is safe to repeat."""

    def __init__(self, executor: Executor | None = None, workers: int = 1) -> None:
        self._executor, self.workers = executor, workers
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
                while pending and (len(pending) > 2 * self.workers or pending[0].done()):
                    yield _take_first(pending)
            while pending:
                yield _take_first(pending)
        finally:
            for future in pending:
                future.cancel()


def _take_first(pending: deque[Future[T]]) -> T:
    """Wait for the first, but fail as soon as any does."""
    while pending[0] in (unfinished := [future for future in pending if not future.done()]):
        for future in pending:
            if future not in unfinished:
                future.result()
        wait(unfinished, return_when=FIRST_COMPLETED)
    return pending.popleft().result()


class Background:
    """A thread that works on batches while the next are gathered. Arrow, hashing and writing release the GIL."""

    def __init__(self, capacity: int, threaded: bool = True) -> None:
        """Without a thread, each batch is done at once."""
        self._thread, self._capacity, self._threaded = ThreadPoolExecutor(1), capacity, threaded
        self._in_hand: deque[tuple[Future[None], int]] = deque()

    def run(self, work: Callable[..., None], *arguments: Any, size: int) -> None:
        if self._threaded:
            self._in_hand.append((self._thread.submit(work, *arguments), size))
        else:
            work(*arguments)

    def catch_up(self) -> None:
        """Wait until it has under `capacity` bytes in hand. Call this before the next batch is made."""
        self._drain(self._capacity)

    @property
    def is_slack(self) -> bool:
        """Whether it has room for much more than it has yet to do."""
        return 3 * sum(size for work, size in self._in_hand if not work.done()) < 2 * self._capacity

    def _drain(self, leaving: int) -> None:
        while self._in_hand and sum(size for _, size in self._in_hand) >= leaving:
            self._in_hand.popleft()[0].result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                self._drain(0)
        finally:
            self._thread.shutdown(cancel_futures=True)
