"""Files that need memory however few rows are read at a time: it is planned for, or the run is refused at once."""

import random
import re
import sys

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError
from stream_curate.read.formats import parquet_plan
from tests.memory import watch
from tests.read.test_containers import parquet
from tests.support import Result, curated, record, run, start, write

needs_pss = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports PSS")


@pytest.fixture
def every_page_is_large(monkeypatch):
    monkeypatch.setattr(parquet_plan, "_SMALL_GROUP", 0)
    monkeypatch.setattr(parquet_plan, "_MOST_FOR_PAGES", 0)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
@pytest.mark.parametrize(("version", "dictionary"), [("1.0", True), ("2.0", True), ("2.0", False)])
def test_a_decompressed_copy_has_the_same_rows(codec, version, dictionary, every_page_is_large, tiny_buffers):
    rows = [
        record(n, [{"role": "user", "content": f"Is {n} prime?"}], None if 20 < n < 45 else str(n), "s" * n, unused=[n])
        for n in range(70)
    ]
    pages = {"data_page_size": 50, "write_batch_size": 8, "dictionary_pagesize_limit": 99, "write_page_checksum": True}
    data = parquet(
        rows, compression=codec, data_page_version=version, use_dictionary=dictionary, row_group_size=30, **pages
    )
    with pytest.warns(UserWarning, match="malformed"):
        assert curated(data).data == curated(rows, "expected").data


def test_a_damaged_page_is_noticed_while_it_is_copied(every_page_is_large):
    data = bytearray(parquet([record(1, solution="s" * 99)], compression="none", write_page_checksum=True))
    data[data.index(b"sss")] ^= 1
    with pytest.raises(CurateError, match="damaged parquet file"):
        curated(bytes(data))


def traces():
    """As pandas writes them: 1,024 solutions in each page."""
    text = random.Random(0).randbytes(2**20).hex()
    solutions = [text[n * 500 :][: 50_000 + 5 * n] for n in range(2100)]
    pq.write_table(pa.Table.from_pylist([record(n, solution=each) for n, each in enumerate(solutions)]), "in")
    return 2100


def footer():
    rows = [record(n, **{f"c{column}": "x" for column in range(16)}) for n in range(4000)]
    write("in", parquet(rows, row_group_size=1))
    return 4000


def feather():
    pa.feather.write_feather(pa.Table.from_pylist([record(n, solution="s" * 50_000) for n in range(2000)]), "in")
    return 2000


@needs_pss
@pytest.mark.parametrize("make", [traces, footer, feather])
def test_the_default_budget_holds_and_a_smaller_one_says_what_would_do(make):
    rows = make()
    message = run("in", "-o", "out", "--memory", "128MiB", status=2).stderr
    enough = int(re.search(r"of in, the run needs \d+ MiB. Give --memory (\d+)MiB", message)[1])
    assert enough <= 256
    with start("in", "-o", "out", "-q", "--memory", f"{enough}MiB") as process:
        assert watch(process) <= enough
    assert Result().manifest["counts"]["kept"] == rows


def test_a_pipe_cannot_be_planned_for():
    feather()
    with open("in", "rb") as file:
        data = file.read()
    memory = re.search(r"Save it as a plain file.*--memory (\w+)", run("-o", "out", stdin=data, status=1).stderr)[1]
    run("-o", "out", "--memory", memory, stdin=data)
    assert Result().manifest["counts"]["kept"] == 2000
