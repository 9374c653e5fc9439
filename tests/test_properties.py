"""Random corpora against the reference, and the same bytes however the work is done."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from stream_curate import curate
from stream_curate.passes import pages
from stream_curate.review.verify import verify
from stream_curate.runtime import budget
from stream_curate.sort import compact
from tests import reference
from tests.corpora import dirty_lines, random_id, random_records
from tests.shared import SHARED, needs_shared
from tests.support import Result, build, curated, files_in, jsonl, lines_in, record, run, tiny_plan, write

pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")


def dirty_corpus(seed):
    rng = random.Random(seed)
    lines = dirty_lines(rng, random_records(rng, 200))
    shards = {f"shard{n}": b"\n".join(lines[n::3]) + rng.choice([b"", b"\n"]) for n in range(3)}
    blocked = [random_id(rng, 3) for _ in range(15)]
    for name, data in shards.items():
        write(name, data)
    write("blocked", json.dumps(blocked))
    return shards, blocked


@pytest.mark.parametrize("seed", range(24))
def test_rows_and_rejects_are_the_reference_s(seed, tiny_buffers):
    shards, blocked = dirty_corpus(seed)
    keep = seed % 4 == 0
    options = {"shard_size": 2000 if seed % 2 else "1GiB", "workers": 1}
    counts = curate(list(shards), "out", blocklist="blocked", keep_blocklisted_copies=keep, **options)
    rows, rejects = reference.curate(shards, blocked, keep)
    assert Result().rows == rows
    assert {(r["source"], r["line"]): (r["reason"], r.get("kept_id")) for r in Result().rejects} == rejects
    assert (counts["read"], counts["kept"]) == (len(rows) + len(Result().rejects), len(rows))
    assert verify(Path("out"), "scratch").findings == []


def test_tiny_buffers_really_spill(tiny_buffers, monkeypatch):
    merged, page_sizes = [], []
    merge, append = compact._merge, pages.Pages.append
    monkeypatch.setattr(compact, "_merge", lambda *job: merged.append((job[2], merge(*job))) or merged[-1][1])
    monkeypatch.setattr(pages.Pages, "append", lambda self, rows: page_sizes.append(len(rows)) or append(self, rows))
    curate(
        write("input", [record(n * 37 % 1500, f"p{n % 400}") for n in range(1500)]),
        "out",
        workers=1,
        encoding="latin-1",
    )
    products = {run.path for _, run in merged}
    assert any(run.path in products and run.text_size for group, _ in merged for run in group)
    assert sum(map(bool, page_sizes)) > 10


@pytest.mark.parametrize("seed", range(4))
def test_every_file_is_the_same_whatever_the_budget_and_the_executor(seed, monkeypatch):
    shards, _ = dirty_corpus(seed)
    options = {"blocklist": "blocked", "shard_size": 4000}
    curate(list(shards), "plain", **options)
    monkeypatch.setattr(budget, "plan", tiny_plan())
    monkeypatch.setattr(budget, "CHUNK", 100)
    monkeypatch.setattr("stream_curate.passes.first_pass._ROWS_WORTH_A_TASK", 1)
    curate(list(shards), "workers", workers=2, **options)
    with ThreadPoolExecutor(3) as executor:
        curate(list(shards), "threads", executor=executor, **options)
    assert files_in("plain") == files_in("workers") == files_in("threads")


def test_data_files_are_the_same_across_memory_workers_order_and_stdin():
    rng = random.Random(1)
    rows = [record(n, f"{rng.randrange(40_000)} " * 20, solution="s" * rng.randrange(400)) for n in range(50_000)]
    rng.shuffle(rows)
    first, second = write("a", rows[:20_000]), write("b", rows[20_000:])
    expected = build(rows, "--memory", "128MiB").data
    for number, arguments in enumerate([(first, second), (second, first, "--workers", "3", "--memory", "1GiB")]):
        run(*arguments, "-o", f"out{number}")
        assert files_in(f"out{number}/data") == expected


@needs_shared
def test_deepscaler_row_for_row():
    real = [row for path in sorted(SHARED.glob("data/train/*level*.json")) for row in json.loads(path.read_bytes())]
    data = jsonl(record(n, row["prompt"], row["answer"]) for n, row in enumerate(real))
    result = build(data)
    rejected = {reason: count for reason, count in result.manifest["counts"]["rejected"].items() if count}
    assert rejected == {"duplicate": 783, "conflicting_answer": 569}
    assert result.manifest["counts"]["kept"] == 38_956
    assert result.rows == reference.curate({"": data})[0]


def test_row_groups_and_warnings_are_the_same_however_the_rows_are_gathered(monkeypatch):
    rng = random.Random(2)
    problems = ["How many is {}?", "Find {}. Put your final answer within \\boxed{{}}.", "Is {} \frac12?"]
    rows = [
        record(
            n, rng.choice(problems).format(n % 900), rng.choice(["7", "$7$", "007"]), "s" * rng.randrange(900), tag=n
        )
        for n in rng.sample(range(1000), 1000)
    ]
    rows[5]["solution"] = "s" * 50_000
    options = {"repair_answers": True, "keep_field": "tag", "validation": 100}
    monkeypatch.setattr("stream_curate.write.groups._GROUP", 30_000)
    monkeypatch.setattr("stream_curate.write.parquet._CHUNK", 4000)
    result = curated(rows, "plain", **options)
    monkeypatch.setattr(budget, "plan", tiny_plan())
    curated(rows, "tiny", **options)
    assert files_in("plain") == files_in("tiny")
    assert pq.ParquetFile("plain/data/deepscaler_curated.parquet").num_row_groups > 5
    warned = [line for line in lines_in("plain/warnings.jsonl") if "split" not in line]
    ids = result.ids
    assert len(warned) > 100 and all(ids[line["index"]] == line["id"] for line in warned)
    assert all(rows[line["line"] - 1]["answer"] == line["answer"] for line in warned)
