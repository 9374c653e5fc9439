"""Beside DuckDB and Polars, and through each interface."""

import subprocess
import sys
from pathlib import Path

import duckdb

from tests.benchmarks.corpus import DATA
from tests.benchmarks.harness import OURS, Contender, corpus_of, ours, race, row, size_of

HERE = Path(__file__).parent
# At least 0.5 GB of each.
ROWS = {
    "typical": 2_000_000,
    "sorted": 1_000_000,
    "uuid": 1_000_000,
    "long": 50_000,
    "escaped": 600_000,
    "short": 4_000_000,
    "repeated": 1_000_000,
    "small": 41_705,
}


def peers(work, arguments):
    row("Input", "Tool", "Seconds", "CPU-seconds", "Peak MiB", "Our speed", header=True)
    for shape in arguments.only or ROWS:
        rows = int(ROWS[shape] * arguments.scale)
        shards, blocklist = corpus_of(work, shape.replace("small", "typical"), rows, arguments.seed)
        polars, duck = ([sys.executable, HERE / f"peer_{name}.py", blocklist.parent] for name in ("polars", "duckdb"))
        if not shards[-1].with_suffix(".clean").exists():
            subprocess.run([*polars, "--prepare"], check=True)
        # The peers know rules 1 to 5 only.
        us = ours("stream-curate", work / "ours", *shards, "--blocklist", blocklist, "--keep-blocklisted-copies")
        others = [Contender("Polars", [*polars, work / "polars"], work / "polars")]
        if not arguments.polars_only:
            others.append(Contender("DuckDB", [*duck, work / "duckdb"], work / "duckdb"))
            if shape == "typical":
                others.append(Contender("DuckDB, 512MB", [*duck, work / "small", "512MB"], work / "small"))
        race([us, *others], arguments.repeats * (5 if shape == "small" else 1))
        for other in others:
            if _digest(other.output / "rows.parquet") != _digest(us.output / "data/*.parquet"):
                sys.exit(f"{other.name} and stream-curate disagree on the rows of {shape}")
        title = f"{shape}: {rows:,} records, {size_of(shards) / 1e9:.2f} GB"
        for each in (us, *others):
            speed = "" if each is us else f"{each.time / us.time:.2f}×"
            row(title * (each is us), each.name, f"{each.time:.2f}", f"{min(each.cpu):.1f}", f"{each.peak:.0f}", speed)


def _digest(files):
    """The DuckDB peer trims only ASCII blanks, and a few problems start with another kind."""
    blanks = "".join(filter(str.isspace, map(chr, range(0x3001))))
    columns = "data_source, prompt[1].role, ltrim(prompt[1].content, ?), ability, reward_model, extra_info"
    return duckdb.execute(f"select count(*), sum(hash({columns})::hugeint) from '{files}'", [blanks]).fetchall()


def interfaces(work, arguments):
    shards, blocklist = corpus_of(work, "typical", int(ROWS["typical"] * arguments.scale), arguments.seed)
    out, options = work / "ours", ["--blocklist", blocklist]
    call = "import sys, stream_curate; stream_curate.curate(sys.argv[3:], sys.argv[1], blocklist=sys.argv[2])"
    builds = [
        ours("stdin", out, *options, feed=["cat", *shards]),
        Contender("Python API", [sys.executable, "-c", call, out, blocklist, *shards], out),
        ours("--memory 128MiB", out, *shards, *options, "--memory", "128MiB"),
        ours("--shard-size 256MiB", out, *shards, *options, "--shard-size", "256MiB"),
    ]
    if evals := [word for path in sorted(DATA.glob("eval/*")) for word in ("--eval", path)]:
        builds.append(ours(f"--eval, {len(evals) // 2} files", out, *shards, *options, *evals))
    files = ours("files", out, *shards, *options)
    blocked = blocklist.read_text().split()[0]
    reviews = [
        Contender(words[0], [*OURS, *words], work / "nothing", status=status)
        for status, *words in [(0, "verify", out), (0, "explain", out, blocked)]
    ]
    race([*builds, files, *reviews], arguments.repeats)
    row("Run", "Seconds", "Against files", "Peak MiB", header=True)
    for each in (files, *builds, *reviews):
        row(each.name, f"{each.time:.2f}", f"{each.time / files.time:.2f}", f"{each.peak:.0f}")
