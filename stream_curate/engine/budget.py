"""Dividing `--memory` among workers and buffers. Nothing here can change a result."""

import os
from dataclasses import dataclass

from stream_curate.errors import UsageError
from stream_curate.options import Options
from stream_curate.units import MIB

# Measured as PSS, with room to spare; docs/guarantees.md has the figures.
_ALONE = 128 * MIB  # One process that does everything.
_COORDINATOR = 72 * MIB  # With the libraries' pages, which all processes share.
_WORKER = 68 * MIB
_ROOM_TO_SCREEN = 28 * MIB  # Scanning needs this much less than emitting, which a lone process does afterwards.
_COPIES_OF_A_RECORD = 12  # Text with one emoji takes four bytes a character in Python, and trimming copies it.


@dataclass(frozen=True)
class Budget:
    workers: int
    run_bytes: int  # Sorted in memory at a time.
    key_bytes: int  # Of fixed-width rows, merged at a time.
    text_bytes: int  # Of records, gathered at a time.
    fan_in: int = 256
    lane_depth: int = 0  # Batches that each sink may have in hand on a thread of its own.

    @property
    def piece_bytes(self) -> int:
        """Input that typically makes one run."""
        return self.run_bytes * 2 // 3


def decompression_window(options: Options) -> int:
    return options.memory_bytes // 4


def plan(options: Options, screening: int = 0, remote_workers: int | None = None) -> Budget:
    """`screening` is what each worker needs for evaluation problems and a tokenizer.

    With `remote_workers`, somebody else runs the tasks, and the memory is that of one task.
    """
    memory = options.memory_bytes
    large_records = _COPIES_OF_A_RECORD * max(0, options.record_bytes - 4 * MIB)

    def needed(workers: int) -> int:
        if workers == 1:
            return _ALONE + large_records + max(0, screening - _ROOM_TO_SCREEN)
        return _COORDINATOR + large_records // 4 + workers * (_WORKER + large_records + screening)

    if remote_workers:
        workers = 1
    else:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        workers = options.workers or max([1, *(count for count in range(2, cores + 1) if needed(count) <= memory)])
    if needed(workers) > memory:
        causes = {
            f"--workers {workers}": workers > 1,
            "--max-record-size": large_records,
            "--eval": options.evals,
            "--tokenizer": options.tokenizer,
        }
        size = -(-needed(workers) // MIB)
        raise UsageError(
            f"with {' and '.join(option for option, applies in causes.items() if applies)}, "
            f"the run needs {size} MiB. Give --memory {size}MiB, or ask for less."
        )
    spare = (memory - needed(workers)) // workers
    return Budget(
        workers=remote_workers or workers,
        run_bytes=min(96 * MIB, 16 * MIB + spare * 3 // 4),
        key_bytes=min(4 * MIB, MIB + spare // 16),
        text_bytes=min(16 * MIB, 3 * MIB + spare // 8),
        lane_depth=3 if workers > 1 or spare >= 32 * MIB else 0,
    )
