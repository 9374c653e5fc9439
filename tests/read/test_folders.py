"""Folders as data sets are published: with splits, one record a file, saved by `datasets`, or built by us."""

import json
import shlex
from pathlib import Path

import pytest

from stream_curate import CurateError, curate
from tests.read.test_containers import arrow
from tests.support import Result, curated, record, records, run, write

TRAIN = "A train covers 210 km in 3 hours, and then 90 km in 2 hours. What is its average speed, in km per hour?"
LOOSE = {"number_records": True, "optional_solution": True}


@pytest.mark.parametrize(
    "name", ["test.jsonl", "data/validation-00000-of-00001", "dev/a", "gsm8k_Test.json", "mathEval/x/a", "a b/val2"]
)
def test_a_held_out_file_beside_training_ones_is_refused(name):
    write("in/data/train", [record(1), record(2, TRAIN)])
    write(f"in/{name}", [record(3, TRAIN)])
    with pytest.raises(CurateError, match=f"beside training data: in/{name}") as caught:
        curate("in", "out")
    guarded, bare = (shlex.split(line)[1:] for line in caught.value.lines if line.startswith("  stream-curate "))
    run(*guarded)
    assert Result().ids == ["1"]
    curate(bare[:-2], "out", overwrite=True)
    assert Result().ids == ["1", "2"]


@pytest.mark.parametrize(
    "names", [["contest", "latest", "interval"], ["test-1", "test-2"], ["train_test_split/a", "b"]]
)
def test_other_names_are_not_splits(names):
    for name in names:
        write(f"test/{name}", [record(name)])
    write("test/recipe.toml", "[[input]]\n")
    assert curate("test", "out")["kept"] == len(names)


@pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")
def test_one_pretty_object_a_file():
    problems = {f"train/{topic}/{n}": f"What is\n{topic} {n}?" for topic in ("algebra", "geometry") for n in range(2)}
    problems |= {"train/speed/1": TRAIN, "test/speed/1": TRAIN, "test/speed/2": "Is this unrelated to the others?"}
    for name, problem in problems.items():
        write(f"MATH/{name}.json", json.dumps({"problem": problem, "answer": "1"}, indent=4).replace("\n", "\r\n"))
    write("MATH/train/geometry/2.json", '{\n    "problem": "cut')
    curate("MATH", "out", eval="MATH/test", **LOOSE)
    assert (Result().ids, Result().reasons) == (["0", "1", "2", "3"], {5: "malformed", 6: "contaminated"})
    assert [each["source"] for each in Result().manifest["inputs"]] == ["MATH"]
    assert [(each["file"], each["problems"]) for each in Result().manifest["evals"]] == [("MATH/test", 2)]


def test_a_folder_of_pretty_blocklists():
    for n in (1, 2):
        write(f"lists/{n}.json", json.dumps({"ids": [n]}, indent=1))
    assert curated(records(4), blocklist="lists").ids == ["0", "3"]


def test_a_folder_that_datasets_saved():
    datasets = pytest.importorskip("datasets")
    splits = {"train": [*records(5), record(9, TRAIN)], "test": [record(7, TRAIN)]}
    saved = datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in splits.items()})
    saved.save_to_disk("saved", num_shards={"train": 2, "test": 1})
    write("saved/train/cache-1c80317fa3b1799d.arrow", arrow(records(3, 20), stream=True))
    with pytest.raises(CurateError, match="stream-curate saved --eval saved/test -o out"):
        curate("saved", "out")
    curate("saved", "out", eval="saved/test")
    assert Result().ids == ["0", "1", "2", "3", "4"]


@pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")
@pytest.mark.parametrize("trainer", ["verl", "trl", "openrlhf", "slime"])
@pytest.mark.parametrize("template", ["Q: {problem} (again: {problem})", "{problem}"])
def test_an_earlier_result_means_its_rows(trainer, template):
    rows = [record("007", "Find x. Be brief.", "\\boxed{1}", " why\n"), record("a", "é", "{2}"), *records(9, 10)]
    expected = curated([*rows, record(99, answer="")], "expected").data
    curated(rows, "first", trainer=trainer, prompt_template=template, system_prompt="Hello", shard_size=500)
    for given in ("first", "first/data/"):
        curate(given, "out", overwrite=True)
        assert Result().data == expected
    shard = next(Path("first/data").glob("*.parquet"))
    shard.unlink()
    with pytest.raises(CurateError, match=f"{shard} is missing"):
        curate("first", "other")


def test_an_earlier_validation_split_is_not_trained_on():
    curated([record(n, f"What is {n + 10} times {n + 37}?", str(n)) for n in range(9)], "first", validation=2)
    with pytest.raises(CurateError, match="stream-curate first/data -o out"):
        curate("first", "out")
    assert curate("first/data", "out")["kept"] == 7


def test_a_result_of_the_first_release():
    folder = Path(__file__).parents[1] / "released" / "0.1.0"
    curate(folder, "out")
    assert (Result().ids, Result().answers) == (Result(folder).ids, Result(folder).answers)
