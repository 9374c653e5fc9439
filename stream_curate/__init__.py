"""Turn raw shards of math problems into a clean, de-duplicated, evaluation-safe training split for RL."""

from stream_curate.version import __version__

__all__ = ["CurateError", "CurateWarning", "UsageError", "__version__", "curate"]

# The command runs this file before it can catch Ctrl-C, so nothing is imported here, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from stream_curate.errors import CurateError, CurateWarning, UsageError
    from stream_curate.pipeline import curate
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("stream_curate.pipeline" if name == "curate" else "stream_curate.errors"), name)
