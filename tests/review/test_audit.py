import gzip
import json
import shlex
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import curate
from stream_curate.cli.parser import parser_for
from stream_curate.review.audit import loading as audit_loading
from stream_curate.review.audit.survey import audit
from tests.read.test_containers import parquet
from tests.read.test_lists import TRAIN
from tests.reference import DATA_SOURCE, INSTRUCTION
from tests.shared import SHARED, needs_shared
from tests.support import Result, curated, jsonl, records, run, write


def row(problem="Other?", label="1", data_source=DATA_SOURCE, instruction=INSTRUCTION, before=(), **others):
    prompt = [*before, {"role": "user", "content": problem + instruction}]
    return {"data_source": data_source, "prompt": prompt, "reward_model": {"ground_truth": label}, **others}


TURNS = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Yes?"}]
NAMED = [{"role": "user", "content": "Who?" + INSTRUCTION, "name": "x"}]


def findings(*files, evals=()):
    return audit(list(map(str, files)), list(map(str, evals))).findings


def counts(found):
    assert all(finding.example and bool(finding.mend) != bool(finding.instead) for finding in found)
    return sum((Counter({finding.check: finding.count}) for finding in found), Counter())


def mended(finding):
    options = vars(parser_for("build").parse_args(shlex.split(finding.mend)[2:]))
    options.pop("quiet", None)
    output = options.pop("output")
    curate(options.pop("inputs"), output, **options)
    return Result(Path(output))


def check(files, expected, evals=()):
    """These are the findings, and their mends leave none."""
    found = findings(*files, evals=evals)
    assert counts(found) == expected
    for finding in {finding.mend: finding for finding in found}.values():
        assert not findings(mended(finding).folder / "data/deepscaler_curated.parquet", evals=evals)


def test_our_own_output_passes():
    curated(records(5))
    assert "5 rows, 0 findings" in run("audit", "out/data/deepscaler_curated.parquet").stdout
    assert counts(findings(*Path("out/data").iterdir())) == {"duplicates": 5}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(data_source=None)], {"columns": 1}),
        ([row(extra_info="{}")], {"columns": 1, "types": 1}),
        ([row(extra_info={"index": "0"})], {"types": 1}),
        ([row(prompt=NAMED)], {"types": 1}),
        ([row(data_source="DeepScaleR")], {"data_source": 1}),
        ([row(data_source="math_dapo", instruction="")], {"mixed_scorers": 1, "prompt": 1}),
        ([row(instruction="")], {"prompt": 1}),
        ([row(instruction=INSTRUCTION.replace("{}", "{{}}"))], {"prompt": 1}),
        ([row(), row(prompt=[{"role": "user", "content": None}])], {"prompt": 1, "unchecked": 1}),
        ([row(label=142.0)], {"labels": 1, "types": 1}),
        ([row(label="$27$", solution=[1])], {"labels": 1}),
        ([row(), row(label=" ", before=TURNS)], {"labels": 1, "unchecked": 1}),
        ([row(), row(), row()], {"duplicates": 2}),
        ([row(before=TURNS)] * 30, {"duplicates": 29}),
        ([row(), row(label="2")], {"conflicts": 2}),
        ([row(before=TURNS), row(label="2", before=TURNS)], {"conflicts": 2}),
        ([row(TRAIN, "60")], {"leaks": 1}),
        ([row(TRAIN, "60", before=TURNS)], {"leaks": 1}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
@pytest.mark.parametrize("pack", [parquet, jsonl])
def test_each_finding_and_its_mend(rows, expected, pack):
    good = write("a.parquet", parquet([row("Sound?", extra_info={"index": 0})]))
    write("benchmarks/one", [{"problem": TRAIN}])
    check([good, write(f"b.{pack.__name__}", pack(rows))], expected, ["benchmarks"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ndjson", jsonl([row()])),
        ("a.parquet", jsonl([row()])),
        ("a.jsonl", parquet([row()])),
        ("a.parquet", gzip.compress(parquet([row()]))),
        ("a.jsonl", jsonl([row()]).decode().encode("utf-16")),
        ("a.jsonl", jsonl([row("First?")]) + b"\xef\xbb\xbf" + jsonl([row()])),
        ("a.jsonl", jsonl([row(a=1, b=2)]).replace(b'"b"', b'"a"')),
        ("a.jsonl", jsonl([row(hash=2**70)])),
        ("a.jsonl", jsonl([row(note="\ud800")])),
    ],
    ids=range(9),
)
def test_files_that_only_we_can_read(name, content):
    check([write(name, content)], {"unreadable": 1})


@pytest.mark.parametrize(
    ("first", "second", "faults"),
    [
        ([1, 0.5], [0.5], 0),
        ([1, 0.5], [1], 1),
        ([2**63], [1], 1),
        (["2024-01-01"], ["x"], 1),
        (["2024-01-01", "x"], ["2024-13-01"], 0),
        ([{"a": 1}], [{"b": 1}], 0),
        ([{"a": 1}, {"b": 1}], [{"a": 1}], 1),
        ([[]], [[{"a": 1}]], 0),
        ([[{"a": None}]], [[{"a": 1}]], 1),
    ],
)
def test_each_json_file_gets_its_own_types(first, second, faults):
    files = [
        write(f"{name}.jsonl", [row(f"{name} {at}?", w=value) for at, value in enumerate(values)])
        for name, values in (("a", first), ("b", second))
    ]
    assert counts(findings(*files)) == Counter(types=faults)


@pytest.mark.parametrize(
    ("early", "late", "faults"),
    [
        ({}, {"w": 1}, 1),
        ({"w": None}, {"w": "x"}, 1),
        ({"w": {"a": 1}}, {"w": {"a": 1, "b": 1}}, 1),
        ({"w": []}, {"w": [1]}, 1),
        ({"w": 1}, {"w": 0.5}, 1),
        ({"w": 0.5}, {"w": 1}, 0),
        ({"w": 1}, {}, 0),
    ],
)
def test_the_start_of_a_jsonl_file_fixes_its_types(early, late, faults, monkeypatch):
    monkeypatch.setattr(audit_loading, "_TYPED_BYTES", 10)
    check([write("a.jsonl", [row("Early?", **early), row(**late)])], Counter(unreadable=faults))


def test_parquet_that_does_not_load():
    table = pa.Table.from_pylist([row("Plain?")])
    pq.write_table(table, "plain.parquet")
    pq.write_table(table[:0], "empty.parquet")
    pq.write_table(table.append_column("m", pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8()))), "map.parquet")
    large = table.schema.set(0, pa.field("data_source", pa.large_string()))
    pq.write_table(pa.Table.from_pylist([row()], large), "large.parquet")
    assert counts(findings("empty.parquet")) == {"unreadable": 1}
    check(["map.parquet"], {"unreadable": 1})
    check(["plain.parquet", "large.parquet"], {"types": 1})


