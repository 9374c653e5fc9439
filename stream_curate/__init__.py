"""Turn raw shards of math problems into a clean, de-duplicated, evaluation-safe training split for verl."""

from typing import TYPE_CHECKING

from stream_curate.errors import CurateError, CurateWarning, UsageError
from stream_curate.version import __version__

__all__ = ["CurateError", "CurateWarning", "UsageError", "__version__", "curate"]

if TYPE_CHECKING:
    from stream_curate.pipeline import curate
else:

    def __getattr__(name: str) -> object:
        # The pipeline brings numpy with it, which `--help` should not wait for.
        if name != "curate":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from stream_curate.pipeline import curate

        return curate
