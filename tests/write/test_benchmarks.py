"""`--benchmarks`: every problem, in order, under a safe name and with a label that can score."""

import ast
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning
from tests.shared import SHARED, needs_shared
from tests.support import Result, curated, record, records, run, write

QUESTION = "Which number is prime?"


def rows_of(name):
    return pq.read_table(f"out/benchmarks/{name}.parquet").to_pylist()


def constants():
    """What `reward.py` assigns, which must be nothing but literals."""
    assignments = [node for node in ast.parse(Path("out/reward.py").read_bytes()).body if type(node) is ast.Assign]
    return {node.targets[0].id: ast.literal_eval(node.value) for node in assignments}


def benchmark(evaluation, **options):
    curated(records(2), eval=write("bench.jsonl", evaluation), benchmarks=True, **options)
    return rows_of("bench")


@pytest.mark.parametrize("preset", ["boxed", "answer-line"])
def test_labels_can_score(preset):
    labels = {
        "025": "25",
        27.0: "27",
        "27.0": "27",
        "$\\frac{1}{2}$": "\\frac{1}{2}",
        "$1$, $2$": "1, 2",
        "600 + 750 = 1,350\n#### 1,350": "1350" if preset == "boxed" else "1,350",
        "So it is $\\boxed{8}$.": "8",
        "['15']": "15",
        "9 (apples)": "9",
        "4.5e33": "4.5 \\times 10^{33}",
        "(B)": "B",
    }
    evaluation = [{"problem": f"How many, if {n} stay?", "answer": label} for n, label in enumerate(labels)]
    rows = benchmark(evaluation, preset=preset)
    assert [row["reward_model"]["ground_truth"] for row in rows] == list(labels.values())
    assert [row["extra_info"]["index"] for row in rows] == list(range(len(labels)))


def test_every_accepted_answer_is_in_the_reward():
    rows = benchmark([{"problem": "What is 1+1?", "answer": "2"}, {"problem": QUESTION, "answer": ["7\n", "seven"]}])
    assert rows[1]["reward_model"]["ground_truth"] == "7"
    assert constants()["ACCEPTED"]["bench"] == {1: ("7", "seven")}


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": ["4", "6", "7"], "answer": 2},
        {"choices": ["4", "6", "7"], "answer": "7"},
        {"options": ["A)4", "B)6", "C)7"], "rationale": "Try each.", "correct": "C"},
        {"choices": {"text": ["4", "6", "7"], "label": ["A", "B", "C"]}, "answerKey": "C"},
        {"A": "4", "B": "6", "C": "7", "answer": "C"},
    ],
)
def test_options_are_lettered_and_the_label_is_a_letter(fields):
    [row] = benchmark([{"question": QUESTION, **fields}])
    assert row["prompt"][0]["content"].startswith(f"{QUESTION}\nA) 4\nB) 6\nC) 7 Let's think")
    assert row["reward_model"]["ground_truth"] == "C"


def test_the_right_option_of_gpqa_has_no_fixed_place():
    wrong = {f"Incorrect Answer {n}": str(n) for n in (1, 2, 3)}
    rows = benchmark([{"Question": f"What is {n}+9?", "Correct Answer": str(n + 9), **wrong} for n in range(20)])
    letters = [row["reward_model"]["ground_truth"] for row in rows]
    assert all(f"{letters[n]}) {n + 9}" in row["prompt"][0]["content"] for n, row in enumerate(rows))
    assert len(set(letters)) > 2


@pytest.mark.parametrize(
    "fields",
    [
        {"Body": "Bo has 3 cats and 4 dogs.", "Question": "How many pets?", "Answer": 7.0},
        {"problem": "Bo has 3 cats and 4 dogs.\nHow many pets?", "solution": "Add: $\\boxed{7}$."},
        {"problem": "Bo has 3 cats and 4 dogs.\nHow many pets? They add up to $\\boxed{7}$.", "answer": "7"},
        {"prompt": "Q: 1+1?\nA: 2\n\nQ: Bo has 3 cats and 4 dogs.\nHow many pets?\nA:", "target": "7"},
    ],
)
def test_the_prompt_is_the_training_prompt_around_the_whole_statement(fields):
    [row] = benchmark([fields], system_prompt="Be brief.", prompt_template="<{problem}> \\boxed")
    contents = ["Be brief.", "<Bo has 3 cats and 4 dogs.\nHow many pets?> \\boxed"]
    assert [message["content"] for message in row["prompt"]] == contents
    assert row["reward_model"]["ground_truth"] == "7"


def test_names_are_unique_and_stay_text():
    names = {
        "gsm8k/test.jsonl": "gsm8k_test",
        "svamp/test.jsonl": "svamp_test",
        "Aime-24.v2.jsonl": "Aime_24",
        "aime_24.jsonl": "aime_24_2",
        "train.jsonl": "train_2",
        "math_dapo.jsonl": "math_dapo_2",
        '"""\n\'); import os #.jsonl': "import_os",
    }
    files = [write(name, [{"problem": QUESTION, "answer": ['"""; 1/0 #', "\\'\n"]}]) for name in names]
    curated(records(2), eval=files, benchmarks=True, preset="answer-line")
    assert [rows_of(name)[0]["data_source"] for name in names.values()] == list(names.values())
    assert list(constants()["ACCEPTED"]) == ["math_dapo", *names.values()]
    run("verify", "out")


@pytest.mark.parametrize("trainer", ["verl", "trl", "openrlhf", "slime"])
def test_all_files_have_one_schema(trainer):
    rows = [record(id, f"What is {id} squared?", str(id * id), level=id) for id in range(9)]
    evaluation = write("bench.jsonl", [{"problem": QUESTION, "answer": "7"}])
    curated(rows, eval=evaluation, benchmarks=True, trainer=trainer, validation=2, keep_field="level", keep_source=True)
    first, *others = map(pq.read_schema, Path("out").rglob("*.parquet"))
    assert others == [first] * 2
    assert Path("out/reward.py").exists() == (trainer in ("verl", "openrlhf"))


def test_a_benchmark_without_labels_is_refused_before_any_input_is_read():
    with pytest.raises(CurateError, match=r"needs labels.*bench\.jsonl"):
        curated(b"no record", eval=write("bench.jsonl", [{"problem": QUESTION}]), benchmarks=True)


def test_a_problem_without_a_label_stays_with_a_warning():
    with pytest.warns(CurateWarning, match="can never be rewarded.*row 2"):
        assert len(benchmark([{"problem": QUESTION, "answer": "7"}, {"problem": "Why 8?", "answer": None}])) == 2


@needs_shared
def test_real_benchmarks_keep_every_problem():
    curated(records(2), eval=SHARED / "data/eval", benchmarks=True)
    counts = {each["name"]: len(rows_of(each["name"])) for each in Result().manifest["benchmarks"]}
    assert list(counts.values()) == [30, 30, 83, 1319, 500, 272, 675]
    assert all(row["reward_model"]["ground_truth"] for name in counts for row in rows_of(name))
    for file in SHARED.glob("data/eval/*.json"):  # Minerva's problems hold solved parts, which they need.
        for published, row in zip(json.loads(file.read_bytes()), rows_of(file.stem), strict=True):
            assert published["problem"].partition("Show your work")[0].strip(" (\n") in row["prompt"][0]["content"]
