"""Each rule, and each precedence between rules."""

import json

import pytest

from tests import reference
from tests.shared import SHARED, needs_shared
from tests.support import SAMPLE, build, curated, jsonl, record, run, write

GOOD = record(999)
LEAK = "A ladder 17 feet long leans against a wall, with its foot 8 feet from the wall. How high does it reach?"


def without(field):
    return {key: value for key, value in record(1).items() if key != field}


def nested(depth):
    return jsonl([record(1, extra=0)]).strip().replace(b"0}", b"[" * (depth - 1) + b"]" * (depth - 1) + b"}")


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        (b"not json", "not valid JSON"),
        (b"[1]", "a list, not a JSON object"),
        (b"null", "null, not a JSON object"),
        (b'{"id": 1, "problem": "cut', "cut short"),
        (jsonl([record(1)]).strip() * 2, "two objects on one line"),
        (jsonl([record(1)]).strip() + b",", "trailing comma"),
        (b'{"id": 1,}', "trailing comma"),
        (b"// exported today", "comment"),
        (b"# exported today", "comment"),
        (b"```json", "code fence"),
        (b'{"id": 1, "problem": "\\sqrt{2}"}', "unescaped backslash"),
        (b'{"id": 1, "problem": "\\underline{2}"}', "unescaped backslash"),
        (b"{'id': 1}", "single quotes"),
        (
            jsonl([record(1, "café")]).strip().replace(b"\\u00e9", b"\xe9"),
            "not UTF-8; name the file's encoding with --encoding",
        ),
        (jsonl([record(1, extra="é")]).strip().replace(b"\\u00e9", b"\xe9"), "not UTF-8"),
        *((without(field), f"the {field} is missing") for field in ("id", "problem", "answer", "solution")),
        (record(1, 5), "problem is a number"),
        (record(1, " \u3000\x1c\n"), "problem is blank"),
        (record(1, ["text"]), "problem is a list"),
        (record(1, answer=4), "--coerce-answers"),
        (record(1, solution=None), "--optional-solution"),
        *((record(1) | {field: "\udc80"}, "lone surrogate") for field in ("id", "problem", "answer", "solution")),
        *((record(id), "the id is") for id in (None, True, "", " ", 1.5, [1], {}, 2.0**53, float("nan"), float("inf"))),
        (record("x" * 257), "limit of 256 characters"),
        (record(10**256), "limit of 256 characters"),
        (nested(201), "limit of 200 levels"),
        (nested(100_000), "limit of 200 levels"),
        (nested(2).replace(b"[]", b"1" * 4301), "4,300 digits"),
    ],
    ids=lambda value: ascii(value)[:40],
)
@pytest.mark.parametrize("neighbours", [[GOOD], [GOOD | {"unused": n} for n in range(3)]], ids=["flat", "skipping"])
def test_malformed(line, detail, neighbours):
    result = curated([*neighbours, line])
    (reject,) = (reject for reject in result.rejects if reject["reason"] != "duplicate")
    assert (reject["reason"], reject["line"], reject["source"]) == ("malformed", len(neighbours) + 1, "input")
    assert detail in reject["detail"]
    assert reject["raw"] == jsonl([line]).strip().decode("latin-1")


@pytest.mark.parametrize(
    "line",
    [nested(200), record("x" * 256), record(1, extra=float("nan")), record(1, extra="\ud800"), record(1, "{" * 500)],
    ids=range(5),
)
def test_within_the_limits(line):
    assert len(curated([GOOD, line]).rows) == 2


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b""])
@pytest.mark.parametrize("limit", [200, 600_000])
def test_the_size_limit_is_exact(ending, limit):
    def sized(id, size):
        return jsonl([record(id, solution="s" * (size - len(json.dumps(record(id)))))]).strip()

    result = curated(jsonl([GOOD]) + sized(1, limit) + b"\r\n" + sized(2, limit + 1) + ending, max_record_size=limit)
    assert result.ids == ["1", "999"]
    assert [(r["line"], r["id"], "--max-record-size" in r["detail"]) for r in result.rejects] == [(3, "2", True)]


@pytest.mark.parametrize(
    "last",
    [b"0", b"NaN", b'"\\ud800"', b'"\xff"', b"", b"01", b"[", b"]", b"-NaN", b'"\\NaN"', b"1" * 4301],
    ids=range(11),
)
def test_a_record_with_very_many_values_is_judged_like_any_other(last):
    line = jsonl([record(1, extra={"pairs": 0})]).strip().replace(b"0}", b"[" + b"[1,0.5]," * 40_000 + last + b"]}")
    assert curated([GOOD, line]).rows == reference.curate({"": jsonl([GOOD, line])})[0]


def test_one_object_on_two_lines_is_two_malformed_records():
    lines = [GOOD, b'{"id": 1, "problem": "p",', b'"answer": "1", "solution": ""}']
    assert curated(lines).reasons == {2: "malformed", 3: "malformed"}


def test_two_objects_on_a_line_do_not_make_up_for_one_on_two_lines():
    split = [b'{"id": 1, "problem": "p", "answer": "1", "solution": "", "x": {}', b', "y": {}}']
    assert curated([GOOD, jsonl([record(2)]).strip() * 2, *split]).reasons == dict.fromkeys([2, 3, 4], "malformed")


