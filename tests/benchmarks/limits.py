"""Peak memory and scratch on every shape and every hostile input, and time per record at ten times the size."""

import shutil
from functools import partial

from tests import hostile
from tests.benchmarks.harness import corpus_of, made, ours, race, row, size_of
from tests.benchmarks.peers import ROWS


def limits(work, arguments):
    row("Input, through stdin", "GB", "Peak at 128 MiB", "Peak at 256 MiB", "Scratch ÷ input", header=True)
    over = False
    for name in arguments.only or [*ROWS, *hostile.CASES]:
        files, options = _input(work, name, arguments)
        runs = [
            ours(name, work / "ours", *hostile.OPTIONS, *options, "--memory", f"{m}MiB", feed=["cat", *files])
            for m in (128, 256)
        ]
        race(runs, repeats=0)
        over |= runs[0].peak > 128 or runs[1].peak > 256
        size = size_of(files)
        row(
            name,
            f"{size / 1e9:.2f}",
            *(f"{run.peak:.0f}" for run in runs),
            f"{max(r.scratch for r in runs) / size:.2f}",
        )
    return over and "a peak is over its budget"


def _input(work, name, arguments):
    if name in ROWS:
        shape = name.replace("small", "typical")
        shards, blocklist = corpus_of(work, shape, int(ROWS[name] * arguments.scale), arguments.seed)
        return shards, ["--blocklist", blocklist]

    def file(case):
        return made(work / f"{case.__name__}-{arguments.scale}", partial(hostile.write, case, arguments.scale))

    return [file(hostile.CASES[name])], ["--blocklist", file(hostile.blocklist)] if name == "blocklisted" else []


def scale(work, arguments):
    row(
        "Records, through stdin",
        "GB",
        "µs a record",
        "Peak at 128 MiB",
        "Peak at 256 MiB",
        "Scratch ÷ input",
        header=True,
    )
    for rows in (int(2_000_000 * arguments.scale), int(20_000_000 * arguments.scale)):
        shards, blocklist = corpus_of(work, "typical", rows, arguments.seed)
        floor, default = (
            ours("", work / "ours", "--blocklist", blocklist, "--memory", memory, feed=["cat", *shards])
            for memory in ("128MiB", "256MiB")
        )
        floor.run(watched=True)
        race([default], arguments.repeats)
        size, peaks = size_of(shards), (f"{run.peak:.0f}" for run in (floor, default))
        scratch = max(floor.scratch, default.scratch) / size
        row(f"{rows:,}", f"{size / 1e9:.1f}", f"{default.time / rows * 1e6:.2f}", *peaks, f"{scratch:.2f}")
    shutil.rmtree(work / "ours")
