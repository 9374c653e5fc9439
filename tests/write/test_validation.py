"""`--validation` moves kept rows to a second split."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError
from tests.support import curated, files_in, lines_in, record, run

ROWS = [record(n, f"What is {n} + {3 * n + 1}?", f"${4 * n + 1}$") for n in range(200)]


def held_out(folder="out"):
    rows = lines_in(f"{folder}/validation/deepscaler_curated.jsonl")
    assert rows == pq.read_table(f"{folder}/validation/deepscaler_curated.parquet").to_pylist()
    return rows


def ids_of(rows):
    return [int(row["extra_info"]["source_id"]) for row in rows]


@pytest.mark.parametrize(("asked", "expected"), [(1, 1), (30, 30), ("30", 30), ("5%", 10), ("0.1%", 1), (199, 199)])
def test_the_splits_share_the_kept_rows(asked, expected):
    result = curated(ROWS, validation=asked, shard_size=5000)
    training, validation = result.rows, held_out()
    assert len(validation) == result.manifest["counts"]["validation"] == expected
    assert result.manifest["counts"]["kept"] == 200
    assert sorted(ids_of(training) + ids_of(validation)) == list(range(200))
    for rows in (training, validation):
        assert ids_of(rows) == sorted(ids_of(rows))
        assert [row["extra_info"]["index"] for row in rows] == list(range(len(rows)))
    for warning in (warnings := lines_in("out/warnings.jsonl")):
        rows = validation if warning.get("split") == "validation" else training
        assert rows[warning["index"]]["extra_info"]["source_id"] == warning["id"]
    assert len(warnings) == 200
    run("verify", "out")


def test_the_pick_follows_the_problems_and_not_the_ids():
    curated(ROWS, validation=20)
    curated([{**row, "id": 199 - row["id"]} for row in ROWS], "renumbered", validation=20)
    curated(ROWS, "larger", validation=40)
    picked = set(ids_of(held_out()))
    assert picked == {199 - id for id in ids_of(held_out("renumbered"))}
    assert picked < set(ids_of(held_out("larger")))


def test_no_twin_stays_in_training():
    twins = [record(200 + row["id"], row["problem"].replace(" + ", "+"), row["answer"]) for row in ROWS]
    assert len(curated(ROWS + twins, validation=50).rows) == 150


def test_the_budget_leaves_no_trace(request):
    curated(ROWS, "plain", validation=70, shard_size=5000)
    request.getfixturevalue("tiny_buffers")
    curated(ROWS, "tiny", validation=70, shard_size=5000, workers=1)
    assert files_in("plain") == files_in("tiny")


def test_training_cannot_be_left_empty():
    with pytest.raises(CurateError, match="nothing to train on"):
        curated(ROWS, validation=200)
    assert not Path("out").exists()
