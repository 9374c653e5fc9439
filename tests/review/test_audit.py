import json
import shlex
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.read.test_containers import parquet
from tests.read.test_lists import TRAIN
from tests.reference import DATA_SOURCE, INSTRUCTION
from tests.shared import SHARED, needs_shared
from tests.support import curated, jsonl, records, run, write


def row(problem="Other?", label="1", data_source=DATA_SOURCE, instruction=INSTRUCTION, **others):
    prompt = [{"role": "user", "content": problem + instruction}]
    return {"data_source": data_source, "prompt": prompt, "reward_model": {"ground_truth": label}, **others}


def audit(*arguments):
    findings = json.loads(run("audit", *arguments, "--json", status=3).stdout)["findings"]
    assert all(finding["example"] for finding in findings)
    counts = sum((Counter({finding["check"]: finding["count"]}) for finding in findings), Counter())
    return counts, shlex.split(findings[0]["mend"])[1:]


def test_our_own_output_passes():
    curated(records(5))
    assert "5 rows, 0 findings" in run("audit", "out/data/deepscaler_curated.parquet").stdout
    assert audit("out/data")[0] == {"duplicates": 5}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(data_source=None)], {"columns": 1}),
        ([row(extra_info={"index": "0"})], {"types": 1}),
        ([row(data_source="DeepScaleR")], {"data_source": 1}),
        ([row(data_source="math_dapo", instruction=" End with Answer: N")], {"mixed_scorers": 1}),
        ([row(instruction="")], {"prompt": 1}),
        ([row(instruction=INSTRUCTION.replace("{}", "{{}}"))], {"prompt": 1}),
        ([row(label=142.0)], {"labels": 1, "types": 1}),
        ([row(label="$27$")], {"labels": 1}),
        ([row(label=" ")], {"labels": 1}),
        ([row(), row(), row()], {"duplicates": 2}),
        ([row(), row(label="2")], {"conflicts": 2}),
        ([row(TRAIN, "60")], {"leaks": 1}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
@pytest.mark.parametrize("pack", [parquet, jsonl])
def test_each_finding_and_its_mend(rows, expected, pack):
    good, bench = (
        write("a.parquet", parquet([row("Sound?", extra_info={"index": 0})])),
        write("bench", [{"problem": TRAIN}]),
    )
    found, mend = audit(good, write("b", pack(rows)), "--eval", bench)
    assert found == expected
    if pack is parquet:
        run(*mend)
        run("audit", "mended/data/deepscaler_curated.parquet", "--eval", bench)


def test_files_that_do_not_load():
    table = pa.Table.from_pylist([row()])
    pq.write_table(table, "plain")
    pq.write_table(table[:0], "empty")
    pq.write_table(
        pa.Table.from_pylist([row("Large?")], table.schema.set(0, pa.field("data_source", pa.large_string()))), "large"
    )
    assert audit("empty")[0] == {"unreadable": 1}
    assert audit("plain", "large")[0] == {"types": 1}
    assert audit(write("lines", [row(), b"{", row("Odd?", note="\ud800")]))[0] == {"unreadable": 2}
    assert "\x1b" not in run("audit", write("lines", [row(label="$\x1b[2J$")]), status=3).stdout


@needs_shared
def test_real_files():
    found, mend = audit(SHARED / "data/verl", SHARED / "data/eval/aime25.parquet")
    assert (found["data_source"], found["types"], found["duplicates"]) == (1322, 1, 2)
    run(*mend)
    assert audit("mended/data/deepscaler_curated.parquet")[0].keys() == {"labels"}  # A few have no safe repair.
