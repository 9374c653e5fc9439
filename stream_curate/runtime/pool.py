"""Local worker processes.

`ProcessPoolExecutor` would not do. It forks, which is unsafe in a program with threads, or it runs the caller's
script again; it adds a process of its own to the memory; and its workers outlive a parent that is killed.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from stream_curate.errors import CurateError
from stream_curate.runtime import allocators
from stream_curate.units import MIB

T = TypeVar("T")

# Up to this size, a worker keeps its freed memory between tasks, since the next task will want the same buffers.
_SETTLED_SIZE = 70 * MIB
_SECONDS_UNTIL_IDLE = 0.02


class LocalPool(Executor):
    """Each task is pickled to a worker's stdin by a thread, which then waits for the reply on its stdout."""

    def __init__(self, workers: int) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._callers = ThreadPoolExecutor(workers)
        environment = allocators.worker_environment() | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        try:
            for _ in range(workers):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                    process_group=0,  # Ctrl-C is for the parent, which then stops them.
                )
                self._processes.append(process)
                self._idle.put(process)
        except BaseException:
            self.shutdown()
            raise

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._callers.submit(self._call, partial(fn, *args, **kwargs))

    def _call(self, task: Callable[[], T]) -> T:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            error, result = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _lost(process.wait()) from None
        finally:
            self._idle.put(process)
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop at once: by now every result has been taken, or none is wanted."""
        for process in self._processes:
            process.kill()
        self._callers.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(BrokenPipeError), process:
                pass


def _lost(status: int) -> CurateError:
    if status == -signal.SIGKILL:
        return CurateError(
            "a worker was killed (SIGKILL), most likely because the system ran out of memory. "
            "Free some, or lower --memory or --workers."
        )
    cause = f"signal {-status}" if status < 0 else f"exit status {status}"
    return CurateError(f"a worker stopped with {cause}. Run again; with --workers 1, its error will show.")


def _serve() -> None:
    """The life of a worker process."""
    allocators.tune()
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not break a reply.
    tasks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:  # The pipe closes when the parent dies, however it dies.
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            task = tasks.get(timeout=_SECONDS_UNTIL_IDLE)
        except queue.Empty:  # The budget lets a lone task use the memory of the workers that are idle.
            allocators.release()
            task = tasks.get()
        try:
            reply = pickle.dumps((None, task()))
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply = pickle.dumps((error, None))
        replies.write(reply)
        replies.flush()
        allocators.release_if_above(_SETTLED_SIZE)


if __name__ == "__main__":
    _serve()
