"""Mapped fields, the options that loosen rule 1, and the advice that names them."""

import json
import shlex
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning, curate
from stream_curate.model.presets import PRESETS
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
def test_differently_shaped_sets_merge(pack):
    first = write("a", pack([{"meta": {"n": 1}, "question": "one", "problem": None, "finals": ["1", "x"]}]))
    second = write("b", pack([{"meta.n": 2, "problem": "two", "question": "not this", "answer": "2"}]))
    fields = {"id_field": "meta.n", "problem_field": "problem, question", "answer_field": "answer,finals.0"}
    curate([first, second], "out", optional_solution=True, **fields)
    assert (Result().ids, Result().answers) == (["1", "2"], ["1", "2"])
    assert Result().prompts == ["one" + INSTRUCTION, "two" + INSTRUCTION]


def test_chats():
    def user(content):
        return {"role": "user", "content": content}

    chats = [
        [{"role": "system", "content": "Be brief."}, user("zero" + INSTRUCTION), {"role": "assistant", "content": "0"}],
        [user(PRESETS["answer-line"].prompt("one"))],
        [user("two" + INSTRUCTION.replace("{}", "{{}}"))],
        [{"from": "human", "value": "three"}],
        [user([{"type": "text", "text": "four"}])],
        [user("five"), user("or this")],
        [user([{"type": "image"}, {"type": "text", "text": "six"}])],
        [user(INSTRUCTION)],
        [],
    ]
    result = curated([record(n) | {"problem": chat} for n, chat in enumerate(chats)])
    assert result.prompts == [word + INSTRUCTION for word in ("zero", "one", "two", "three", "four")]
    assert result.reasons == dict.fromkeys(range(6, 10), "malformed")


@pytest.mark.parametrize("style", [{}, {"preset": "answer-line"}, {"prompt_template": "Q: {problem}\nUse \\boxed{}."}])
@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_curating_our_own_output_changes_nothing(style, suffix):
    rows = [
        record("007", "a"),
        record(7, "a" + INSTRUCTION),
        record("x", PRESETS["answer-line"].prompt("a"), "2", " s"),
    ]
    first = curated(rows, "first", **style)
    curate(f"first/data/deepscaler_curated.{suffix}", "out", **VERL_FIELDS, **style)
    assert (len(first.rows), Result().data) == (3, first.data)


def test_numbering_counts_every_record_across_inputs(tiny_buffers):
    lines = [record("x", "a"), b"", b"broken", *(record(None, f"p{n}") for n in range(60))]
    inputs = [
        write("a", lines),
        write("b", parquet(records(30), row_group_size=4)),
        write("c", json.dumps([record(0, "z")])),
    ]
    curate(inputs, "out", number_records=True)
    assert Result().ids == [str(n) for n in range(93) if n != 1]


@pytest.mark.parametrize("name", ["id", "uid", "idx"])
def test_numbering_with_a_blocklist_is_refused_where_records_have_ids(name):
    rows = [{"problem": f"p{n}", "answer": "1", "solution": ""} for n in range(3)]
    assert curated(rows, number_records=True, blocklist=write("ids", "1")).ids == ["0", "2"]
    with pytest.raises(CurateError, match=f"ids of their own.*--id-field {name}"):
        curated([*rows, rows[0] | {name: 9}], number_records=True, blocklist="ids")


def test_coercion_loses_no_digit():
    pairs = {
        "142.0": "142",
        "-7": "-7",
        "0.10000000000000000001": "0.10000000000000000001",
        "12345678901234567890123.0": "12345678901234567890123",
        "1" * 40: "1" * 40,
        "2.5e3": "2500",
        "1e999999999": "1e999999999",
        '[" x "]': "x",
        "[3.0]": "3",
        '"4.0"': "4.0",
    }
    refused = ["true", "[]", "[1, 2]", "[[1]]", "NaN", "null", "{}"]
    lines = [
        jsonl([record(n, answer="?")]).strip().replace(b'"?"', a.encode()) for n, a in enumerate([*pairs, *refused])
    ]
    result = curated(lines, coerce_answers=True)
    assert (result.answers, list(result.reasons.values())) == (list(pairs.values()), ["malformed"] * len(refused))


@pytest.mark.parametrize(
    "answers",
    [
        pa.array([0.1, 142], pa.float32()),
        pa.array([[0.1], [142.0]]),
        pa.array([[0.1], [142.0]], pa.large_list(pa.float32())),
        pa.array([0.1, 142]).cast(pa.float16()),
        pa.array([b"0.1", b"142"]).dictionary_encode(),
        pa.array([Decimal("0.1"), Decimal("142.0")]),
        pa.array([b"0.1", b"142"]),
        pa.array(["0.1", "142"]).dictionary_encode(),
        pa.array(["0.1", "142"], pa.large_string()),
    ],
    ids=lambda array: str(array.type),
)
def test_parquet_types(answers):
    pq.write_table(pa.table({"id": [1.0, 2.0], "problem": ["a", "b"], "answer": answers}), "in")
    curate("in", "out", coerce_answers=True, optional_solution=True)
    assert (Result().ids, Result().answers) == (["1", "2"], ["0.1", "142"])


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
    for content, message in (([b"x"] * 19, "bad is all malformed"), (b"", "bad holds no"), (b"[]", "bad holds no")):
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
