"""What the search for leaks costs in memory. The coordinator asks, so this module loads no large library."""

from stream_curate.units import MIB


def memory_needed(problems: int, text_bytes: int) -> int:
    """An upper estimate of the bytes that one process needs to build and use a finder."""
    return 14 * MIB + 1_000 * problems + 3 * text_bytes
