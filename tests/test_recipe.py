"""Flags, a TOML file and keywords are three spellings of one recipe."""

import json
from pathlib import Path

import pytest

from stream_curate import UsageError, curate
from tests.support import Result, files_in, record, records, run, write

RECIPE = """
keep_source = true
blocklist = "ids.txt"
where = "level>=2"
optional_solution = true
name = "from-file"

[[input]]
path = "raw/a.jsonl"
name = "first"
keep_field = ["level"]

[[input]]
path = "raw/b.jsonl"
id_field = "uid"
problem_field = "question"
where = ["topic=algebra"]
keep_field = "level"
"""


@pytest.fixture
def recipe():
    write("job/raw/a.jsonl", [record(n, level=n) for n in range(1, 5)])
    others = [(10, 3, "algebra"), (11, 3, "geometry"), (12, 1, "algebra")]
    write(
        "job/raw/b.jsonl",
        [{"uid": n, "question": f"Ask {n}?", "answer": "2", "level": level, "topic": t} for n, level, t in others],
    )
    write("job/ids.txt", "4\n")
    return write("job/recipe.toml", RECIPE)


def test_each_input_is_read_its_own_way(recipe):
    run("--recipe", recipe, "-o", "out")
    info = [row["extra_info"] for row in Result().rows]
    assert [(each["source_id"], each["level"], each["source"]) for each in info] == [
        ("2", 2, "first"),
        ("3", 3, "first"),
        ("10", 3, "b.jsonl"),
    ]
    reasons = {reject["id"]: reject["reason"] for reject in Result().rejects}
    assert reasons == {"1": "filtered", "4": "blocklisted", "11": "filtered", "12": "filtered"}
    run("verify", "out")


def test_the_command_and_the_function_agree(recipe):
    run("--recipe", recipe, "-o", "out", "--name", "from-flag")
    assert curate(recipe=recipe, output="api", name="from-flag")["kept"] == 3
    assert files_in("out") == files_in("api")
    assert Path("out/data/from-flag.parquet").exists()


def test_the_manifest_has_a_recipe_that_builds_the_same(recipe):
    curate(recipe=recipe, output="out")

    def as_toml(table):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    recorded = Result().manifest["recipe"]
    tables = "".join(f"[[input]]\n{as_toml(table)}" for table in recorded.pop("input"))
    curate(recipe=write("again.toml", as_toml(recorded) + tables), output="again")
    assert files_in("out") == files_in("again")


def test_a_flag_adds_to_the_evaluation_safety_of_a_recipe(recipe):
    run("--recipe", recipe, "-o", "out", "--blocklist", write("more.txt", "3\n"))
    assert Result().ids == ["2", "10"]


def test_named_inputs_are_read_after_those_of_the_recipe(recipe):
    run(write("c.jsonl", [record(20, level=5)]), "--recipe", recipe, "-o", "out")
    assert Result().ids == ["2", "3", "10", "20"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evals = ['a']", "unknown key 'evals'. Did you mean eval?"),
        ("[[input]]\npath = 'in'\neval = ['a']", "above the first [[input]]"),
        ("[[input]]\nname = 'x'", "with a path"),
        ("input = 'in'", "[[input]] table"),
        ("thorough = 'yes'", "true or false"),
        ("workers = true", "a whole number"),
        ("where = [1]", "text in quotes"),
        ('prompt_template = "{problem} \\in"', "single quotes"),
        ("trainer = 'other'", "--trainer must be one of"),
        ("validation = '100%'", "--validation takes"),
        ("max_malformed = '20'", "--max-malformed takes"),
        ("output = 'out'", "with -o"),
    ],
)
def test_a_wrong_recipe_is_refused(text, message):
    with pytest.raises(UsageError) as refusal:
        curate(write("in", records(1)), "out", recipe=write("recipe.toml", text))
    assert message in str(refusal.value)
    assert not Path("out").exists()