def test_a_damaged_file_does_not_stop_the_audit():
    cut = write("cut.parquet", parquet([row()])[:-20])
    damaged, line, label, _ = findings(cut, write("a.jsonl", [row(label="$2$"), b"{"]))
    assert (damaged.check, damaged.mend, line.check) == ("unreadable", None, "unreadable")
    assert "cut.parquet" in label.loses[0]
    assert mended(label).answers == ["2"]


@pytest.mark.parametrize("data_source", ["lighteval/MATH", "aime24", "openai/gsm8k", "numina_cn_k12"])
def test_a_mend_keeps_the_scorer(data_source):
    check([write("a.jsonl", [row(data_source=data_source, instruction="")])], {"prompt": 1})
    assert Result(Path("mended")).rows[0]["data_source"] == data_source


@pytest.mark.parametrize(
    "own", [" Put it in \\boxed{}.", " Put it in \\boxed{{}}.", " Use <answer> tags for your answer."]
)
def test_a_mend_leaves_one_instruction_and_draws_no_warning(own):
    label, *_ = findings(write("own.jsonl", [row(label="$2$", instruction=own), row("Known?")]))
    assert run(*shlex.split(label.mend)[1:], "--quiet").stderr == ""
    assert Result(Path("mended")).prompts == ["Other?" + INSTRUCTION, "Known?" + INSTRUCTION]


def test_a_mend_never_trains_on_a_test_split():
    write("set/train.parquet", parquet([row("What is 6 + 7?", "$13$"), row(TRAIN, "60")]))
    write("set/test.parquet", parquet([row(TRAIN, "60"), row("What is 9 + 5?", "14")]))
    for files in (["set"], ["set/train.parquet", "set/test.parquet"]):
        assert mended(findings(*files)[0]).answers == ["13"]


