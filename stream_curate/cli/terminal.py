"""Everything that reaches the user's screen goes through here, so that no control character does."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stream_curate.errors import CurateError
from stream_curate.runtime.progress import Progress
from stream_curate.units import printable

STDERR = 2
_SECONDS_BETWEEN_UPDATES = 0.2


def _safe(text: str) -> str:
    return "".join(f"{printable(line)}\n" for line in text.split("\n"))


def say(text: str) -> None:
    """To stderr. If nobody is listening there, that is no reason to lose a run."""
    with suppress(OSError):
        os.write(STDERR, _safe(text).encode(sys.stderr.encoding if sys.stderr else "utf-8", "backslashreplace"))


def warn(text: str) -> None:
    """A warning is one line, so a line break in it, as in a file's name, is spelled out."""
    say(f"WARNING: {printable(text)}")


def complain(error: CurateError) -> None:
    say("stream-curate: error: " + "\n".join(map(printable, error.lines)))


def show(text: str) -> None:
    """To stdout."""
    sys.stdout.buffer.write(_safe(text).encode(sys.stdout.encoding, "backslashreplace"))


class Bars(Progress):
    @contextmanager
    def phase(self, name: str, done: Callable[[], int], total: int | None, unit: str = "B") -> Iterator[None]:
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # Its own lock would start a helper process on some systems.
        in_bytes = unit == "B"
        bar = tqdm(
            desc=name, total=total, unit=unit if in_bytes else f" {unit}", unit_scale=in_bytes, leave=False, miniters=0
        )
        over = threading.Event()

        def follow() -> None:
            while not over.wait(_SECONDS_BETWEEN_UPDATES):
                with suppress(OSError):
                    bar.update(min(done(), total or sys.maxsize) - bar.n)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            over.set()
            follower.join()
            with suppress(OSError):
                bar.close()
