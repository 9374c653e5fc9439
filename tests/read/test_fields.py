"""Mapped fields, and the options that loosen rule 1."""

import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning, curate
from stream_curate.model.presets import PRESETS
from tests.read.test_containers import parquet
from tests.reference import INSTRUCTION
from tests.support import VERL_FIELDS, Result, curated, jsonl, record, records, write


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
    rows = [record("007", "What is 1?"), record(7, "What is 2?" + INSTRUCTION), record("x", "Let $a=3$.", "2", " s")]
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


def test_a_join_needs_all_its_fields_and_binds_tighter_than_a_comma():
    rows = [
        {"a": " one ", "b": ["two", "three"]},
        {"a": "", "b": {"A": 1, "B": "x"}},
        {"b": "half"},
        {"b": "not this", "c": ["four", "five"]},
        {"a+b": "six"},
        {"a": "seven", "b": [True]},
    ]
    result = curated([record(n, **row) for n, row in enumerate(rows)], problem_field="a+b,c", preset="plain")
    assert result.prompts == ["one\ntwo\nthree", "A) 1\nB) x", "four\nfive", "six"]
    assert result.reasons == {3: "malformed", 6: "malformed"}


def test_a_list_under_a_default_name_is_joined_only_on_request():
    rows = [record(1), record(2, ["a", "b"]), record(3, solution=["c", "d"])]
    assert curated(rows).ids == ["1"]
    result = curated(rows, problem_field="problem+", solution_field="solution+", preset="plain")
    assert (result.prompts[1], result.rows[2]["extra_info"]["solution"]) == ("a\nb", "c\nd")


def test_a_label_can_pick_an_option():
    keys = [1, "C", "a", 3, -1, None]
    rows = [record(n, choices=["x", "y", "z"], key=key) for n, key in enumerate(keys)]
    assert curated(rows, answer_field="choices[key]").answers == ["y", "z", "x"]


@pytest.mark.parametrize("pack", [jsonl, parquet])
@pytest.mark.parametrize(
    ("option", "pairs"),
    [
        (
            "extract_answers",
            {
                "First \\boxed{1}, then $\\boxed{\\frac{1}{\\{2}}$.": "\\frac{1}{\\{2}",
                "So $\\boxed 2$.": "2",
                "a\n#### 1,350\nThe answer is: 1350": "1,350",
                "#### Step 1\n\\boxed {7}\n#### Check": "7",
                "\\boxed{open": "\\boxed{open",
                "The answer is 4": "The answer is 4",
            },
        ),
        (
            "coerce_answers",
            {
                '["15"]': "15",
                "['15']": "15",
                '["\\\\frac{1}{2}"]': "\\frac{1}{2}",
                "['\\\\frac{1}{3}']": "\\frac{1}{3}",
                "['x\\neq 1\\n']": "x\\neq 1",
                '["\\frac{1}{4}"]': "\\frac{1}{4}",
                "[15]": "[15]",
                '["1", "2"]': '["1", "2"]',
            },
        ),
    ],
)
def test_labels_inside_text(pack, option, pairs):
    content = pack([record(n, answer=text) for n, text in enumerate(pairs)])
    assert curated(content, **{option: True}).answers == list(pairs.values())
    assert curated(content).answers == list(pairs)


def test_wrappers_of_any_wording_leave_a_chat():
    problem = "A jar holds 5 beads. How many are in 3 jars?"
    prompts = [
        problem,
        f"{problem}\n\nShow the result as \\boxed{{your result}}",
        f"<|im_start|>user\n{problem}<|im_end|>\n<|im_start|>assistant\n",
        PRESETS["answer-line"].prompt(problem) + INSTRUCTION,
        problem + INSTRUCTION,
    ]
    chats = [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}] for text in prompts]
    with pytest.warns(CurateWarning, match="system message of 5 chats was dropped"):
        result = curated([record(n, chat) for n, chat in enumerate(chats)])
    assert result.prompts == [problem + INSTRUCTION]
    assert result.manifest["notes"][0] == f"Removed from 2 prompts:{INSTRUCTION}"
    plain = [record(n, text) for n, text in enumerate(prompts)]
    assert (len(curated(plain).rows), curated(plain, strip_wrappers=True).prompts) == (5, result.prompts)


@pytest.mark.parametrize(
    "line",
    [
        b'{"id": 1, "problem": "Held out", "answer": 4, "solution": ""}',
        b'{"id": 1, "problem": "Held out", "answer": "4", "solution": "cut sh',
        b'{"answer": "\\sqrt2", "meta": {"a": [1]}, "problem": " Held out", "id": "1", "solution": ""}',
        b'{"id": 1, "problem": [{"role": "user", "content": "Held out"}], "answer": "\xff"}',
        b'{"id": 1, "problem": "Held out", "answer": "4", "solution": "' + b"x" * 5000 + b'"}',
    ],
    ids=["number", "cut", "backslash", "bytes", "large"],
)
def test_a_malformed_record_on_a_blocklist_guards_its_copies(line):
    rows = [*records(40, 10), line, record(2, "Held out")]
    assert curated(rows, blocklist=write("ids", "1"), max_record_size=1000).reasons == {
        41: "malformed",
        42: "contaminated",
    }
