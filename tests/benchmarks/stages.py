"""CPU time by stage, in one process and on one thread, and the share that more cores cannot divide."""

import importlib
import shutil
import time
from collections import Counter
from dataclasses import replace

from stream_curate import curate
from stream_curate.runtime import budget
from tests.benchmarks.harness import corpus_of, row

# A stage's time excludes that of the stages that it calls.
STAGES = {
    "Coordinate, publish": "pipeline build",
    "Report": "pipeline render_report",
    "Scan: read, sort, spill": "passes.first_pass _scan",
    "Scan: parse": "read.json_columns ColumnDecoder.decode",
    "Scan: take out the fields": "read.pieces extract",
    "Scan: check, hash": "passes.scan _stored",
    "Rank": "passes.first_pass rank",
    "Resolve": "passes.first_pass resolve",
    "Emit: merge and gather": "passes.emit emit",
    "Emit: samples": "passes.emit observe_rejects",
    "Emit: doubtful labels": "passes.kept KeptRecords._check_labels",
    "Emit: parquet": "write.parquet ParquetSink.write",
    "Emit: JSON": "passes.emit _write",
    "Emit: SHA-256, write": "runtime.disk Sink.write",
}
SERIAL = ("Coordinate, publish", "Report")


def stages(work, arguments):
    shards, blocklist = corpus_of(work, "typical", int(2_000_000 * arguments.scale), arguments.seed)
    spent, inner = Counter(), [0.0]

    def timed(stage, function):
        def wrapper(*args, **kwargs):
            inner.append(0.0)
            start = time.process_time()
            try:
                return function(*args, **kwargs)
            finally:
                total = time.process_time() - start
                spent[stage] += total - inner.pop()
                inner[-1] += total

        return wrapper

    for stage, place in STAGES.items():
        module, path = place.split()
        owner = importlib.import_module(f"stream_curate.{module}")
        for name in path.split(".")[:-1]:
            owner = getattr(owner, name)
        setattr(owner, path.split(".")[-1], timed(stage, getattr(owner, path.split(".")[-1])))
    plan = budget.plan
    budget.plan = lambda *given, **named: replace(plan(*given, **named), workers=1, threads=1, pooled=False)

    rounds = []
    for _ in range(arguments.repeats):
        shutil.rmtree(work / "ours", ignore_errors=True)
        spent.clear()
        curate(shards, work / "ours", blocklist=blocklist, keep_blocklisted_copies=True)
        rounds.append(spent.copy())
    best = min(rounds, key=Counter.total)
    row("Stage", "CPU-seconds", "Share", header=True)
    for stage, seconds in [*((stage, best[stage]) for stage in STAGES), ("Total", best.total())]:
        row(stage, f"{seconds:.2f}", f"{seconds / best.total():.1%}")
    print(f"\nSerial share: {sum(best[stage] for stage in SERIAL) / best.total():.1%}")
