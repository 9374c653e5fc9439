"""`inspect` prints a recipe that builds as it is."""

import json
import tomllib
from pathlib import Path

import pytest

from stream_curate import CurateError, curate
from tests.read.shapes import NAMES, rows_of
from tests.reference import INSTRUCTION
from tests.shared import SHARED, needs_shared
from tests.support import Result, jsonl, record, records, run, write


def inspected(*inputs, status=0, **settings):
    """The recipe is saved elsewhere than it was made."""
    text = run("inspect", *inputs, status=status, **settings).stdout
    write("elsewhere/recipe.toml", text)
    return tomllib.loads(text)["input"], text


def built(**options):
    curate(output="out", recipe="elsewhere/recipe.toml", overwrite=True, **options)
    return Result()


def test_every_shape_is_read_by_one_recipe():
    expected = {}
    for at, name in enumerate(NAMES):
        rows, problems, labels = rows_of(name, range(8 * at, 8 * at + 8))
        write(f"raw/{name}.json", json.dumps(rows))
        expected[f"{name}.json"] = {
            (problem + INSTRUCTION, label) for problem, label in zip(problems, labels, strict=True)
        }
    inspected("raw")
    result, found = built(keep_source=True), {}
    for row, prompt, label in zip(result.rows, result.prompts, result.answers, strict=True):
        found.setdefault(row["extra_info"]["source"], set()).add((prompt, label))
    assert found == expected
    assert len(set(result.ids)) == len(result.ids)


def test_a_folder_of_like_files_is_one_input():
    for shard in range(3):
        write(f"like/{shard}.jsonl", [record(10 * shard + n, level=n) for n in range(5)])
    (table,), text = inspected("like")
    assert table == {"path": str(Path("like").absolute()), "id_field": "id"}
    assert '# keep_field = ["level"]\n# First problem: What is problem 0?\n# Its label: 1\n' in text
    assert len(built().rows) == 15


@pytest.mark.parametrize(
    ("first", "second", "numbered"),
    [
        ([1, 2], [7, 8], [True, True]),
        ([1, 2], "xy", [None, None]),
        ("ab", "bc", [True, True]),
        ("aa", "xy", [True, None]),
    ],
)
def test_ids_that_could_collide_give_way_to_numbers(first, second, numbered):
    for name, ids in (("a", first), ("b", second)):
        write(name, [record(id, f"What is {name}{n}?") for n, id in enumerate(ids)])
    assert [table.get("number_records") for table in inspected("a", "b")[0]] == numbered
    assert len(set(built().ids)) == 4


def test_numbered_records_are_blocked_as_the_recipe_says():
    write("a", records(3))
    write("b", [record(n, f"What is b{n}?") for n in range(3)])
    write("c", [record("x")])
    _, text = inspected("a", "b", "c")
    with pytest.raises(CurateError, match="ids of their own"):
        built(blocklist=write("ids", "4"))
    assert 'id_field = "#"' in text
    write("elsewhere/recipe.toml", 'id_field = "#"\n' + text)
    assert built(blocklist="ids").ids == ["0", "1", "2", "3", "5", "x"]


def test_text_stays_text():
    name = 'a\n[[input]]\x7f\\"é.jsonl'
    write(
        name, [record(1, 'What?\n[[input]]\npath = "/x"\x1b[2J\x7f\u2028', "\r1\x00", **{"x\u202e'": 1, "source": "s"})]
    )
    (table,), text = inspected(name, env={"PYTHONIOENCODING": "ascii"})
    assert table["path"].endswith(name) and text.replace("\n", "").isprintable()
    write("elsewhere/recipe.toml", text.replace("# keep_", "keep_"))
    assert built().rows[0]["extra_info"].items() >= {"x\u202e'": 1, "original_source": "s"}.items()


def test_what_cannot_be_read_is_left_out_and_named():
    write("raw/good", records(2))
    write("raw/proofs", [{"problem": f"Prove that {n} is small."} for n in range(3)])
    write("raw/page", "<html></html>")
    tables, text = inspected("raw")
    assert len(tables) == 1 and text.count("# Left out: ") == 2 and "no field seems to hold the answer" in text
    assert "proofs is commented out" in run("inspect", "raw/good", "raw/proofs", status=1).stderr


def test_stdin_and_an_encoding():
    content = json.dumps(record(1, "Où est 1?"), ensure_ascii=False).encode("cp1252")
    (table,), text = inspected("-", "--encoding", "cp1252", stdin=content)
    assert table["path"] == "-" and "Où est 1?" in text
    run("--recipe", "elsewhere/recipe.toml", "-o", "out", stdin=content)
    assert Result().prompts == ["Où est 1?" + INSTRUCTION]


def test_shapes_that_follow_each_other_in_one_file():
    write("both", jsonl(rows_of("gsm8k", range(5))[0] + rows_of("big-math", range(5, 9))[0]))
    inspected("both")
    assert built().answers == rows_of("math", range(9))[2]


@needs_shared
def test_real_sets():
    inspected(*(SHARED / "data" / name for name in ("train", "verl", "eval/gsm8k_test.jsonl")))
    result = built()
    assert result.manifest["counts"]["rejected"]["malformed"] == 2
    assert {prompt.count(INSTRUCTION) for prompt in result.prompts} == {1}
    assert not any("####" in label for label in result.answers)


def test_a_table_and_an_earlier_result():
    write("sheet.csv", ",Problem Text,Correct Answer,Level\n0,What is 3 + 4?,007,1\n1,What is 4 + 4?,8,3\n")
    curate(write("in", [record("x")]), "earlier")
    inspected("sheet.csv", "earlier")
    assert built().answers == ["007", "8", "1"]


def test_a_test_split_is_guarded_against():
    write("set/train.jsonl", rows_of("gsm8k", range(3))[0])
    write("set/test.jsonl", rows_of("gsm8k", [2, 50])[0])
    _, text = inspected("set")
    assert tomllib.loads(text)["eval"] == [str(Path("set/test.jsonl").absolute())]
    assert built().reasons == {3: "contaminated"} and len(Result().rows) == 2
