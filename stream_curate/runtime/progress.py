"""How the pipeline tells whoever is watching how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. The command line overrides it with bars."""

    @contextmanager
    def phase(self, name: str, done: Callable[[], int], total: int | None, unit: str = "B") -> Iterator[None]:
        """During the phase, `done` may be called from any thread, for how many units are done."""
        yield
