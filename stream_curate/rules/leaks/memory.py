"""What the search for leaks costs in memory. The coordinator asks, so this module loads no large library."""

from stream_curate.units import MIB


def memory_needed(problems: int, text_bytes: int) -> int:
    """An upper estimate of the bytes that one process needs to build and use a finder.

    The fixed part is for searching a batch. The rest is the peak while the index is built, twice what is kept.
    """
    return 15 * MIB // 2 + 1_100 * problems + 11 * text_bytes