def test_blank_lines_are_no_records_but_count_as_lines():
    result = build([b"", b" \t\r", b"\xef\xbb\xbf", GOOD, b"\xef\xbb\xbf" + jsonl([record(1, answer="")]).strip()])
    assert (result.manifest["counts"]["read"], result.reasons) == (2, {5: "invalid_answer"})


def test_invalid_answers():
    result = build([record(n, answer=answer) for n, answer in enumerate(["", " \n", "''", ' "" ', "' '", "0"])])
    assert (set(result.reasons.values()), result.answers) == ({"invalid_answer"}, ["' '", "0"])


def test_duplicates_keep_the_smallest_id_and_its_solution():
    result = build([record("a", "p"), record(10, " p\n", " 1", "ten"), record("09", "p", solution=" nine ")])
    assert [row["extra_info"] for row in result.rows] == [{"index": 0, "solution": " nine ", "source_id": "09"}]
    assert result.rejects[0] == {
        "reason": "duplicate",
        "detail": "a record with the same problem and answer comes before it",
        "source": "<stdin>",
        "line": 2,
        "id": "10",
        "problem": "p",
        "answer": "1",
        "solution": "ten",
        "kept_id": "09",
    }


def test_every_copy_of_a_conflict_goes():
    result = build([record(1, "p", "0.5"), record(2, "p", "0.5"), record(3, "p", "1/2"), GOOD])
    assert result.reasons == dict.fromkeys([1, 2, 3], "conflicting_answer")


def test_the_order_of_ids():
    ids = [-(2**63), -3, "-0", "007", 8.0, " 9 ", 10, 2**63 - 1, "+1", "7.0", 2**63, "a", "a\0", "b", "\uffff", "😀"]
    result = build([record(id, f"p{n}") for n, id in enumerate(reversed(ids))])
    assert result.ids == [str(id).strip().replace("8.0", "8") for id in ids]


def test_repeated_ids_go_by_input_order_and_are_counted():
    rows = [record("07", "a"), record(7, "b"), record(7.0, "a"), record(7, "c")]
    assert "2 kept rows with a repeated id" in run("-o", "out", stdin=jsonl(rows)).stderr
    result = build(rows)
    assert ([prompt[0] for prompt in result.prompts], result.reasons) == (["a", "b", "c"], {3: "duplicate"})


@pytest.mark.parametrize(
    ("rows", "reasons"),
    [
        ([record(1, answer=None), record(1, "q")], ["malformed", "blocklisted"]),
        ([record(1, answer="")], ["blocklisted"]),
        ([record(2, "p", None), record(3, "p")], ["malformed", None]),
        ([record(2, "p", ""), record(3, "p")], ["invalid_answer", None]),
        ([record(1, "p", "9"), record(2, "p"), record(3, "p")], ["blocklisted", "contaminated", "duplicate"]),
        ([record(1, "p", ""), record(2, "p")], ["blocklisted", "contaminated"]),
        ([record(1, "p", None), record(2, "p")], ["malformed", "contaminated"]),
        ([record(1, "p"), record(2, "p"), record(3, "p", "2")], ["blocklisted", *["conflicting_answer"] * 2]),
        ([record(1, "p"), record(2, "p", "")], ["blocklisted", "invalid_answer"]),
        ([record(1, LEAK), record(2, LEAK), record(3, LEAK)], ["blocklisted", "contaminated", "duplicate"]),
        (
            [record(2, LEAK, ""), record(3, LEAK, "15"), record(4, LEAK)],
            ["invalid_answer", *["conflicting_answer"] * 2],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:the blocklist")
def test_precedence(rows, reasons):
    result = curated([*rows, GOOD], blocklist=write("ids", "1\n"), eval=SAMPLE / "benchmark.jsonl")
    assert [result.reasons.get(line + 1) for line in range(len(rows))] == reasons


def test_copies_of_blocklisted_records():
    rows, blocklist = [record("01", "p"), record(2, " p"), GOOD], write("ids", "1\n")
    assert build(rows, "--blocklist", blocklist).rejects[1]["match"] == {"blocklisted_id": "01"}
    assert build(rows, "--blocklist", blocklist, "--keep-blocklisted-copies").ids == ["2", "999"]


@needs_shared
@pytest.mark.parametrize("spacing", [0, 40], ids=["skipping", "flat"])
def test_json_is_judged_as_json_loads_judges_it(spacing):
    cases = [path.read_bytes().rstrip(b"\n") for path in sorted(SHARED.glob("json-cases/?_*.json"))]
    cases = [case for case in cases if b"\n" not in case]
    lines = []
    for number, case in enumerate(cases):
        lines += [jsonl([record(number, extra=0)]).strip().replace(b"0}", case + b"}"), *[GOOD] * spacing]
    rows, rejects = reference.curate({"<stdin>": jsonl([GOOD, *lines])})
    result = build([GOOD, *lines])
    assert 90 < len(rows) < len(cases) - 150
    assert (result.rows, result.reasons) == (rows, {line: reason for (_, line), (reason, _) in rejects.items()})
