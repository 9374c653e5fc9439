"""The advice on records that cannot be read, and how many of them a run accepts."""

import json
import re
import shlex
import warnings
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning, curate
from tests.read.shapes import NAMES, rows_of
from tests.read.test_containers import parquet
from tests.reference import INSTRUCTION
from tests.shared import SHARED, needs_shared
from tests.support import VERL_FIELDS, Result, curated, jsonl, record, records, run, start, write


def advised(*inputs):
    """Fail, then paste the advice."""
    message = run(*inputs, "-o", "out", status=1).stderr
    options = shlex.split(message.splitlines()[-1])
    run(*inputs, "-o", "out", *options)
    return options


@pytest.mark.parametrize("pack", [jsonl, parquet])
def test_the_advice_can_be_pasted(pack):
    rows = [{"ID": n, "data": {"Question": f"p{n}"}, "Final Answer": float(n)} for n in range(25)]
    options = advised(write("in", pack(rows)))
    assert shlex.join(options) == (
        "--id-field ID --problem-field data.Question --answer-field 'Final Answer' --optional-solution --coerce-answers"
    )
    assert len(Result().rows) == 25


def test_the_advice_sees_through_parquet_types_and_keeps_ids_that_are_mostly_there():
    ids = [None, *(UUID(int=n).bytes for n in range(1, 25))]
    columns = {
        "id": pa.array(ids, pa.uuid()),
        "question": [b"\xff" if n == 1 else b"p%d" % n for n in range(25)],
        "meta": pa.array([[("answer", Decimal(10**20))]] * 25, pa.map_(pa.string(), pa.decimal128(38))),
        "created": pa.array([2**62 + 1] * 25, pa.timestamp("ns", "Nowhere/Else")),
    }
    pq.write_table(pa.table(columns), "in")
    assert "--number-records" not in advised("in")
    assert (Result().ids[0], Result().answers[0]) == (str(UUID(int=2)), str(10**20))
    assert Result().reasons == {1: "malformed", 2: "malformed"}


def test_the_advice_for_our_own_output():
    curated(records(25), "first")
    assert advised("first/data/deepscaler_curated.parquet")[1::2] == list(VERL_FIELDS.values())


def test_a_hopeless_pipe_is_stopped_before_its_end():
    with start("-o", "out") as process:
        process.stdin.write(jsonl([{"question": "q", "a": 1}] * 1000))
        assert process.wait(60) == 1
        message = process.stderr.read().decode()
    assert "first 1,000 records" in message and "Fields seen: question, a" in message and "--answer-field" in message


def test_how_much_malformed_input_is_too_much():
    assert len(curated([b"x"] * 999 + records(1)).rows) == 1
    good = write("good", records(1))
    for content in ([b"x"] * 1000 + records(1), [b"x"] * 20, [b"x" * 2**16]):
        with pytest.raises(CurateError, match="all malformed"):
            curate([good, write("bad", content)], "new")
    for content, message in (([b"{}"] * 19, "bad is all malformed"), (b"", "bad holds no"), (b"[]", "bad holds no")):
        with pytest.warns(CurateWarning, match=message):
            curate([good, write("bad", content)], "out", overwrite=True)


@needs_shared
@pytest.mark.parametrize(("pattern", "counts"), [("level*", [38_956, 0, 0, 783, 569]), ("[am]*", [8178, 2, 2, 265, 2])])
def test_real_sets(pattern, counts):
    files = sorted(SHARED.glob(f"data/train/deepscaler_{pattern}.json"))
    assert "--optional-solution" in run(*files, "-o", "out", "--number-records", status=1).stderr
    run(*files, "-o", "out", "--problem-field", "prompt,problem", "--number-records", "--optional-solution")
    found = Result().manifest["counts"]
    reasons = ("malformed", "invalid_answer", "duplicate", "conflicting_answer")
    assert [found["kept"], *map(found["rejected"].get, reasons)] == counts


