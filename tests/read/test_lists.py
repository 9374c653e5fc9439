"""Blocklists and evaluation files: read rightly, or refused."""

import gzip
import json

import pytest

from stream_curate import CurateError, CurateWarning, curate
from tests.read.test_containers import arrow, parquet
from tests.shared import SHARED, needs_shared
from tests.support import Result, curated, jsonl, lines_in, record, records, run, write

ROWS = [*records(10), record("a b")]
TRAIN = "A train covers 210 km in 3 hours, and then 90 km in 2 hours. What is its average speed, in km per hour?"


@pytest.mark.parametrize(
    "content",
    [
        "# held out\n\n 3 \n007\na b",
        "\ufeff3\r\n7\r\na b\r\n",
        "3\r7\ra b\r",
        "3\n7\na b\n".encode("utf-16"),
        '3.0\n"7"\na b\n',
        "3  # too easy, they say\n7.000000000000000000e+00\na b\n",
        '[3, 7.0, " a b"]',
        json.dumps(["3", "007", "a b"], indent=2).encode("utf-8-sig"),
        '{"note": "held out", "ids": [3, 7, "a b"]}',
        '{"id": [3, 7, "a b"]}',
        json.dumps({"blocked": [{"id": id, "tags": ["x"]} for id in (3, 7, "a b")]}, indent=1),
        json.dumps([record(3), record(7), record("a b")]),
        jsonl([record(3), record("7"), b"", record("a b")]),
        jsonl({"extra_info": {"source_id": id, "index": 0}} for id in ("3", "7", "a b")),
        "id\n3\n7\na b\n",
        "3 too easy\n+7# why\na b // why\n",
        '"id"\n3e+00\n7\n"a b"\n',
        "why,id\n#12 of the contest,3\n# a comment\nx,7\ny,a b\n",
        'n,ID,why\n0,3,"x,\ny"\n1,7.0,\n,,\n2,a b,z\n',
        "why;id\r\nx;3\r\ny;7\r\nz;a b\r\n",
        "problem_id\twhy\n3\tx\n7\ty\na b\tz\n",
        parquet([{"why": "x", "id": id} for id in ("3", "7", "a b")]),
        arrow([{"why": "x", "id": id} for id in ("3", "7", "a b")], stream=True),
    ],
    ids=lambda content: ascii(content)[:30],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_blocklist_forms(content, pack):
    blocklist = write("ids", pack(content.encode() if isinstance(content, str) else content))
    assert curated(ROWS, blocklist=blocklist).reasons == dict.fromkeys([4, 8, 11], "blocklisted")


@pytest.mark.parametrize(
    "content",
    [
        "3,7\n",
        "3 7\n",
        b"3\r\n" + "7\r\n".encode("utf-16-le"),
        "3\n\u200b7\n",
        "3\na-1,a-2\n",
        "3\na-1\twhy\n",
        "id\n3\n5 7\n",
        'id,why\n"[3, 7]",x\n',
        '{"id": 1, "items": [{"id": 3}]}',
        '{"id": 1, "ids": [3]}\n{"id": 2, "ids": [7]}\n',
        "[1e9999999999999999999999]",
        "```\n3\n```\n",
        "3\n5,7\n",
        "3,why\n7,why\n",
        "a,\nb,\n",
        "name,why\n3,x\n",
        "uid,problem_id\n3,7\n",
        "id,why\n,x\n",
        "id,why\n3\n",
        "1.23457E+11\n",
        "[3, 7",
        "[3, null]",
        "[3.5]",
        "[[3, 7]]",
        "[3]\n[7]",
        f"[{'1' * 5000}]",
        "[" * 100_000,
        '{"train": [3], "test": [7]}',
        '{"3": true}',
        '{"id": "v1", "ids": [3]}',
        '[{"name": 3}]',
        '{"id": 3}\n{"name": 7}\n',
        '{"id": 3}\n{"id": 7\n',
        '# ids\n{"id": 3}\n',
        "# ids\n[3]\n",
        b"caf\xe9\n",
        "<!DOCTYPE html>\n",
        "version https://git-lfs.github.com/spec/v1\n",
        gzip.compress(b"3\n7\n")[:-3],
        parquet([{"name": 3, "why": "x"}]),
    ],
    ids=lambda content: ascii(content)[:30],
)
def test_a_doubtful_blocklist_is_an_error(content):
    with pytest.raises(CurateError, match=r"ids\.txt"):
        curated(ROWS, blocklist=write("ids.txt", content))


@pytest.mark.parametrize(
    "line",
    ["a-1 leaked from test", "a-1 a-2", "a-1|a-2", "a-1#why", "a-1: why", "- a-1", "1. a-1", "`a-1`", "“a-1”", "‘a-1’",
     '"a-1" "a-2"', "a-1，a-2", "AIME 3 leaked", "7 and 8"],
)  # fmt: skip
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_line_with_more_than_an_id_is_named(line, line_end):
    rows = [record(id) for id in ("a-0", "a-1", "a-2", "AIME 3", 7, 8)]
    with pytest.raises(CurateError, match=r"blocklist ids .*line 3,"):
        curated(rows, blocklist=write("ids", line_end.join(["# held out", "a-0", line, ""])))


def test_ids_with_spaces_are_no_remarks():
    rows = [record(id) for id in ("AIME 3", "AIME 3 b", 3, 4)]
    blocklist = write("ids", 'AIME 3\nAIME 3 b\nAIME 9\n"AMC 4"\n')
    assert curated(rows, blocklist=blocklist).ids == ["3", "4"]


@pytest.mark.parametrize("content", ["3\n", "a-1\na-2\n", "[3, 7]", "id\n3\n", "id,why\n3,leaked\n"])
def test_a_blocklist_that_is_taken_for_an_input_fails_however_small(content):
    with pytest.raises(CurateError, match=r"second is all malformed.*leave it out.*--blocklist of its own"):
        curate([write("in", ROWS), write("second", content)], "out")


def test_each_record_of_a_blocklist_gives_its_first_id_field():
    blocklist = write("ids", [{"id": 3}, {"id": 9, "uid": 7}])
    assert curated(ROWS, blocklist=blocklist, id_field="uid,id").reasons == dict.fromkeys([4, 8], "blocklisted")


def test_entries_that_can_match_no_record_are_named():
    with pytest.warns(CurateWarning, match="such as '7-9' that blocked nothing"):
        curated(records(10), blocklist=write("ids", "1\n2.0\n7-9\n"))


def test_a_glob_of_benchmarks_is_never_trained_on():
    benchmarks = [write(f"evals/{n}", [record(n, f"{TRAIN} " * n)]) for n in (1, 2)]
    write("in", [*ROWS, record(50, TRAIN)])
    assert "Repeat --eval" in run("in", "-o", "out", "--eval", *benchmarks, status=2).stderr
    assert "Repeat --blocklist" in run("in", "--blocklist", *benchmarks, "-o", "out", status=2).stderr
    run("in", "-o", "out", "--eval", "evals")
    assert [found["file"] for found in Result().manifest["evals"]] == ["evals/1", "evals/2"]


def test_each_blocklist_that_blocks_nothing_is_named_even_when_quiet():
    lists = [write("empty", "# none\n"), write("idle", "99\n"), write("busy", "1\n")]
    message = run("-o", "out", "--quiet", *(f"--blocklist={path}" for path in lists), stdin=jsonl(ROWS)).stderr
    assert [line[:36] for line in message.splitlines()] == [
        "WARNING: the blocklist empty is empt",
        "WARNING: the blocklist idle matches ",
    ]


@pytest.mark.parametrize(
    "content",
    [
        jsonl([{"question": "Unrelated?"}, {"question": TRAIN, "answer": "300 / 5 = 60\n#### 60"}]),
        json.dumps([{"Problem": "Unrelated?"}, {"Problem": TRAIN, "Answer": 60.0}]),
        parquet([{"prompt": [{"role": "user", "content": text}], "answer": ["60"]} for text in ("Unrelated?", TRAIN)]),
        arrow([{"problem": text, "answer": "60"} for text in ("Unrelated?", TRAIN)]),
        f"question\n{TRAIN}\n",
        f'Problem,Answer\n"{TRAIN}",60\n',
    ],
    ids=range(6),
)
def test_evaluation_files(content):
    rows = [record(1, TRAIN.replace("What is", "Find"), "60"), record(2, TRAIN.replace("210", "260"), "70")]
    message = run("-o", "out", "--eval", write("bench", content), stdin=jsonl(rows)).stderr
    (reject,) = Result().rejects
    assert (reject["id"], reject["reason"]) == ("1", "contaminated")
    assert reject["match"] == {"file": "bench", "row": 2, "text": TRAIN, "score": pytest.approx(0.9, abs=0.1)}
    assert "1 in bench" in message
    assert "`bench`, 1 leak removed" in (Result().folder / "README.md").read_text()


@pytest.mark.parametrize(
    "content", [b"", b"[]", jsonl([{"title": "x"}]), jsonl([{"problem": TRAIN}, b'{"problem": "cut'])]
)
def test_an_evaluation_file_that_cannot_be_read_whole_is_an_error(content):
    with pytest.raises(CurateError, match="evaluation file bench"):
        curated(ROWS, eval=write("bench", content))


@needs_shared
def test_the_real_benchmarks_need_no_options():
    evals = [f"--eval={path}" for path in sorted(SHARED.glob("data/eval/*"))]
    inputs = sorted(SHARED.glob("data/train/*level*.json"))
    run(*inputs, *evals, "-o", "out", "--problem-field", "prompt", "--number-records", "--optional-solution")
    manifest = Result().manifest
    assert [found["problems"] for found in manifest["evals"]] == [30, 30, 83, 1319, 500, 272, 675]
    assert (
        31 <= sum(found["leaks"] for found in manifest["evals"]) == manifest["counts"]["rejected"]["contaminated"] < 120
    )
    near, ids = lines_in("out/near_matches.jsonl"), Result().ids
    assert near and all(ids[line["index"]] == line["id"] and line["match"]["text"] and line["problem"] for line in near)
