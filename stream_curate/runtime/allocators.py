"""How memory is got and returned. Only the processes that are ours are tuned, not a program that calls `curate`."""

import gc
import os
import sys
from functools import cache
from typing import Any

from stream_curate.units import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


@cache
def _glibc() -> Any:
    import ctypes

    library = ctypes.CDLL(None)
    return library if hasattr(library, "malloc_trim") else None


def prefer_system_pool() -> None:
    """Unless pyarrow is loaded already. Its own allocator holds on to what is freed, apart from numpy's."""
    if "pyarrow" not in sys.modules:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def tune() -> None:
    """Call before numpy and pyarrow are imported: they read the environment as they load."""
    prefer_system_pool()
    gc.set_threshold(50_000)  # Batches make many objects and no cycles.
    sys.setswitchinterval(2e-4)  # A sink that wants the GIL back between two long calls should not wait 5 ms for it.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # We multiply no matrices, and its idle threads spin.
    os.environ["NUMPY_MADVISE_HUGEPAGE"] = "0"
    if glibc := _glibc():  # Reuse freed buffers, instead of faulting in new pages for each batch.
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 * MIB)
        glibc.mallopt(_M_TRIM_THRESHOLD, 48 * MIB)
        glibc.mallopt(_M_ARENA_MAX, 1)


def release() -> None:
    """Hand freed memory back to the system."""
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    if glibc := _glibc():
        glibc.malloc_trim(0)


def release_if_above(size: int) -> None:
    """Where the system does not tell the size of this process's own pages, release anyway."""
    if _glibc():
        with open("/proc/self/statm", "rb") as file:
            _, resident, shared = map(int, file.read().split()[:3])
        if (resident - shared) * os.sysconf("SC_PAGE_SIZE") <= size:
            return
    release()
