"""`verify` on everything that a build can write beyond the training rows."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate.review.verify import verify
from tests.review.test_verify import edit_manifest, rewrite
from tests.support import Result, curated, jsonl, lines_in, record, records, write

VALIDATION, BENCHMARK = "validation/deepscaler_curated", "benchmarks/contest"
FERRY = "A ferry carries 14 cars on each crossing. How many crossings does it need to carry 100 cars?"
REWORDED = "A ferry carries 14 cars on every crossing. How many crossings does it need in order to carry 100 cars?"


def build_everything(**options):
    rows = [record(n, f"What is {n + 20} squared?", str((n + 20) ** 2), level=n / 2, tags=[n]) for n in range(9)]
    contest = [{"problem": f"Name the smallest prime factor of {n}.", "answer": "7"} for n in (91, 91, 343)]
    return curated(
        [*rows, record(20, FERRY, "8"), record(21, REWORDED, "8")],
        eval=write("contest.jsonl", contest),
        benchmarks=True,
        validation=3,
        keep_field=["level", "tags"],
        keep_source=True,
        system_prompt="Be brief.",
        **options,
    )


def failed_checks():
    return {finding.check for finding in verify(Path("out")).findings}


def edit_rows(stem, change):
    table = pq.read_table(f"out/{stem}.parquet")
    change(rows := table.to_pylist())
    pq.write_table(pa.Table.from_pylist(rows, table.schema), "new")
    rewrite(f"{stem}.parquet", Path("new").read_bytes())
    if stem != BENCHMARK:
        rewrite(f"{stem}.jsonl", jsonl(rows))


def copy_a_training_prompt(rows):
    rows[0]["prompt"] = Result().rows[0]["prompt"]


@pytest.mark.parametrize("trainer", ["verl", "trl", "openrlhf", "slime"])
def test_a_sound_result_of_each_layout(trainer):
    counts = build_everything(trainer=trainer).manifest["counts"]
    assert (counts["validation"], counts["rejected"]["near_duplicate"], failed_checks()) == (3, 1, set())


DAMAGE = [
    ("files", lambda: os.unlink(f"out/{VALIDATION}.jsonl")),
    ("files", lambda: os.unlink(f"out/{BENCHMARK}.parquet")),
    ("files", lambda: os.unlink("out/reward.py")),
    ("files", lambda: os.unlink("out/rejects.jsonl")),
    ("files", lambda: edit_manifest(lambda manifest: manifest["files"].pop(f"{BENCHMARK}.parquet"))),
    ("checksums", lambda: write("out/reward.py", "changed")),
    ("manifest", lambda: edit_manifest(lambda manifest: manifest["options"].update(trainer="other"))),
    ("schema", lambda: edit_manifest(lambda manifest: manifest["columns"].update(level="integer"))),
    ("schema", lambda: edit_rows(BENCHMARK, lambda rows: rows[0].update(data_source="other"))),
    ("schema", lambda: edit_rows(VALIDATION, lambda rows: rows[0]["prompt"].pop(0))),
    ("schema", lambda: edit_rows(VALIDATION, lambda rows: rows[0]["prompt"][1].update(content="No template. " * 9))),
    ("mirror", lambda: rewrite(f"{VALIDATION}.jsonl", jsonl(lines_in(f"out/{VALIDATION}.jsonl")[::-1]))),
    ("index", lambda: edit_rows(VALIDATION, lambda rows: rows[0]["extra_info"].update(index=7))),
    ("splits", lambda: edit_rows(VALIDATION, copy_a_training_prompt)),
    ("splits", lambda: edit_rows(BENCHMARK, copy_a_training_prompt)),
    ("copies", lambda: rewrite("rejects.jsonl", jsonl({**row, "kept_id": "19"} for row in Result().rejects))),
    ("counts", lambda: edit_rows(BENCHMARK, list.pop)),
    ("counts", lambda: edit_manifest(lambda manifest: manifest["counts"].update(validation=2))),
]


@pytest.mark.parametrize(("check", "damage"), DAMAGE, ids=[check for check, _ in DAMAGE])
def test_damage(check, damage):
    build_everything()
    damage()
    assert failed_checks() == {check}


def test_only_problems_that_gave_up_an_instruction_may_repeat():
    instructed = record(9, "What is problem 0? Let's think step by step and output the final answer within \\boxed{}.")
    prompts = curated([*records(2), instructed]).prompts
    assert (prompts[0], failed_checks()) == (prompts[2], set())
    edit_rows("data/deepscaler_curated", lambda rows: rows[1].update(prompt=rows[0]["prompt"]))
    assert failed_checks() == {"duplicates"}
