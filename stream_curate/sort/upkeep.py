"""Checking runs for damage, and removing them after their last use."""

import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.runs import Run


def retire(tasks: Tasks, runs: Sequence[Run]) -> None:
    """Make sure that the runs' rows were as written, and only then remove them, so that a task can be repeated."""
    shares = [runs[start :: tasks.workers] for start in range(min(tasks.workers, len(runs)))]
    for action in (Run.check, Run.remove):
        list(tasks.map(_for_each, ((action, share) for share in shares)))


def _for_each(action: Callable[[Run], None], runs: Sequence[Run]) -> None:
    for run in runs:
        action(run)


@contextmanager
def blaming_damage(runs: Sequence[Run]) -> Iterator[None]:
    """A damaged run can break a step in any way. Where a step fails and a run is damaged, report the damage."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, CurateError) and getattr(error, "errno", None) in (None, errno.EINVAL):
            for run in runs:
                if Path(run.path).exists():
                    run.check(text_too=True)
        raise
