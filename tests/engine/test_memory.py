"""Quick versions of `bin/benchmark limits`. pandas is installed here, as it is for verl's users."""

import sys
from pathlib import Path

import pytest

from tests import hostile
from tests.memory import watch
from tests.read.test_containers import parquet
from tests.support import SAMPLE, Result, record, records, run, start, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports PSS")


@pytest.mark.parametrize(
    ("name", "memory"),
    [*((name, 128) for name in hostile.CASES), ("records_near_the_limit", 256), ("one_problem_all_answers", 256)],
)
def test_the_peak_stays_within_the_budget(name, memory):
    options = ["--blocklist", hostile.write(hostile.blocklist, 0.05, "ids")] if name == "blocklisted" else []
    path = Path(hostile.write(hostile.CASES[name], 0.05, "in"))
    with (
        path.open("rb") as stdin,
        start("-o", "out", "--memory", f"{memory}MiB", "-q", *hostile.OPTIONS, *options, stdin=stdin) as process,
    ):
        peak = watch(process)
    path.unlink()
    assert process.returncode == 0 and Result().manifest["counts"]["kept"]
    assert 20 < peak <= memory


def test_parquet_whose_rows_suddenly_grow():
    rows = [record(n, solution="s" * 200_000 * (600 < n < 2000)) for n in range(3000)]
    with start(write("in", parquet(rows)), "-o", "out", "-q") as process:
        assert watch(process) <= 256
    assert Result().manifest["counts"]["kept"] == 3000


def test_a_build_does_not_import_pandas():
    script = """
import importlib.util, sys, stream_curate
stream_curate.curate(sys.argv[1:-1], "out", eval=sys.argv[-1], repair_answers=True, optional_solution=True)
assert importlib.util.find_spec("pandas") and "pandas" not in sys.modules
"""
    inputs = [*SAMPLE.glob("shard*"), write("in", parquet(records(3)))]
    run("-c", script, *inputs, SAMPLE / "benchmark.jsonl", command=[sys.executable])
