"""The files of a result."""

import hashlib
import json
import random
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from stream_curate import CurateWarning
from tests.reference import INSTRUCTION
from tests.support import Result, build, curated, files_in, jsonl, lines_in, record, records, run, write


def test_the_schema_and_the_manifest():
    result = build([*records(3), b"x"])
    file = pq.ParquetFile("out/data/deepscaler_curated.parquet")
    assert [f"{field.name}: {field.type}" for field in file.schema_arrow] == [
        "data_source: string",
        "prompt: list<element: struct<role: string, content: string>>",
        "ability: string",
        "reward_model: struct<style: string, ground_truth: string>",
        "extra_info: struct<index: int64, solution: string, source_id: string>",
    ]
    assert not file.metadata.metadata
    files, manifest = files_in("out"), result.manifest
    del files["manifest.json"]
    assert manifest["files"] == {
        name: {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)} for name, data in files.items()
    }
    assert (manifest["format_version"], manifest["counts"]["read"], manifest["counts"]["kept"]) == (1, 4, 3)
    card = files["README.md"].decode()
    assert manifest["files"]["data/deepscaler_curated.parquet"]["sha256"] in card
    assert "| `<stdin>` | 4 | 3 | 1 |" in card and "**not** checked against any benchmark" in card


@pytest.mark.parametrize(
    ("options", "data_source", "prompt", "warning"),
    [
        ([], "DigitalLearningGmbH/MATH-lighteval", "{problem} \\1" + INSTRUCTION, None),
        (
            ["--preset", "answer-line"],
            "math_dapo",
            'problem.\n\n{problem} \\1\n\nRemember to put your answer on its own line after "Answer:".',
            None,
        ),
        (["--preset", "plain"], "DeepScaleR", "{problem} \\1", "DeepScaleR"),
        (["--data-source", 'my "set"'], 'my "set"', INSTRUCTION, "my"),
        (
            ["--prompt-template", '{0} "{problem}"\n{problem}'],
            "DigitalLearningGmbH/MATH-lighteval",
            '{0} "{problem} \\1"\n{problem} \\1',
            "boxed",
        ),
    ],
)
def test_presets_and_overrides(options, data_source, prompt, warning):
    message = run("-o", "out", "--quiet", *options, stdin=jsonl([record(1, " {problem} \\1 ")])).stderr
    assert Result().rows[0]["data_source"] == data_source
    assert Result().prompts[0].endswith(prompt)
    assert message.startswith("WARNING") and warning in message if warning else not message


def test_every_character_and_very_long_values_survive():
    everything = "".join(map(chr, [*range(0x300), 0x2028, 0xFFFF, 0x1F600]))
    rows = [record(f"a{everything[:200]}z", f"a{everything}z", f"a{everything}z", everything * 900)]
    result = curated([*rows, *rows])
    assert result.rows[0]["extra_info"]["solution"] == result.rejects[0]["solution"] == rows[0]["solution"]
    assert (result.answers, result.rejects[0]["kept_id"]) == ([rows[0]["answer"]], rows[0]["id"])


def test_shards_roll_over_and_datasets_loads_each_row_once():
    rng = random.Random(0)
    result = build(
        [record(n, solution="s" * rng.randrange(200)) for n in range(55)], "--name", "my set", "--shard-size", "4KiB"
    )
    assert sorted(result.data) == [f"my set-0000{n}-of-00003.{kind}" for n in range(3) for kind in ("jsonl", "parquet")]
    assert [row["extra_info"]["index"] for row in result.rows] == list(range(55))
    script = """
import datasets, json
for loaded in datasets.load_dataset("out"), datasets.load_dataset("json", data_files="out/data/*.jsonl"):
    print(json.dumps({split: rows.to_list() for split, rows in loaded.items()}))
"""
    offline = {"HF_HOME": str(Path("hub").resolve()), "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    printed = run("-c", script, command=[sys.executable], env=offline).stdout
    assert list(map(json.loads, printed.splitlines())) == [{"train": result.rows}] * 2


def test_no_shard_is_empty():
    result = curated([record(0, answer=""), *records(3, 1), record(9, answer="")], shard_size=1)
    assert [len(lines_in(path)) for path in Path("out/data").glob("*.jsonl")] == [1, 1, 1]
    assert len(result.rejects) == 2


def test_users_text_stays_text_in_the_card():
    with pytest.warns(CurateWarning):
        curated(records(1), data_source="`<img src=x>`\n# Title", blocklist=write("a|b``.txt", "7"))
    card = Path("out/README.md").read_text()
    assert "`` `<img src=x>`\\n# Title ``" in card and "\n# Title" not in card
    assert "``` a|b``.txt ```" in card


def test_doubts_are_listed_and_repaired_before_copies_are_compared():
    rows = [record(1, answer="$27$"), record(2, "Find \x0crac{1}{2}."), record(3, "p", "$5$"), record(4, "p", "5")]
    assert "1 label that a correct response would not match" in run("-o", "out", stdin=jsonl(rows)).stderr
    assert Result().answers == ["$27$", "1"]
    result = build(rows, "--repair-answers")
    assert (result.answers, set(result.reasons.values())) == (["27", "1", "5"], {"duplicate"})
    listed = [
        (line["kind"], line["id"], line["index"], line.get("repaired")) for line in lines_in("out/warnings.jsonl")
    ]
    assert listed == [
        ("unrewardable_label", "1", 0, "27"),
        ("decayed_escape", "2", 1, None),
        ("unrewardable_label", "3", 2, "5"),
    ]


@pytest.mark.parametrize("stdin", [b"", jsonl([record(1, answer="")])])
def test_keeping_no_row_is_a_failure(stdin):
    assert "no row was kept" in run("-o", "new/out", stdin=stdin, status=1).stderr
    assert not Path("new").exists()
