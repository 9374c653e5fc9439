"""A new rule, format or layout is one file and one line, exactly as docs/architecture.md shows."""

import re
import shutil
from pathlib import Path

import pytest

from tests.shared import ROOT
from tests.support import Result, jsonl, record, run, write

EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S))


def extended(file, table, before, line):
    """The command of a copy of the package, with the example `file` and one more line in `table`."""
    shutil.copytree(ROOT / "stream_curate", "copy/stream_curate")
    write(f"copy/stream_curate/{file}", EXAMPLES[file])
    text = Path(f"copy/stream_curate/{table}").read_text()
    assert text.count(before) == 1
    package, _, module = file.removesuffix(".py").replace("/", ".").rpartition(".")
    write(
        f"copy/stream_curate/{table}",
        f"from stream_curate.{package} import {module}\n" + text.replace(before, line + before),
    )
    return lambda *words, **given: run(*words, env={"PYTHONPATH": str(Path("copy").resolve())}, **given)


@pytest.mark.parametrize(
    ("before", "reasons"),
    [
        ("    basic.FILTERED,\n", {1: "long_answer", 3: "long_answer"}),
        ("    too_long.RULE,\n", {1: "conflicting_answer", 2: "conflicting_answer", 3: "long_answer"}),
    ],
    ids=["without a vote", "with a vote"],
)
def test_a_new_rule(before, reasons):
    command = extended("rules/long_answer.py", "rules/table.py", before, "    long_answer.RULE,\n")
    rows = [record(1, "p", "9" * 101), record(2, "p"), record(3, answer="9" * 101), record(4)]
    assert "long_answer" in command("-o", "out", stdin=jsonl(rows)).stderr
    assert Result().reasons == reasons
    assert all("long_answer" in Path("out", page).read_text() for page in ("README.md", "report.html"))
    assert "rejected as long_answer" in command("explain", "out", "3").stdout
    command("verify", "out")


def test_a_new_layout():
    command = extended("model/layouts/flat.py", "model/layouts/__init__.py", '    "trl":', '    "flat": flat.ROW,\n')
    command("-o", "out", "--trainer", "flat", "--preset", "plain", stdin=jsonl([record(5, "p", "2")]))
    info = {"index": 0, "solution": "", "source_id": "5"}
    assert Result().rows == [{"messages": [{"role": "user", "content": "p"}], "target": "2", "info": info}]
    assert "`target`" in Path("out/README.md").read_text()
    assert "kept, at index 0" in command("explain", "out", "5").stdout
    command("verify", "out")


def test_a_new_format():
    command = extended("read/formats/bars.py", "read/formats/table.py", "    parquet.Parquet,\n", "    bars.Bars,\n")
    leak = "A train covers 210 km in 3 hours. What is its speed?"
    write("in", f"bars|1|What is 1 + 1?|2|\nbars|2|What is 2 + 3?|5|\nbars|3|{leak}|70|\nbars|4|What is 9 - 1?\n")
    command("in", "-o", "out", "--blocklist", write("ids", "bars|2\n"), "--eval", write("bench", f"bars|9|{leak}|70\n"))
    assert (Result().ids, Result().reasons) == (["1"], {2: "blocklisted", 3: "contaminated", 4: "malformed"})
