"""What JSON lines can hold besides one plain object each."""

import gzip
import json

import pytest

from stream_curate import CurateError, CurateWarning, curate
from tests.support import Result, build, curated, jsonl, record, records, write

LOOSE = {"number_records": True, "optional_solution": True}
PAIRS = [["What is 1 + 1?", "2"], ["What is 1 + 2?", "3"]]
CHATS = [[{"from": "human", "value": problem}, {"from": "gpt", "value": answer}] for problem, answer in PAIRS]


@pytest.mark.parametrize("pack", [jsonl, json.dumps, lambda rows: json.dumps(rows, indent=1)])
@pytest.mark.parametrize(("rows", "path"), [(PAIRS, ""), (CHATS, ".value")])
def test_records_that_are_lists(pack, rows, path):
    assert curated(pack(rows), problem_field=f"0{path}", answer_field=f"1{path}", **LOOSE).answers == ["2", "3"]
    with pytest.raises(CurateError, match="a list, not a JSON object"):
        curated(pack(rows))


@pytest.mark.parametrize("limit", [100, 10_000])
@pytest.mark.parametrize("array_first", [False, True])
def test_an_array_among_lines_is_no_single_record(limit, array_first):
    parts = [jsonl(records(3)), jsonl([records(20, 3)])]
    with pytest.raises(CurateError, match=r"JSON array of records among its lines.*separately"):
        curated(b"".join(parts[:: -1 if array_first else 1]), max_record_size=limit)


@pytest.mark.parametrize("array", [json.dumps(records(2, 3), indent=1), f"[\n{json.dumps(record(3))},\n{{}}\n]"])
def test_a_pretty_array_after_lines(array, tiny_buffers):
    with pytest.raises(CurateError, match="JSON array of records among its lines"):
        curated(jsonl(records(3)) + array.encode())


@pytest.mark.parametrize("column", [list, lambda values: dict(enumerate(values))])
@pytest.mark.parametrize("options", [{}, {"problem_field": "problem.0", "answer_field": "answer.0", **LOOSE}])
def test_a_table_in_one_object_is_no_single_record(column, options):
    table = {"problem": column(["What is 1 + 1?", "What is 1 + 2?"]), "answer": column(["2", "3"])}
    with pytest.raises(CurateError, match=r'holds a whole table.*orient="records"'):
        curated([table], **options)
    if options:
        assert curated([table, table], **options).reasons == {2: "duplicate"}


def test_a_large_table_in_one_object():
    with pytest.raises(CurateError, match="holds a whole table"):
        curated([{"problem": dict.fromkeys(range(99), "Why?"), "answer": {}}], max_record_size=100)


def test_an_input_that_ends_inside_a_record(tiny_buffers):
    whole = jsonl(records(100))
    for numbered in (False, True):
        with pytest.warns(CurateWarning, match="input ends in the middle of a record"):
            curated(whole[:-9], number_records=numbered)
    assert "<stdin> ends in the middle of a record" in build(whole[:-9]).manifest["warnings"][0]
    for data in (whole[:-1], whole[:-9] + b"\n", gzip.compress(whole[:-1])):
        assert not build(data).manifest["warnings"]


def test_a_chat_with_very_many_tokens_is_read():
    tokens = list(range(60_000))
    chat = [{"role": "user", "content": "What is 6 * 7?"}, {"role": "assistant", "ids": tokens, "mask": tokens}]
    crowded = [chat[0], {"role": "assistant", "logprobs": [[token, 1] for token in tokens]}]
    with pytest.warns(CurateWarning):
        result = curated([record(1, chat), record(2, crowded)])
    assert result.ids == ["1"]
    assert "over the limit of 100,000 values" in result.rejects[0]["detail"]


def test_numbers_run_on_past_an_input_that_has_ids():
    for name in "abc":
        write(name, [record(f"{name}{n}") for n in range(2)])
    inputs = [f'[[input]]\npath = "{name}"\nnumber_records = {str(name != "b").lower()}\n' for name in "abc"]
    curate(output="out", recipe=write("recipe.toml", "".join(inputs)))
    assert Result().ids == ["0", "1", "2", "3", "b0", "b1"]


def test_each_input_has_its_own_fields_encoding_and_name():
    write("in/a.csv", "id;Frage;answer;solution\n1;Größe?;1;\n".encode("cp1252"))
    write("in/b.jsonl", json.dumps(record(2, "Höhe?"), ensure_ascii=False))
    first = 'path = "in/a.csv"\nname = "mine"\nencoding = "cp1252"\nproblem_field = "Frage"'
    curate("in/b.jsonl", "out", recipe=write("recipe.toml", f"[[input]]\n{first}"), keep_source=True, workers=2)
    assert [prompt.split()[0] for prompt in Result().prompts] == ["Größe?", "Höhe?"]
    assert [row["extra_info"]["source"] for row in Result().rows] == ["mine", "b.jsonl"]