def following_the_advice(*inputs, **options):
    """As `advised`, in this process, whether the advice comes in an error or in a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", CurateWarning)
        with pytest.raises((CurateError, CurateWarning)) as raised:
            curate(inputs, "first", overwrite=True, **options)
    words = shlex.split(re.search(r"would read (?:it|them):\s+(.*)", str(raised.value))[1])
    pairs = zip(words, [*words[1:], "--"], strict=True)
    return {
        word[2:].replace("-", "_"): after.startswith("--") or after for word, after in pairs if word.startswith("--")
    }


@pytest.mark.parametrize(("name", "count"), [*((name, 24) for name in NAMES), ("svamp", 1), ("mathqa", 1), ("math", 1)])
def test_the_advice_reads_each_shape_at_the_first_try(name, count):
    rows, problems, labels = rows_of(name, range(count))
    curate("in", "out", **following_the_advice(write("in", json.dumps(rows))))
    assert sorted(zip(Result().prompts, Result().answers, strict=True)) == sorted(
        (problem + INSTRUCTION, label) for problem, label in zip(problems, labels, strict=True)
    )


def test_the_advice_names_long_text_that_it_leaves_unused():
    rows = [
        {"setting": f"Ann has {n} red pens.", "question": f"She loses {n}. How many are left?", "answer": "1"}
        for n in range(20)
    ]
    message = run(write("in", rows), "-o", "out", status=1).stderr
    assert "The text in setting would go unused" in message and "--problem-field setting+question" in message


def test_the_advice_on_a_later_file_still_reads_the_earlier_ones():
    write("mixed/a", records(20))
    write("mixed/b", rows_of("deepmath", range(20))[0])
    write("mixed/c", rows_of("svamp", range(20, 40))[0])
    assert "stream-curate inspect" in run("mixed", "-o", "out", status=1).stderr
    curate("mixed", "out", **following_the_advice("mixed", **following_the_advice("mixed")))
    assert Result().prompts[40].startswith("A shelf holds 23 jars") and len(Result().rows) == 60


def test_a_list_of_equal_labels_is_read_by_its_first_item():
    write("in", [record(1, answer=["7", "7\n"]), record(2, answer=["51"]), record(3, answer="4")])
    curate("in", "out", **following_the_advice("in", coerce_answers=True))
    assert Result().answers == ["7", "51", "4"]


def test_no_options_are_offered_that_would_not_help():
    message = run(write("in", [record(n, answer=["1", "2"]) for n in range(20)]), "-o", "out", status=1).stderr
    assert "would read" not in message and "answer.0" in message


@pytest.mark.parametrize("name", ["task_id", "TaskID", "ref"])
def test_ids_under_any_name_are_not_taken_for_numbers(name):
    write("in", [{name: 105 - n, "problem": f"What is {n}?", "answer": "1", "solution": ""} for n in range(20)])
    options = following_the_advice("in", blocklist=write("ids", "100"))
    assert options == {"id_field": name}
    with pytest.raises(CurateError, match=f"--id-field {name} "):
        curate("in", "out", blocklist="ids", number_records=True)
    curate("in", "out", blocklist=write("ids", "3"), number_records=True, id_field="#")
    assert Result().reasons == {4: "blocklisted"}


def test_too_many_malformed_records_fail_with_advice(tiny_buffers):
    write("in", records(3000) + [{"id": f"b{n}", "question": f"What is {n}?", "ans": n} for n in range(1000)])
    with pytest.raises(CurateError, match=r"1,000 of the 4,000 records of in \(25%\).*--max-malformed"):
        curate("in", "out")
    with pytest.warns(CurateWarning, match="1,000 of the 4,000 .* --problem-field problem,question "):
        curate("in", "out", max_malformed="25%")
    curate("in", "all", **following_the_advice("in"))
    assert Result(Path("all")).manifest["counts"]["kept"] == 4000


def test_a_folder_of_small_files_can_hold_too_many_malformed_records():
    for shard in range(4):
        write(f"in/{shard}", records(1, shard) + [b"x"] * 250)
    with pytest.raises(CurateError, match="1,000 of the 1,004 records of in "):
        curate("in", "out")


@pytest.mark.parametrize(("malformed", "warnings_given"), [(5, 0), (6, 1)])
def test_over_a_twentieth_malformed_is_a_warning(malformed, warnings_given):
    assert len(curated(records(100 - malformed) + [b"x"] * malformed).manifest["warnings"]) == warnings_given
