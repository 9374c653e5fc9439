"""`--keep-field` and `--where`."""

import json
import random

import pytest

from stream_curate import CurateError, CurateWarning, curate
from stream_curate.errors import UsageError
from stream_curate.read.batch import batch_of
from stream_curate.read.fields import Fields, extract
from stream_curate.read.intake import Intake
from stream_curate.read.parsing import parse_record
from stream_curate.recipe import Recipe
from tests.read.test_containers import parquet
from tests.support import curated, jsonl, record, records, write


def with_values(values):
    return [record(n, meta={"x": value}) for n, value in enumerate(values)]


@pytest.mark.parametrize("pack", [jsonl, parquet])
@pytest.mark.parametrize(
    "values", [[1, None, -(2**63)], [0.1, 2.0, 1e300, None], [True, None, False], ["", " é\n", None, "007"]], ids=repr
)
def test_a_kept_field_keeps_its_type(pack, values):
    rows = curated(pack(with_values(values)), keep_field=["meta.x", "again=meta.x"]).rows
    assert [repr(row["extra_info"][name]) for name in ("x", "again") for row in rows] == list(map(repr, values)) * 2


def test_mixed_values_are_floats_or_json():
    def kept(*values):
        return [row["extra_info"]["x"] for row in curated(with_values(values), keep_field="meta.x").rows]

    assert list(map(repr, kept(1, 2.5, float("nan")))) == ["1.0", "2.5", "None"]
    values = [1, "a", True, [1.5, "é"], {"a": None}, 2**64]
    assert list(map(json.loads, kept(*values))) == values


@pytest.mark.parametrize(
    "options", [["index"], ["a.solution"], ["source"], ["a.x", "b.x"], ["=x"], ["x="]], ids=" ".join
)
def test_names_that_clash_or_are_blank_are_refused(options):
    with pytest.raises(UsageError):
        curated(records(1), keep_field=options, keep_source=True)


VALUES = [2, 3, 10, 3.0, 3.5, "3", " 10 ", "1e1", "x", "", None, float("nan"), True, "True", [3], 2**53 + 1]


@pytest.mark.parametrize(
    ("test", "passing"),
    [
        (">=3", [3, 10, 3.0, 3.5, "3", " 10 ", "1e1", 2**53 + 1]),
        (" = 3.0", [3, 3.0, "3"]),
        ("<3", [2]),
        ("!=10", [2, 3, 3.0, 3.5, "3", "x", True, "True", 2**53 + 1]),
        ("='3'", [3, "3"]),
        ("=x", ["x"]),
        ("=true", [True, "True"]),
        (f">{2**53}", [2**53 + 1]),
    ],
)
def test_where(test, passing):
    result = curated(with_values(VALUES), where=f"meta.x{test}")
    assert [repr(VALUES[int(id)]) for id in result.ids] == list(map(repr, passing))
    assert set(result.reasons.values()) == {"filtered"}


def test_every_test_must_hold():
    assert curated(with_values(range(9)), where=["meta.x>2", "id<=4"]).ids == ["3", "4"]


@pytest.mark.parametrize("test", ["level", "level=>3", ">3", "level="])
def test_a_test_that_is_none_is_refused(test):
    with pytest.raises(UsageError, match="--where takes"):
        curated(records(1), where=test)


def test_paths_that_no_record_has():
    with pytest.raises(CurateError, match="no record has the path in --where 'levle>1'"):
        curated([record(1, level=2)], where="levle>1")
    with pytest.raises(CurateError, match="Compare text with text"):
        curated([record(1, level="Level 2")], where="level>1")
    with pytest.warns(CurateWarning, match="no record of b has the path"):
        curate([write("a", [record(1, level=2)]), write("b", [record(2)])], "both", where="level>1")
    with pytest.warns(CurateWarning, match="--keep-field levle, so"):
        curated([record(1, level=2)], keep_field="levle")


@pytest.mark.parametrize("seed", range(20))
def test_nothing_depends_on_where_batches_are_cut(seed):
    """A batch of like values takes a short cut, and a batch of one takes whichever suits that value."""
    rng = random.Random(seed)
    values = rng.choices(
        rng.sample([*VALUES, -(2**63), 2**63, 1e22, "\udc80", {"a": 0.5}], rng.choice([1, 2, 4])), k=300
    )
    chats = [[{"role": "user", "content": f"<|im_start|>user\nWhat is 1?<|im_end|>{n % 250}"}] for n in range(300)]
    rows = [record(n, chats[n], rng.choice(["1", 1]), x=value) for n, value in enumerate(values)]
    rows = [parse_record(json.dumps(row).encode(), 1000) for row in rows]
    fields = Fields.of(Recipe(keep_field="x", where=f"x{rng.choice(['>=3', '!=3', '=x'])}"))

    def read(size):
        whole, found = Intake(), []
        for start in range(0, len(rows), size):
            batch, part = batch_of(rows[start : start + size]), Intake()
            part.add(batch, each := extract(batch, fields))
            whole.merge(part)
            extra, ends = each.extras["x"], each.extras["x"].texts.offsets
            texts = [extra.texts.data[ends[at] : ends[at + 1]].tobytes() for at in range(len(each))]
            found += zip(extra.kinds.tolist(), texts, each.unwanted.tolist(), strict=True)
        return whole, found

    assert read(1) == read(7) == read(300)


def test_an_integer_far_into_a_column_of_floats_stays_one():
    rows = with_values([0.5] * 2000 + [3, 3.0, 0.1 + 0.2])
    rejects = curated(rows, keep_field="meta.x", where="meta.x=0.5").rejects
    assert [repr(reject["extra_info"]["x"]) for reject in rejects] == ["3", "3.0", "0.30000000000000004"]


@pytest.mark.parametrize("huge", [2**53 + 1, 10**400])
@pytest.mark.parametrize(("test", "kept"), [("n=9007199254740991", ["1"]), ("n>9007199254740991", ["2", "3"])])
def test_where_tells_integers_apart_that_a_float_cannot(huge, test, kept):
    values = [-huge, 2**53 - 1, 2**53, huge, None]
    assert curated([record(at, n=value) for at, value in enumerate(values)], where=test).ids == kept
