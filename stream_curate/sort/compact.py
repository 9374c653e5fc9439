"""The levels of the external merge sort: merging runs into longer ones until few enough are left."""

from collections.abc import Sequence
from pathlib import Path

from stream_curate.runtime.budget import Budget
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.merge import merge, span_from
from stream_curate.sort.runs import Run, RunWriter, widest
from stream_curate.sort.texts import TextReader, check_readings, place_texts, slices_within, text_sizes
from stream_curate.sort.upkeep import blaming_damage

_FEWEST = 8
_ROWS_A_READ = 48  # From each run. With long ids and many runs, a window would otherwise yield hardly a row.


def compact(tasks: Tasks, scratch: Path, budget: Budget, runs: list[Run]) -> list[Run]:
    """Merge neighbours only, which keeps ties in order, and as few at a time as will do, which keeps scratch small."""
    width = max((run.row_type.itemsize for run in runs), default=1)
    fan_in = min(budget.fan_in, max(_FEWEST, budget.key_bytes // (width * _ROWS_A_READ)))
    while len(runs) > fan_in:
        size = min(fan_in, max(_FEWEST, -(-len(runs) // fan_in)))
        merges = min(-(-(len(runs) - fan_in) // (size - 1)), -(-len(runs) // size))
        groups = [runs[start : start + size] for start in range(0, merges * size, size)]
        longer = []
        with blaming_damage(runs):
            for group, run in zip(groups, tasks.map(_merge, ((scratch, budget, g) for g in groups)), strict=True):
                longer.append(run)
                for used in group:
                    used.remove()
        runs = longer + runs[merges * size :]
    return runs


def _merge(scratch: Path, budget: Budget, runs: Sequence[Run]) -> Run:
    reader = TextReader(runs)
    with RunWriter(scratch, widest(run.row_type for run in runs)) as writer:
        for rows, origins in merge(runs, span_from(runs), budget.key_bytes):
            if "sizes" in (rows.dtype.names or ()):
                from stream_curate.sort.gather import whole_records

                start = writer.text_size
                for part in slices_within(text_sizes(rows), budget.text_bytes):
                    writer.add_text(whole_records(reader.read(rows[part], origins[part])))
                place_texts(rows, start)
            writer.add(rows)
    check_readings(runs, reader.readings)
    for run in runs:
        run.check()
    return writer.run()
