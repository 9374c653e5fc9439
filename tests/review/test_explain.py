import json
import random
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest

from stream_curate.review.explain import explain
from stream_curate.review.result import Result
from tests import reference
from tests.corpora import random_records
from tests.review.test_verify_outputs import FERRY, REWORDED
from tests.support import SAMPLE, curated, record, records, run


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
        found = [story for story in explain(Result(Path("out")), ids[key]) if reference.read_id(story["id"])[0] == key]
        assert len(found) == count
        assert all(story["kept_copy"]["answer"] == story["answer"] for story in found if "kept_id" in story)


def stories(id):
    return json.loads(run("explain", "out", id, "--json").stdout)["records"]


@pytest.mark.parametrize("trainer", ["verl", "trl", "openrlhf", "slime"])
def test_a_kept_row_is_found_in_either_split_of_any_layout(trainer):
    options = {"system_prompt": "Be brief.", "prompt_template": "<{problem}|{problem}>", "data_source": "math"}
    with warnings.catch_warnings(action="ignore"):
        curated([record(n, level=n) for n in range(6)], trainer=trainer, validation=2, keep_field="level", **options)
    found = [story for n in range(6) for story in explain(Result(Path("out")), str(n))]
    assert [(story["problem"], story["answer"], story["extra_info"]) for story in found] == [
        (f"What is problem {n}?", "1", {"level": n}) for n in range(6)
    ]
    places = sorted((story["file"].partition("/")[0], story["index"]) for story in found)
    assert places == [*(("data", n) for n in range(4)), ("validation", 0), ("validation", 1)]


def test_a_duplicate_names_its_own_original_among_rows_with_one_id():
    own = " Let's think step by step and output the final answer within \\boxed{}."
    problems = [f"What is {n} squared?{own if n % 2 else ''}" for n in range(80)]
    curated([record(id, problem, str(n * n)) for id in (1, 2) for n, problem in enumerate(problems)])
    assert [story["kept_copy"]["problem"] for story in stories("2")] == [f"What is {n} squared?" for n in range(80)]


@pytest.mark.filterwarnings("ignore")
def test_the_work_is_linear_where_an_id_repeats_and_conflicts():
    def lines_decoded(count):
        conflicts = [record(id, f"Conflict {n}", str(id)) for id in (1, 2) for n in range(count)]
        curated(conflicts + [record(id, f"Copy {n}") for id in (0, 1) for n in range(count)])
        with mock.patch("json.loads", wraps=json.loads) as loads, mock.patch("io.open", wraps=open) as opened:
            found = list(explain(Result(Path("out")), "1"))
        assert [[rival["id"] for rival in story["answers"]] for story in found[:count]] == [["1", "2"]] * count
        assert [story["kept_copy"]["problem"] for story in found[count:]] == [f"Copy {n}" for n in range(count)]
        return loads.call_count, opened.call_count

    (few, opened), (many, opened_later) = lines_decoded(150), lines_decoded(600)
    assert many <= 4 * few and 0 < opened == opened_later


def test_copies_in_other_spelling_or_words_are_tied_to_their_own():
    spellings = [record(5, r"Find $\dfrac12 + x$.", "1"), record(6, r"Find $\frac{1}{2}+x$.", "2")]
    curated(
        [*records(1), record(1, answer="8"), record(1, FERRY, "8"), record(2, REWORDED, "8.0"), *spellings],
        thorough=True,
    )
    assert [(story["reason"], story["kept_copy"]["problem"]) for story in stories("2")] == [("near_duplicate", FERRY)]
    assert FERRY in run("explain", "out", "2").stdout
    assert [rival["id"] for rival in stories("5")[0]["answers"]] == ["5", "6"]


def test_an_unfit_record_has_its_kind():
    curated([record(1), record(2, "Is 7 a prime number?", "yes")], drop_unfit=True)
    assert "kind      yes_no" in run("explain", "out", "2").stdout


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
