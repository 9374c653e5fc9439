"""Settings that libraries read from the environment as they load, for the processes that are ours."""

LEAN_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # mimalloc holds on to what is freed, and apart from numpy's.
    "OPENBLAS_NUM_THREADS": "1",  # We multiply no matrices, and its idle threads spin.
    "NUMPY_MADVISE_HUGEPAGE": "0",
    # glibc, in workers only: reuse freed buffers across threads, instead of faulting in new pages for each batch.
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
