"""Dividing `--memory` among workers and buffers. Nothing here can change a result."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stream_curate.errors import CurateError, UsageError
from stream_curate.recipe import Recipe
from stream_curate.units import GIB, KIB, MIB

CHUNK = 512 * KIB  # A chunk and the objects decoded from it stay in the processor's cache.
_WINDOWS_IN_MEMORY = 4

# Measured as PSS, with room to spare; docs/guarantees.md has the figures.
_ALONE = 128 * MIB  # One process that does everything.
_COORDINATOR = 72 * MIB  # With the libraries' pages, which all processes share.
_WORKER = 72 * MIB
_ROOM_TO_SCREEN = 28 * MIB  # Scanning needs this much less than emitting, which a lone process does afterwards.
_LEANER_HEAP = 16 * MIB  # See `allocators.worker_environment`.
_BETWEEN_PIECES = 80 * MIB  # A lone process, while it scans nothing.
_USUAL_READING = 16 * MIB  # The figures above include this much for the pages or the window of an input.
_COPIES_OF_A_RECORD = 12  # Text with one emoji takes four bytes a character in Python, and trimming copies it.
_TEXT_FOR_A_BYTE_OF_FOOTER = 256  # A parquet writer holds its footer until the file is closed.
_MOST_COMPRESSION = 100


@dataclass(frozen=True)
class Budget:
    workers: int
    run_bytes: int  # Sorted in memory at a time.
    check_bytes: int  # Of records, checked at a time.
    key_bytes: int  # Of fixed-width rows, merged at a time.
    text_bytes: int  # Of records, gathered at a time.
    release_above: int  # The size of an emitting process over which it hands the holes in its heap back.
    fan_in: int  # Runs that are merged at a time. Each batch takes a read from every one, which small batches feel.
    queue_bytes: int = 0  # Gathered, and waiting for a sink that works on a thread of its own.
    threads: int = 1  # That emit one shard. The second encodes parquet, and the third shares the JSON and writes it.
    tight: bool = False  # Whether an emitting process has no room for holes in its heap.
    pooled: bool = False  # Whether a lone task can have the memory of idle workers.

    @property
    def piece_bytes(self) -> int:
        """Input that typically makes one run."""
        return self.run_bytes * 7 // 10

    def for_one_task(self, after_others: bool) -> "Budget":
        """For a task that emits while the other workers are idle, and so can use what they have handed back.

        A worker that has emitted a shard keeps more of its pages than one that has only scanned, so there is less to
        use `after_others`. The sizes were set by measuring the peak at the default budget.
        """
        if after_others:
            text, queue, growth = self.text_bytes, 9 * MIB, 22 * MIB
        else:
            text, queue, growth = max(self.text_bytes, 4 * MIB), 16 * MIB, 42 * MIB
        return replace(
            self,
            text_bytes=text,
            queue_bytes=max(self.queue_bytes, queue),
            threads=3,
            release_above=self.release_above + growth,
        )


@dataclass(frozen=True)
class ReadSizes:
    """They are fixed before the plan, for which the evaluation files must be read."""

    record_bytes: int
    window_bytes: int  # The most that a decompressor may ask for.
    chunk_bytes: int  # Read and decoded at a time.


def for_reading(recipe: Recipe) -> ReadSizes:
    return ReadSizes(recipe.record_bytes, recipe.memory_bytes // _WINDOWS_IN_MEMORY, CHUNK)


def memory_for_window(window: int) -> int:
    return window * _WINDOWS_IN_MEMORY


@dataclass(frozen=True)
class Footprint:
    """The memory that one file takes, however few of its rows are read at a time."""

    name: str = ""
    reading: int = 0  # In each process that decodes it: a footer, pages, a compressed batch, a decompressor's window.
    cutting: int = 0  # In the coordinator, before it is decoded.


def window_footprint(recipe: Recipe, name: str, window: int, size: int) -> Footprint:
    """A small file cannot fill its window. One that is over the limit has its own error, when it is read."""
    return Footprint(
        name, min(window, _MOST_COMPRESSION * size) if memory_for_window(window) <= recipe.memory_bytes else 0
    )


def check_unplanned(footprint: Footprint, sizes: ReadSizes) -> None:
    """A file that came through a pipe or a decompressor was not in the plan, so it has only a window's allowance."""
    size = max(2 * (footprint.reading - _USUAL_READING), footprint.cutting)
    if size > sizes.window_bytes:
        raise CurateError(
            f"{footprint.name} has pages, batches or a footer so large that the run must be planned around them. "
            f"Save it as a plain file and name that, or give --memory {-(-memory_for_window(size) // MIB)}MiB."
        )


