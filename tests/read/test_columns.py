"""Arrow's decoder and kernels stand in for Python's on regular lines, so they must agree with it to the letter."""

import json
import sys

import pyarrow as pa
import pytest

from stream_curate.read.arrow_texts import texts_of
from stream_curate.read.json_columns import _IS_STRICT, ColumnDecoder
from tests.fuzz.targets import LIMIT, STRICT, as_records, columns
from tests.support import jsonl, record, records

needs_arrow = pytest.mark.skipif(not _IS_STRICT, reason="this pyarrow's decoder is not used")

SLOTS = ['"id":%s', '"answer":%s', '"n":%s', '"f":%s', '"b":%s', '"o":{"a":[%s]}', '"o":{%s:null}', '"new":%s', "%s:1"]
VALUES = r"""
    null nul nulll nan NaN Inf -Inf Infinity true tru 7 -0 07 7.0 7. .5 1e999 +1 0x1 9223372036854775808 [] {} [1,]
    0111111111111111111111111111111 "7" "" "\x" "\ud800" "\udc00" "\ud83d\ude00" "\u0000" "\u0073" "problem" 1}{"n":1
""".split()  # noqa: SIM905


def decode(data, limit=LIMIT):
    found = ColumnDecoder(STRICT.paths).decode(data, limit)
    return found and found[1]


@pytest.mark.parametrize("slot", SLOTS)
def test_each_odd_value_in_each_kind_of_field(slot):
    usual = [f'"{name}":"x"' for name in ("problem", "answer", "solution") if name not in slot]
    for value in [*VALUES, '"\t"', '"\udcff"', "1\0"]:
        line = ",".join([*usual, *['"id":1'] * ("id" not in slot), slot % value])
        columns(f"{{{line}}}\n".encode("utf-8", "surrogateescape"))


@needs_arrow
def test_a_few_odd_lines_do_not_send_a_block_elsewhere():
    good = jsonl(records(100))
    odd = [b'{"id":7,"problem":"\\\\frac{1}\n', b" \r\n", b"\xef\xbb\xbf" + jsonl([record(8)]), b"[1]\n"]
    batch = decode(good + b"".join(odd) + jsonl([record(9, answer=None)]))
    assert batch.lines.tolist() == [*range(1, 102), 103, 104, 105]
    assert [found and found[0] for found in as_records(batch)[99:]] == ["99", None, "8", None, None]


@needs_arrow
@pytest.mark.parametrize("number", [1, 1.5])
def test_an_endless_integer_in_an_unused_field(number):
    line = jsonl([record(1, "x" * 6000, n=number)])
    batch = decode(line * 40 + line.replace(f": {number}}}".encode(), b":" + b"9" * 4301 + b"}"), limit=20_000)
    assert batch.faults == {40: "an integer is over the limit of 4,300 digits"}


@pytest.mark.parametrize("extra", [{str(key): 1 for key in range(70)}, {"l": [{str(key): 1 for key in range(9)}]}])
def test_wide_records_are_left_to_the_other_decoder(extra):
    assert decode(json.dumps(record(1) | extra).encode() + b"\n", limit=2000) is None


def test_long_lists_are_left_to_the_other_decoder():
    assert decode(jsonl([record(1, mask=[1] * 3000)]), limit=20_000) is None


def test_white_space_is_that_of_python():
    letters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    texts, _ = texts_of(pa.record_batch({"text": letters}), [("text",)], trim=True)
    assert (texts.sizes == 0).tolist() == list(map(str.isspace, letters))
