"""Each target takes any bytes, and raises only where the product is wrong."""

import csv
import gzip
import io
import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from stream_curate import CurateError
from stream_curate.model.arrays import as_arrow, strings_of
from stream_curate.model.evals import EvalProblem
from stream_curate.model.ids import id_keys, id_text
from stream_curate.read.batch import WHOLE
from stream_curate.read.blocklists.reader import BlocklistReader
from stream_curate.read.cutter import Cutter
from stream_curate.read.fields import Fields, extract
from stream_curate.read.formats.base import Cutting, Request
from stream_curate.read.formats.csv_header import Header
from stream_curate.read.formats.csv_rows import rows_as_lines
from stream_curate.read.formats.csv_table import Csv
from stream_curate.read.formats.json_array import JsonArray, array_as_lines
from stream_curate.read.formats.jsonl import JsonLines
from stream_curate.read.formats.parquet_plan import Plan, copy_for
from stream_curate.read.framing import line_blocks
from stream_curate.read.inputs import InputSpec
from stream_curate.read.reader import Reader
from stream_curate.read.sources import locate
from stream_curate.read.streams import BOM
from stream_curate.recipe import Recipe
from stream_curate.rules.copies.sketch import sketches_of
from stream_curate.rules.fitness.finder import unfit_kinds
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.rules.leaks.finder import LeakFinder
from stream_curate.runtime.budget import Footprint, ReadSizes
from stream_curate.text.answers import value_hashes
from stream_curate.text.keys import rough_keys, spelling_hashes
from stream_curate.text.wrappers import strip_wrapper
from tests import reference
from tests.read.test_containers import arrow, parquet
from tests.support import jsonl, record, records

LIMIT = 700
SIZES = ReadSizes(LIMIT, 2**24, 2**12)
STRICT = Fields.of(Recipe(max_record_size=LIMIT))
LENIENT = Fields.of(
    Recipe(problem_field="a.b,problem", answer_field="answer,a.0", coerce_answers=True, optional_solution=True)
)


def chunked(data):
    """The first byte chooses the size of the chunks."""
    size, data = data[0] + 1 if data else 1, data[1:]
    return data, (data[start : start + size] for start in range(0, len(data), size))


def as_records(batch):
    found = extract(batch, STRICT)
    ids = map(id_text, found.keys.tolist(), found.widths.tolist())
    texts = (as_arrow(column).to_pylist() for column in (found.problems, found.answers, found.solutions))
    rows = zip(map(bytes.decode, ids), *texts, strict=True)
    return [None if at in found.faults else row for at, row in enumerate(rows)]


def decoded(chunks, in_columns=False):
    got, before = {}, 0
    for batch in JsonLines().decode_blocks(line_blocks(chunks, LIMIT), Request(STRICT.paths, SIZES, in_columns), ""):
        got |= dict(zip((before + batch.lines).tolist(), as_records(batch) if len(batch) else [], strict=True))
        before += batch.span
    return got


def as_the_reference_reads(data):
    return {
        number: (found := reference.read_record(line, LIMIT)) and found[1:]
        for number, line in enumerate(data.split(b"\n"), 1)
        if not reference.is_blank(line, LIMIT)
    }


def lines(data):
    data, chunks = chunked(data)
    assert decoded(chunks) == as_the_reference_reads(data)


def columns(data):
    """A first block sets the shape, so that it is Arrow that meets the data."""
    first = jsonl([_SHAPED])
    got = decoded(iter([first, data]), in_columns=True)
    assert got == as_the_reference_reads(first + data)


