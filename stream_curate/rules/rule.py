"""What a rule is, and what its check is given."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from stream_curate.model.records import Records
from stream_curate.model.verdicts import Verdicts
from stream_curate.recipe import Recipe

T = TypeVar("T")

_loaded: dict[Hashable, tuple["Setting", Any]] = {}


@dataclass(frozen=True)
class Setting:
    """Small enough to send with every task: whatever is large waits in `folder`."""

    recipe: Recipe
    folder: Path
    eval_crc: int = 0  # Of the evaluation problems there.

    def loaded(self, load: Callable[["Setting"], T]) -> T:
        """Call `load` once in each process, however many batches that checks."""
        setting, value = _loaded.get(load, (None, None))
        if setting is None or setting.folder != self.folder:
            _loaded[load] = self, (value := load(self))
        return value  # type: ignore[return-value]


def unload() -> None:
    """Let go of what the checks have loaded, once the scan is over."""
    _loaded.clear()


@dataclass(frozen=True)
class Rule:
    reason: str
    meaning: str  # It completes "A record is rejected when".
    # For a rule that a record can break by itself. One that compares records is decided by a later step.
    check: Callable[[Records, Setting], Verdicts] | None = None
    applies: Callable[[Recipe], bool] = lambda _: True
    # Runs once, before any input is read. It returns the bytes of memory that the check needs in each process.
    prepare: Callable[[Setting], int] = lambda _: 0
    # Where a later step rejects a record because of another: the keys under which its line names that one's id.
    cause: tuple[str, ...] = ()
    detail: str | None = None  # For the rejects, where `meaning` is too broad.
