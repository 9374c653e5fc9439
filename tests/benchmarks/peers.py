"""Beside Polars and DuckDB."""

import subprocess
import sys
from pathlib import Path

import duckdb

from tests.benchmarks.harness import Contender, corpus_of, ours, race, row, size_of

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
        duck = [sys.executable, HERE / "peer_duckdb.py", blocklist.parent]
        # The peers know rules 1 to 5 only.
        us = ours("stream-curate", work / "ours", *shards, "--blocklist", blocklist, "--keep-blocklisted-copies")
        others = [_polars(work, shards, "--whole"), _polars(work, shards)]
        if shape == "typical":
            others.append(Contender("DuckDB", [*duck, work / "duckdb"], work / "duckdb"))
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


def near(work, arguments):
    """`--near-duplicates` beside Polars with MinHash."""
    row("Input", "Tool", "Seconds", "Peak MiB", "Rows kept", "Our speed", header=True)
    for shape in arguments.only or ("retold", "templated"):
        shards, blocklist = corpus_of(work, shape, int(1_000_000 * arguments.scale), arguments.seed)
        options = [*shards, "--blocklist", blocklist, "--keep-blocklisted-copies"]
        us = ours("--near-duplicates", work / "ours", *options, "--near-duplicates")
        others = [ours("without it", work / "plain", *options), _polars(work, shards, "--whole", "--minhash")]
        race([us, *others], arguments.repeats)
        for each in (us, *others):
            (kept,) = duckdb.execute(f"select count(*) from '{each.output}/**/*.parquet'").fetchone()
            speed = "" if each is us else f"{each.time / us.time:.2f}×"
            row(shape * (each is us), each.name, f"{each.time:.2f}", f"{each.peak:.0f}", f"{kept:,}", speed)


def _polars(work, shards, *options):
    command = [sys.executable, HERE / "peer_polars.py", shards[0].parent]
    if not shards[-1].with_suffix(".clean").exists():
        subprocess.run([*command, "--prepare"], check=True)
    output = work / "".join(["polars", *options])
    return Contender(" ".join(["Polars", *options]), [*command, output, *options], output)
