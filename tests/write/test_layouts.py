"""The row of each trainer, system messages, kept fields and the one instruction."""

import pyarrow.parquet as pq
import pytest

from tests.reference import DATA_SOURCE, INSTRUCTION
from tests.support import Result, curated, files_in, record, records, run

SYSTEM = 'Be "brief".\nThink in \\LaTeX, 请.'
INFO = {"index": 1, "solution": "s", "source_id": "8", "level": 2}
MESSAGES = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": "Why?" + INSTRUCTION}]
LABEL = "2\\sqrt{3}"


@pytest.mark.parametrize(
    ("trainer", "expected"),
    [
        (
            "verl",
            {
                "data_source": DATA_SOURCE,
                "ability": "math",
                "reward_model": {"style": "rule", "ground_truth": LABEL},
                "extra_info": INFO,
            },
        ),
        ("trl", {"data_source": DATA_SOURCE, "solution": f"\\boxed{{{LABEL}}}", "extra_info": INFO}),
        ("openrlhf", {"datasource": DATA_SOURCE, "label": LABEL, "extra_info": INFO}),
        ("slime", {"data_source": DATA_SOURCE, "label": LABEL, "metadata": INFO}),
    ],
)
def test_each_trainer_s_row(trainer, expected):
    rows = [record(7), record(8, "Why?", LABEL, "s", level=2), record(9)]
    result = curated(rows, trainer=trainer, system_prompt=SYSTEM, keep_field="level")
    assert result.rows[1] == {**expected, "prompt": MESSAGES}
    assert result.manifest["format_version"] == 2
    run("verify", "out")
    assert "kept, at index 1" in run("explain", "out", "8").stdout


def test_a_folder_with_nothing_new_keeps_the_first_format():
    assert curated(records(2), repair_answers=True).manifest["format_version"] == 1


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([1, None, -(2**63)], "int64", [1, None, -(2**63)]),
        ([1, 2.5, 2.0, 1e300], "double", [1.0, 2.5, 2.0, 1e300]),
        ([True, None, False], "bool", [True, None, False]),
        (['a"\n', "", None, " 7 "], "string", ['a"\n', "", None, " 7 "]),
        ([None, None, "x"], "string", [None, None, "x"]),
        ([1, 'a"', None, True], "string", ["1", '"a\\""', None, "true"]),
        ([[1, "é"], {"a": None}], "string", ['[1, "é"]', '{"a": null}']),
    ],
)
def test_a_kept_field_has_one_type(values, kind, expected, tiny_buffers):
    rows = [record(n, **({} if value is None else {"meta": {"v": value}})) for n, value in enumerate(values)]
    copies = [{**row, "id": 100 + row["id"]} for row in rows]
    result = curated(rows + copies, keep_field="answer=meta.v", workers=1)
    found = [row["extra_info"]["answer"] for row in result.rows]
    assert found == expected
    assert str(pq.read_schema("out/data/deepscaler_curated.parquet").field("extra_info").type["answer"].type) == kind
    assert [reject["extra_info"]["answer"] for reject in result.rejects] == values
    assert kind != "double" or b'"answer":1.0' in result.data["deepscaler_curated.jsonl"]
    run("verify", "out")


def test_rejected_records_do_not_decide_a_column_s_type():
    rows = [record(1, level=3), record(2, level="?"), record(3, answer=None, level=[1])]
    result = curated(rows, keep_field="level", where="level>=1")
    assert [row["extra_info"]["level"] for row in result.rows] == [3]
    assert [(each["reason"], each["extra_info"]["level"]) for each in result.rejects] == [
        ("filtered", "?"),
        ("malformed", [1]),
    ]


def test_a_filtered_record_has_no_vote():
    result = curated([record(1, "p", "1", level=1), record(2, "p", "2", level=2)], where="level=2")
    assert (result.ids, result.reasons) == (["2"], {1: "filtered"})


def test_new_columns_do_not_depend_on_the_budget(request):
    rows = [
        record(n * 37 % 300, f"p{n % 250}", a=n, b=f"t{n}" * (n % 9), c=n / 4 if n > 280 else n) for n in range(300)
    ]
    options = {"keep_field": ["a", "b", "c"], "keep_source": True, "system_prompt": "s", "shard_size": 9000}
    curated(rows, "plain", **options)
    request.getfixturevalue("tiny_buffers")
    curated(rows, "tiny", workers=1, **options)
    assert files_in("plain") == files_in("tiny")


@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize(
    "instruction",
    [
        INSTRUCTION,
        "\nPlease reason step by step, and put your final answer within \\boxed{}.",
        '\n\nRemember to put your answer on its own line after "Answer:".',
    ],
)
def test_a_plain_problem_gets_one_instruction(instruction, padding):
    problem = f"What is {'1' * (padding + 1)} + 2?"
    result = curated([record(1, problem + instruction), record(2, "Let $\\boxed{x} = 2x$. Find $\\boxed{3}$.")])
    assert result.prompts == [problem + INSTRUCTION, "Let $\\boxed{x} = 2x$. Find $\\boxed{3}$." + INSTRUCTION]


def test_a_plain_problem_is_compared_as_it_is_written():
    assert curated([record(1, "What is 2 + 2?"), record(2, "What is 2 + 2?" + INSTRUCTION, "5")]).ids == ["1", "2"]


@pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")
@pytest.mark.parametrize("start", ["Q: ", "Work this out: "])
def test_a_template_of_one_s_own_is_not_repeated_either(start):
    curated([record(1, start + "1 + 1"), record(2, "2 + 2")], prompt_template=start + "{problem}")
    assert Result().prompts == [start + "1 + 1", start + "2 + 2"]


@pytest.mark.parametrize("step", [1, 5, 64])
def test_an_instruction_is_found_wherever_it_lies_in_a_batch(step, monkeypatch):
    monkeypatch.setattr("stream_curate.rules.prompts._BYTES_AT_A_TIME", step)
    problems = [f"What is {'1' * digits} + 2?" for digits in range(1, 20)]
    result = curated([record(n, text + " Put your answer in \\boxed{}." * (n % 2)) for n, text in enumerate(problems)])
    assert result.prompts == [text + INSTRUCTION for text in problems]
