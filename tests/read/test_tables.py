"""CSV as spreadsheets and pandas save it, and the types of Arrow and parquet."""

import csv
import datetime
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning
from stream_curate.runtime import budget
from tests.read.test_containers import arrow, table
from tests.support import Result, build, curated, record, records

HEADER = "id,problem,answer,solution\n"
PLAIN = {"preset": "plain", "data_source": "openai/gsm8k"}
pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_cells_that_the_csv_module_writes_come_back(delimiter, line_end, monkeypatch):
    rng = random.Random(delimiter + line_end)
    pieces = ['"', '""', ",", ";", "\t", "|", "\n", "\r\n", " ", "é", "\\", "x", "NA", "007"]
    rows = [record(str(n), solution="".join(rng.choices(pieces, k=rng.randrange(6)))) for n in range(1500)]
    quoting = csv.QUOTE_ALL if line_end == "\r" else csv.QUOTE_MINIMAL
    monkeypatch.setattr(budget, "CHUNK", rng.choice([5, 64, 1000]))
    result = curated(table(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting))
    assert [row["extra_info"]["solution"] for row in result.rows] == [row["solution"] for row in rows]


def test_cells_stay_text_on_stdin():
    result = build(b',id,problem,answer,solution\n0,007,a 5" disk,007,\n1,8,NA,1.50,\n2,9,c,,', "--preset", "plain")
    assert (result.ids, result.prompts, result.answers) == (["007", "8"], ['a 5" disk', "NA"], ["007", "1.50"])
    assert result.reasons == {4: "invalid_answer"}


def test_a_broken_row_is_malformed_and_keeps_its_number(tiny_buffers):
    rows = [
        b'1,"a\nb",1,',
        b"2,b,1",
        b"",
        b"3,b,c,1,",
        b'4,"b" c,1,',
        b",,,",
        b"5,caf\xe9,1,",
        b'6,"' + b"x" * 900 + b'",1,',
    ]
    result = curated(HEADER.encode() + b"\n".join([*rows, b"7,g,1,"]), max_record_size=500, number_records=True)
    assert result.ids == ["0", "6"]
    causes = ["too few cells", "too many cells", "closing quote", "--encoding", "--max-record-size"]
    assert [reject["line"] for reject in result.rejects] == [3, 5, 6, 8, 9]
    assert all(cause in reject["detail"] for cause, reject in zip(causes, result.rejects, strict=True))
    assert result.rejects[0]["raw"] == "2,b,1"


@pytest.mark.parametrize("rest", ["3,c,1,\n", '3,"c",1,\n4,d,1,\n'])
@pytest.mark.parametrize("before", [1, 2000])
def test_an_open_quote_never_swallows_rows(rest, before, tiny_buffers):
    with pytest.raises(CurateError, match=f"damaged table: a quote that opens a cell of row {before + 2:,} "):
        curated(HEADER + "1,a,1,\n" * before + '2,"b,1,\n' + rest)


@pytest.mark.parametrize("above", ["sep=,\n", "Problems of 2024,,,\n,,,\n", "# exported\n\n"])
def test_what_is_above_the_header_is_skipped_with_a_warning(above):
    with pytest.warns(CurateWarning, match="header of input is in row"):
        assert curated(f"{above}{HEADER}1,a,2,\n").answers == ["2"]


def test_tables_joined_with_cat():
    data = b"".join(b"\xef\xbb\xbf" + table(records(2, start)) for start in (0, 2))
    assert (curated(data).ids, Result().rejects) == (["0", "1", "2", "3"], [])


def test_unusual_names_and_another_encoding():
    data = "Aufgabe;Lösung\nWie viel ist 1,5 + 1?;2,5\nGröße?;3\n".encode("cp1252")
    fields = {"problem_field": "Aufgabe", "answer_field": "Lösung", "number_records": True, "optional_solution": True}
    assert curated(data, encoding="cp1252", **fields).answers == ["2,5", "3"]


def test_a_typed_table_with_capitals_and_spaces():
    result = curated('ID, Problem, Answer, Solution\n1, What is 1 + 1?, 2,\n2, "What is 1 + 2?", 3,\n')
    assert (result.answers, result.reasons) == (["2"], {3: "malformed"})


def test_two_columns_of_one_name():
    with pytest.raises(CurateError, match="2 columns named 'answer'"):
        curated("id,problem,answer,answer\n1,a,2,3\n")


def as_parquet(columns):
    pq.write_table(columns, buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [as_parquet, arrow, lambda columns: arrow(columns, stream=True)])
@pytest.mark.parametrize(
    "kind", [pa.binary_view(), pa.string_view(), pa.large_binary(), pa.dictionary(pa.int8(), pa.string())]
)
def test_column_types(pack, kind, tiny_buffers):
    problems = [f"What is problem number {n}, é?" for n in range(40)]
    labels = [json.dumps({"label": str(n), "more": [n] * (n % 3)}) for n in range(40)]
    day = datetime.datetime(2024, 5, 6, 7, tzinfo=datetime.UTC)
    columns = {"id": range(40), "problem": pa.array(problems).cast(kind), "meta": pa.array(labels, pa.json_())}
    data = pack(pa.table(columns | {"day": pa.array([day] * 40, pa.timestamp("ms", "UTC"))}))
    result = curated(data, answer_field="meta.label", optional_solution=True, keep_field="day", **PLAIN)
    assert (result.prompts, result.answers) == (problems, list(map(str, range(40))))
    assert result.rows[0]["extra_info"]["day"] == "2024-05-06 07:00:00.000"