def arrays(data):
    data, chunks = chunked(data)
    if len(data) > LIMIT or not data.startswith(b"["):
        return
    try:
        blocks = line_blocks(array_as_lines(chunks, ""), LIMIT)
        got = [
            row
            for batch in JsonArray().decode_blocks(blocks, Request(STRICT.paths, SIZES), "")
            for row in as_records(batch)
        ]
    except CurateError:
        got = "damaged"
    try:
        text, elements = data.decode(), []
    except UnicodeError:  # Spoils an element or the array, depending on where it is.
        return
    try:
        while text := text.lstrip(" \t\r\n\ufeff"):
            values, end = json.JSONDecoder().raw_decode(text)
            elements, text = elements + values, text[end:]
    except (ValueError, TypeError):
        assert got == "damaged" or None in got  # An element over a limit is malformed, and is not parsed.
        assert got == "damaged" or data.count(b"[") + data.count(b"{") > 200
        return
    expected = [(found := reference.read_record(json.dumps(value).encode())) and found[1:] for value in elements]
    assert got == expected or reference.depth(data.decode()) > 200


def tables(data):
    """After a header, a row is read as the `csv` module reads it, or is malformed. Only broken quotes fail a file."""
    data, chunks = chunked(data)
    form = Csv(Header(",", ("a", "b"), b"a,b", 0, False))
    try:
        blocks = line_blocks(rows_as_lines(chunks, ord(","), ""), LIMIT)
        batches = list(form.decode_blocks(blocks, Request([WHOLE], SIZES), ""))
        got = [
            None if at in it.faults else [*row.values()] for it in batches for at, row in enumerate(it.column(WHOLE))
        ]
    except CurateError:
        got = "damaged"
    try:
        rows = list(csv.reader(io.StringIO(data.decode("utf-8", "surrogateescape"), newline=""), strict=True))
    except csv.Error:
        assert got == "damaged" or None in got or b'""' in data  # A row of nothing but quotes and spaces is blank.
        return
    assert got != "damaged"
    if len(data) <= LIMIT and BOM not in data:

        def is_filled(row):
            return row is None or ("".join(row).strip(',"\t ') and row != ["a", "b"])

        expected = [row if len(row) == 2 and _encodable("".join(row)) else None for row in rows if is_filled(row)]
        assert [row for row in got if row and is_filled(row)] == list(filter(None, expected))
        assert got.count(None) >= expected.count(None)


def ids(data):
    try:
        values = json.loads(b"[" + data + b"]")
    except (ValueError, RecursionError):
        return
    expected = [None if isinstance(v, str) and not _encodable(v) else reference.read_id(v) for v in values]
    faults = {}
    keys, widths = id_keys(values, faults)
    usable = [at for at, found in enumerate(expected) if found]
    assert usable == [at for at in range(len(values)) if at not in faults]
    assert [id_text(keys[at], int(widths[at])).decode() for at in usable] == [expected[at][1] for at in usable]
    assert sorted(usable, key=keys.__getitem__) == sorted(usable, key=lambda at: expected[at][0])


def _encodable(text):
    return not any("\ud800" <= char <= "\udfff" for char in text)


def pages(data):
    """The copy of a parquet file with its pages decompressed has the same rows."""
    with TemporaryDirectory() as folder, suppress(CurateError):
        path, copy = Path(folder, "input"), Path(folder, "copy")
        path.write_bytes(data)
        reader = Reader(Path(folder), SIZES)
        if data.startswith(b"PAR1"):
            rows = repr(list(reader.records(locate(str(path)))))
            copy.write_bytes(b"".join(copy_for(Plan(Footprint(), 1, range(9)), str(path), "")))
            assert repr(list(reader.records(locate(str(copy))))) == rows