@pytest.mark.parametrize(
    "problem",
    ["Let x = 2. Put your final answer in \\boxed{}. What is x + 1?", "Give in \\boxed{} the value of 1 + 2."],
)
def test_an_instruction_that_no_build_can_remove(problem):
    inside = row(problem, "$3$", instruction="")
    assert [finding.mend for finding in findings(write("a.jsonl", [inside]))] == [None]


def test_a_raw_file_is_offered_a_build():
    rows = [{"question": f"How many beads are in {n} jars of 5?", "answer": 5 * n} for n in range(1, 1200)]
    check([write("raw.parquet", parquet(rows))], {"columns": 3 * len(rows), "unchecked": len(rows)})
    assert len(Result(Path("mended")).rows) == len(rows)


def test_placeholder_labels():
    rows = [row(f"What is x + {at}?", label) for at, label in enumerate(["proof", "notfound", "N/A", "nan"])]
    assert counts(findings(write("a.jsonl", rows))) == {"labels": 4}


def test_thorough():
    told = "A train covers 135 km in 3 hours at a steady speed. {} its speed in kilometres an hour."
    rows = [row(told.format("Find"), "45"), row(told.format("Determine"), "45"), row("Is 91 a prime?", "No")]
    file = write("a.jsonl", rows)
    assert "--thorough" in run("audit", file).stdout
    found = json.loads(run("audit", file, "--thorough", "--json", status=3).stdout)["findings"]
    assert [(each["check"], each["count"]) for each in found] == [("unfit", 1), ("near_duplicates", 1)]
    run(*shlex.split(found[0]["mend"])[1:])
    run("audit", "mended/data/deepscaler_curated.parquet", "--thorough")


ARROW_TYPES = [
    *(pa.null(), pa.bool_(), pa.int8(), pa.int64(), pa.uint8(), pa.uint64(), pa.float16(), pa.float32(), pa.float64()),
    *(pa.time32("s"), pa.time64("us"), pa.timestamp("us", "UTC"), pa.date32(), pa.date64(), pa.duration("s")),
    *(pa.binary(), pa.binary(2), pa.large_binary(), pa.binary_view(), pa.string(), pa.string_view(), pa.large_string()),
    *(decimal(5, 2) for decimal in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
    *(of(pa.int8()) for of in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)),
    *(pa.list_(pa.int8(), 1), pa.map_(pa.string(), pa.int8()), pa.dictionary(pa.int8(), pa.string())),
    *(pa.uuid(), pa.json_(), pa.bool8(), pa.fixed_shape_tensor(pa.int8(), [1]), pa.opaque(pa.int8(), "a", "b")),
    *(pa.struct([("a", pa.int8())]), pa.struct([("a", pa.uuid())]), pa.list_(pa.decimal32(5, 2))),
]


def test_the_types_that_load_are_those_that_datasets_loads():
    """Every type that parquet can hold. It has none for unions, intervals and run-end encoding."""
    datasets = pytest.importorskip("datasets")
    theirs, ours = [], []
    for number, kind in enumerate(ARROW_TYPES):
        pq.write_table(pa.Table.from_pylist([row()]).append_column("x", pa.nulls(1, kind)), path := f"{number}.parquet")
        try:
            datasets.Dataset.from_parquet(path, cache_dir="cache")[0]
        except ValueError:
            theirs.append(kind)
        ours += [kind] * bool(findings(path))
    assert ours == theirs
    assert pa.uuid() in ours


def test_the_command():
    system = [{"role": "system", "content": "Be brief."}]
    file = write("a.jsonl", [row(label="$\x1b[2J$", before=system), row("Two?", 2), row(before=TURNS)])
    text = run("audit", file, status=3).stdout
    assert "\x1b" not in text
    assert text.count("stream-curate build") == 1
    assert "drops the system" in text
    assert "1 multi-turn row" in text
    listed = json.loads(run("audit", file, "--json", status=3).stdout)["findings"]
    assert listed[0].keys() == {"check", "detail", "count", "example", "mend", "loses", "instead"}


@needs_shared
def test_real_files():
    found = findings(SHARED / "data/verl", SHARED / "data/eval/aime25.parquet")
    assert (counts(found)["data_source"], counts(found)["duplicates"]) == (1322, 2)
    left = findings(mended(found[0]).folder / "data/deepscaler_curated.parquet")
    assert {(finding.check, finding.mend) for finding in left} == {("labels", None)}
