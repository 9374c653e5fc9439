"""From a file in the shape of a public set, through `inspect`, to rows that can be trained on."""

import pytest

from stream_curate import CurateError, UsageError, curate
from tests.support import Result, curated, record, records, run, write


def built(name, content, *options):
    write("recipe.toml", run("inspect", write(name, content)).stdout)
    run("--recipe", "recipe.toml", "-o", "out", "--overwrite", *options)
    return Result()


def test_a_unit_in_brackets_is_repaired():
    rows = [record(n, f"How many apples are {n} and 7?", f"{n + 7} (apples)") for n in range(3)]
    assert built("a.jsonl", rows, "--repair-answers").answers == ["7", "8", "9"]


@pytest.mark.parametrize("printed", ["['{}' '{}' '{}' '{}']", "['{}', '{}', '{}', '{}']"])
def test_options_that_a_table_printed_as_text(printed):
    lines = [f'What is {n} plus 11?,"{printed.format(n + 10, n + 11, n + 12, n + 13)}",1' for n in range(4)]
    table = "\n".join(["question,choices,answer", *lines])
    result = built("a.csv", table)
    assert result.answers == ["11", "12", "13", "14"]
    assert result.prompts[0].startswith("What is 0 plus 11?\n10\n11\n12\n13 ")

    run("--recipe", "recipe.toml", write("b.jsonl", records(1, 9)), "--drop-unfit", "-o", "out", "--overwrite")
    assert [reject["kind"] for reject in Result().rejects] == ["multiple_choice"] * 4


def test_a_heading_is_no_label():
    texts = ["#### Step 1\nFactor it.\n#### Conclusion\nThe sum is 5.", "2 + 3\n#### 5\nThe answer is: 5", "#### five"]
    result = curated([record(n, answer=text) for n, text in enumerate(texts)], extract_answers=True)
    assert result.answers == [texts[0], "5", "five"]


def test_a_nested_key_with_dots():
    rows = [record(n, info={"difficulty": {"Qwen-1.5B": n}}) for n in range(4)]
    result = curated(rows, where="info.difficulty.Qwen-1.5B>=2", keep_field="hard=info.difficulty.Qwen-1.5B")
    assert [row["extra_info"]["hard"] for row in result.rows] == [2, 3]


def test_numbers_are_never_ordered_as_text():
    rows = [record(n, n=n) for n in range(12)]
    with pytest.raises(UsageError, match="Repeat --where"):
        curated(rows, where="n>=3 and n<5")
    with pytest.raises(CurateError, match="can compare"):
        curated(rows, where="n>=3rd")


@pytest.mark.parametrize("wrong", [{"inputs": [{"problem": "p"}]}, {"inputs": 7}, {"problem_field": ["a", "b"]}])
def test_a_value_of_the_wrong_type(wrong):
    with pytest.raises(UsageError):
        curate(**{"inputs": "in", "output": "out", **wrong})