def files(data):
    """As an input and as a blocklist: read, or refused with a message."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "input")
        path.write_bytes(data)
        reader, source = Reader(Path(folder), SIZES), locate(str(path))
        with suppress(CurateError):
            for piece in Cutter(reader, Cutting(Path(folder), 300)).cut(InputSpec(0, source, LENIENT, "", None)):
                for part in piece.read():
                    if len(part.batch):
                        list(map(part.batch.raw, part.records.faults))
        with suppress(CurateError):
            list(reader.records(source))
        with suppress(CurateError):
            list(BlocklistReader(source, reader, STRICT))


def texts(data):
    """Any text is a leak of itself, and its keys do not depend on the rows around it."""
    text = data.decode(errors="ignore").strip() or "x"
    alone, among = strings_of([text.encode()]), strings_of([b"\\frac{1", text.encode(), b"2}$ 3"])
    assert spelling_hashes(alone)[0] == spelling_hashes(among)[1]
    assert [keys[0] for keys in rough_keys(alone)] == [keys[1] for keys in rough_keys(among)]
    assert sketches_of(alone)[0] == sketches_of(among)[1]
    assert value_hashes(alone)[0] == value_hashes(among)[1]
    assert unfit_kinds(alone, alone, Scorer.BOXED).get(0) == unfit_kinds(among, among, Scorer.BOXED).get(1)
    assert strip_wrapper(text) in text
    assert LeakFinder([EvalProblem("file", 1, text, None)]).find(alone, alone)[0].leak


_ROWS = [record(1, ' "a" \\frac{1}{2}\n'), record("007", "é😀", extra=[1.5, {"a": None}]), record(2.0, answer=[3])]
_ODD = b'{"id":-0,"problem":"\\ud83d\\ude00","answer":"","solution":"","x":NaN}\r\n\xef\xbb\xbf \n'
_DEEP = jsonl([record(1, x=json.loads("[" * 199 + "]" * 199))])
_SHAPED = record(-12, " é\n", "\u3000x", "😀", n=10, f=-1.5e30, b=True, o={"a": [1.0], "s": None}, l=[{"k": "\\"}])
_NESTED = [record(n, a={"b": [{"role": "user", "content": "x"}]}) for n in range(2)]
SEEDS = {
    columns: [jsonl([_SHAPED]), jsonl(records(2)) + json.dumps(_SHAPED, separators=",:").encode() + b"\r\n\n"],
    lines: [
        b"\x10" + jsonl(_ROWS) + _ODD,
        b"\xff" + _DEEP,
        b"\x40" + jsonl([record(1, "x" * 645)]) + b" " * 702 + b"\n",
    ],
    arrays: [b"\x03" + json.dumps(_ROWS, indent=1).encode() + b"[ ]", b"\x00[" + _ODD[:-5] + b",1]"],
    tables: [b"\x02" + 'x,"y ""z""\r\n,"\r\n5" disk,é\r"",1\n,\n1,2,3\n'.encode(), b'\xff"a\n",""""\n\xff,2'],
    pages: [parquet(_NESTED), parquet(_NESTED, compression="zstd", data_page_version="2.0", write_page_checksum=True)],
    texts: [
        "## Problem 15\n\nLet $\\dfrac12 \\le x² < 1,\\!000$. Find \\text{x}. (3 points)".encode(),
        "<|user|>求 \\(十二+\\sqrt[3]{8}\\)。(A) 1 (B) 2 (C) 3 (D) 4 [asy]dot(1);[/asy] Put it in \\boxed{}.".encode(),
    ],
    ids: [b'1, 7.0, "007", "-0", " a\\u0000", 9223372036854775807, "-9223372036854775809", 1e3, null', b"1, null, -5"],
    files: [
        jsonl([*_ROWS, {"a": {"b": [{"role": "user", "content": "x"}]}}]),
        json.dumps({"ids": _ROWS}, indent=1).encode("utf-16"),
        gzip.compress(json.dumps(_ROWS).encode(), mtime=0),
        parquet(records(3), compression="none"),
        arrow(_NESTED, stream=True),
        arrow(_NESTED, compression="zstd"),
        arrow(_NESTED).replace(b"content", b"conten\xff"),
        b'Title;;\r\nid;problem;answer\r\n1;"a\nb";2\r\n',
        b'["a", "1"]\n[{"from": "human", "value": "b"}]\n',
        b'why,id\n"a",7.0\n',
        b"# ids\n1 # why\n7.0e+00\n",
        b'[1, "a", {"id": 2.0}]',
    ],
}
