import json
import random
from collections import Counter
from pathlib import Path

from stream_curate.review.explain import explain
from tests import reference
from tests.corpora import random_records
from tests.support import SAMPLE, curated, record, run


def test_each_fate_in_the_sample():
    run(
        *sorted(SAMPLE.glob("shard*")),
        "--blocklist",
        SAMPLE / "blocklist.txt",
        "--eval",
        SAMPLE / "benchmark.jsonl",
        "-o",
        "out",
    )
    stories = {
        "003": ["id 3: kept, at index 2 in data/deepscaler_curated.parquet"],
        "11.0": ["rejected as duplicate", "shard-2.jsonl line 1", "same as   id 3: kept, at index 2"],
        "4": ["conflicting_answer", "against   0.5  (1 record, first id 12"],
        "8": ["malformed", "cut short", "A cistern"],
        "13": ["contaminated", "id 5, which is blocklisted"],
        "9": ["contaminated", "benchmark.jsonl row 1", "What is the least positive integer"],
    }
    for id, phrases in stories.items():
        printed = run("explain", "out", id).stdout
        assert [phrase for phrase in phrases if phrase not in printed] == []
    missing = run("explain", "out", "77", "--json", status=1)
    assert json.loads(missing.stdout) == {"id": "77", "records": []} and "no record" in missing.stderr


def test_every_record_is_found_by_its_id():
    rows = random_records(random.Random(5), 300)
    curated(rows, shard_size=3000)
    ids = dict(reference.read_id(row["id"]) for row in rows)
    for key, count in Counter(reference.read_id(row["id"])[0] for row in rows).items():
        found = [story for story in explain(Path("out"), ids[key]) if reference.read_id(story["id"])[0] == key]
        assert len(found) == count
        assert all(story["kept_copy"]["answer"] == story["answer"] for story in found if "kept_id" in story)


def test_a_damaged_result_is_called_so():
    curated([record(1), record(2, answer="")])
    rejects = Path("out/rejects.jsonl")
    rejects.write_text(rejects.read_text().replace("detail", "derail"))
    assert "is damaged" in run("explain", "out", "2", status=1).stderr
    rejects.write_text("")
    assert "not as it was written" in run("explain", "out", "2", status=1).stderr


def test_control_characters_never_reach_the_terminal():
    hostile = "a\x1b[2J\x9b\x7f\r\u202eb"
    curated([record(hostile, hostile, hostile), record(hostile, hostile, hostile)])
    for options in ([], ["--json"]):
        printed = run("explain", "out", hostile, *options).stdout
        assert printed.replace("\n", "").isprintable()
    assert [story["answer"] for story in json.loads(printed)["records"]] == [hostile] * 2
