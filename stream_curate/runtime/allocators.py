"""How memory is got and returned. Only the processes that are ours are tuned, not a program that calls `curate`."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from stream_curate.units import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # The settings of `mallopt`, from glibc's malloc.h.
_GLIBC_SETTINGS = {
    _M_MMAP_THRESHOLD: 32 * MIB,  # Smaller buffers come from the heap, so the next batch reuses their pages.
    _M_TRIM_THRESHOLD: 48 * MIB,  # The heap keeps up to this much free memory for that.
    _M_ARENA_MAX: 1,  # Threads share one heap, so what one frees another can use.
}
# A writing thread needs the GIL only briefly between two long calls, and by default would wait 5 ms for it each time.
_SECONDS_TO_SWITCH_THREADS = 0.0002

_is_tuned = False


@cache
def _glibc() -> Any:
    import ctypes

    library = ctypes.CDLL(None)
    return library if hasattr(library, "malloc_trim") else None


def prefer_system_pool() -> None:
    """Make pyarrow share numpy's allocator, since its own keeps freed memory. Once it is loaded, that is too late."""
    if "pyarrow" not in sys.modules:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def worker_environment() -> dict[str, str]:
    """glibc reads these settings only as a process starts. The user's own come last, and so win.

    Its cache of small blocks pins the offcuts of Arrow's aligned buffers, so the freed buffers between them cannot be
    joined and reused. Without that cache a worker is some 15 MiB smaller.
    """
    settings = ["glibc.malloc.tcache_count=0", os.environ.get("GLIBC_TUNABLES")]
    return {**os.environ, "GLIBC_TUNABLES": ":".join(filter(None, settings))}


@contextmanager
def importing() -> Iterator[None]:
    """Modules last as long as the process, and looking for garbage among them takes a tenth of a small build."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def tune() -> None:
    """Call before numpy and pyarrow are imported: they read the environment as they load."""
    global _is_tuned
    _is_tuned = True
    prefer_system_pool()
    sys.setswitchinterval(_SECONDS_TO_SWITCH_THREADS)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # We multiply no matrices, and its idle threads spin.
    os.environ["NUMPY_MADVISE_HUGEPAGE"] = "0"  # A huge page counts in full, however little of it is used.
    if glibc := _glibc():
        for setting, value in _GLIBC_SETTINGS.items():
            glibc.mallopt(setting, value)


def avoid_holes() -> None:
    """From now on each large buffer is mapped afresh. That is slower, but leaves no holes in the heap."""
    if _is_tuned and (glibc := _glibc()):
        glibc.mallopt(_M_MMAP_THRESHOLD, MIB // 2)


def release() -> None:
    """Hand freed memory back to the system."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    if glibc := _glibc():
        glibc.malloc_trim(0)


def release_if_above(size: int) -> None:
    """Release if this process's own pages take more than `size`, or where the system does not tell."""
    if _glibc():
        with open("/proc/self/statm", "rb") as file:
            _, resident, shared = map(int, file.read().split()[:3])
        if (resident - shared) * os.sysconf("SC_PAGE_SIZE") <= size:
            return
    release()