def plan(
    recipe: Recipe,
    screening: int = 0,
    remote_workers: int | None = None,
    input_size: int | None = None,
    files: Sequence[Footprint] = (),
) -> Budget:
    """`screening` is what each worker needs for evaluation problems and a tokenizer.

    With `remote_workers`, somebody else runs the tasks, and the memory is that of one task.
    """
    memory = recipe.memory_bytes
    large_records = _COPIES_OF_A_RECORD * max(0, recipe.record_bytes - 4 * MIB)

    largest_shard = min(recipe.shard_bytes, _MOST_COMPRESSION * input_size if input_size else recipe.shard_bytes)
    large_footer = max(0, largest_shard - 2 * GIB) // _TEXT_FOR_A_BYTE_OF_FOOTER

    reading = max([0, *(file.reading - _USUAL_READING for file in files)])
    cutting = max([0, *(file.cutting for file in files)])

    def needed(workers: int) -> int:
        if workers == 1:
            busy = _ALONE + large_records + max(large_footer, screening + reading - _ROOM_TO_SCREEN)
            return max(busy, _BETWEEN_PIECES + screening + cutting)
        coordinator = _COORDINATOR + large_records // 4 + max(reading, cutting)
        return coordinator + workers * (_WORKER + large_records + max(large_footer, screening + reading))

    if remote_workers:
        workers = 1
    else:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        workers = recipe.workers or max([1, *(count for count in range(2, cores + 1) if needed(count) <= memory)])
    if needed(workers) > memory:
        heaviest = max(files, key=lambda file: max(file.reading, file.cutting), default=Footprint())
        causes = {
            f"the large pages, batches, footer or window of {heaviest.name}": reading or cutting,
            f"--workers {workers}": workers > 1,
            "--max-record-size": large_records,
            "--shard-size": large_footer,
            "--eval": recipe.evals,
            "--tokenizer": recipe.tokenizer,
        }
        size = -(-needed(workers) // MIB)
        raise UsageError(
            f"with {' and '.join(option for option, applies in causes.items() if applies)}, "
            f"the run needs {size} MiB. Give --memory {size}MiB, or ask for less."
        )
    spare = (memory - needed(workers)) // workers
    # A lone process that screens has less room than the floor assumes, also when it emits: the libraries stay loaded.
    squeeze = max(0, min(screening, _ROOM_TO_SCREEN) - spare) if workers == 1 else 0
    # Local workers have leaner heaps than a process that we did not start, so they can merge more at a time.
    merging = spare + min(spare, _LEANER_HEAP) if workers > 1 else spare
    ample = spare > 32 * MIB
    # Each buffer has a size that fits the floor, and grows with what is spare until more would be no faster.
    return Budget(
        workers=remote_workers or workers,
        run_bytes=min(96 * MIB, 16 * MIB + spare * 5 // 8 - squeeze // 3),
        check_bytes=min(6 * MIB, (2 * MIB if workers == 1 else 3 * MIB) + (spare - squeeze) // 20),
        key_bytes=min(4 * MIB, MIB + merging // 16),
        text_bytes=min(6 * MIB, 2 * MIB + (merging - squeeze) // 20),
        release_above=64 * MIB + spare - squeeze // 2,
        fan_in=256 if ample else 64,
        queue_bytes=min(24 * MIB, spare // 3) if ample else 0,
        threads=1 if workers > 1 and not ample else 2 + ample,  # Several workers keep the cores busy anyway.
        tight=workers == 1 and spare < _LEANER_HEAP,
        pooled=workers > 1,
    )
