"""The same records give the same bytes in every container, and a damaged one is never a shorter success."""

import bz2
import csv
import gzip
import importlib
import io
import json
import lzma
import os
import random
import resource
import subprocess
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate import CurateError, CurateWarning, curate
from stream_curate.read import stored
from stream_curate.runtime import budget
from stream_curate.runtime.disk import ScratchFile
from tests.corpora import random_records
from tests.reference import INSTRUCTION
from tests.support import COMMAND, ENVIRONMENT, Result, build, curated, jsonl, record, records, run, start, write

zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

COMPRESSORS = {
    "gzip": gzip.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}


def parquet(rows, **settings):
    pq.write_table(pa.Table.from_pylist(rows), buffer := io.BytesIO(), **settings)
    return buffer.getvalue()


def arrow(rows, stream=False, **settings):
    table, buffer = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), io.BytesIO()
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(buffer, table.schema, options=pa.ipc.IpcWriteOptions(**settings)) as writer:
        writer.write_table(table, max_chunksize=7)
    return buffer.getvalue()


def table(rows, **dialect):
    writer = csv.DictWriter(buffer := io.StringIO(), rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue().encode()


def text(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\r\n" for row in rows)


def in_members(compress):
    return lambda rows: b"".join(map(compress, [jsonl(rows)[:101], b"", jsonl(rows)[101:]]))


CONTAINERS = {
    "no final newline": lambda rows: jsonl(rows).strip(),
    "marks and blank lines": lambda rows: b"".join(b"\xef\xbb\xbf" + jsonl([row]) + b" \r\n" for row in rows),
    "utf-16": lambda rows: text(rows).encode("utf-16"),
    "utf-16-be": lambda rows: ("\ufeff" + text(rows)).encode("utf-16-be"),
    "array": lambda rows: json.dumps(rows).encode(),
    "pretty array": lambda rows: (
        json.dumps(rows, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "array of lines": lambda rows: b"[\n" + jsonl(rows).strip().replace(b"\n", b",\n") + b"\n]\n",
    "commas on lines of their own": lambda rows: b"[" + jsonl(rows).strip().replace(b"\n", b"\n,\n") + b"\n]",
    "arrays in a row": lambda rows: f"{json.dumps(rows[:5])}\n[ ]{json.dumps(rows[5:], indent=1)}".encode(),
    "utf-16 array in gzip": lambda rows: gzip.compress(json.dumps(rows).encode("utf-16")),
    "parquet": lambda rows: parquet(rows, row_group_size=7),
    "parquet in gzip": lambda rows: gzip.compress(parquet(rows)),
    "arrow": arrow,
    "arrow with lz4": lambda rows: arrow(rows, compression="lz4"),
    "arrow stream": lambda rows: arrow(rows, stream=True),
    "csv": table,
    "tsv in utf-16": lambda rows: table(rows, delimiter="\t").decode().encode("utf-16"),
    "csv from Excel": lambda rows: b"\xef\xbb\xbf" + table(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "csv in gzip": lambda rows: gzip.compress(table(rows)),
    "padded xz": in_members(lambda data: lzma.compress(data) + bytes(4)),
    "zstd after a skippable frame": lambda rows: b"\x50\x2a\x4d\x18\x01\0\0\0!" + COMPRESSORS["zstd"](jsonl(rows)),
    **{name: in_members(compress) for name, compress in COMPRESSORS.items()},
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_same_records_same_bytes(container, monkeypatch, tiny_buffers):
    for seed, chunk in enumerate([1, 7, 4096]):
        rows = [row | {"id": str(row["id"])} for row in random_records(random.Random(seed), 30)]
        expected = curated(rows, "plain")
        with monkeypatch.context() as patch:
            patch.setattr(budget, "CHUNK", chunk)
            result = curated(CONTAINERS[container](rows))
        assert (result.data, result.manifest["counts"]) == (expected.data, expected.manifest["counts"])
    assert build(CONTAINERS[container](rows)).data == expected.data


@pytest.mark.parametrize(("workers", "spools"), [(1, 1), (2, 5)])
def test_workers_unpack_small_files_themselves(workers, spools, monkeypatch):
    """But for compressed parquet, and where several could not each have a window for zstd or xz."""
    for number, pack in enumerate([*CONTAINERS.values(), *[jsonl] * 60]):
        rows = [record(f"{number}-{n}", answer="" if n == 8 else "1") for n in range(9)]
        write(f"plain/{number:02}", rows)
        write(f"packed/{number:02}", pack(rows))
    curate("plain", "expected")
    spooled = []
    monkeypatch.setattr(stored, "ScratchFile", lambda path: spooled.append(path) or ScratchFile(path))
    curate("packed", "out", workers=workers)
    assert (Result().data, len(spooled)) == (Result(Path("expected")).data, spools)
    assert [(reject["source"], reject["line"]) for reject in Result().rejects if reject["id"] == "4-8"] == [
        ("packed/04", 9)
    ]


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (gzip.compress(jsonl(records(20_000)))[:-20], "is truncated"),
        (gzip.compress(json.dumps(records(20_000)).encode()[:-1] + b",{1}]"), "element 20,001 "),
    ],
    ids=["gzip", "array"],
)
def test_a_file_that_a_worker_finds_damaged(damaged, message):
    write("in/damaged", damaged)
    write("in/large", records(30_000))
    assert message in run("in", "-o", "out", "--workers", 2, status=1).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("container", ["pretty array", "parquet", "gzip", "arrow", "arrow stream"])
def test_rejects_name_the_element_or_row(container, tiny_buffers):
    rows = [record(n, answer="" if n in (0, 77) else None if n == 99 else "1") for n in range(100)]
    assert curated(CONTAINERS[container](rows)).reasons == {1: "invalid_answer", 78: "invalid_answer", 100: "malformed"}


@pytest.mark.parametrize("container", ["array", "pretty array", "parquet", "arrow", "arrow stream", *COMPRESSORS])
def test_truncation_anywhere_fails(container):
    data = (
        COMPRESSORS.get(container, bytes)(jsonl(records(40)))
        if container in COMPRESSORS
        else CONTAINERS[container](records(40))
    )
    for size in [*range(12, len(data), len(data) // 12), len(data) - 1]:
        with pytest.raises(CurateError, match=r"^input is .*truncated.*(byte \d|footer)"):
            curated(data[:size])
        assert not Path("out").exists()


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("place", [0, 5])
def test_a_damaged_second_member_fails(compression, place):
    first, second = (COMPRESSORS[compression](jsonl(records(50, start))) for start in (0, 50))
    place = 12 if compression == "gzip" and place else place  # Byte 5 is the time of day.
    with pytest.raises(CurateError, match=r"input is (damaged|truncated).*byte \d"):
        curated(first + second[:place] + b"\xff\xff\xff" + second[place + 3 :])


@pytest.mark.parametrize(
    "damage",
    ["[{0},,{0}]", "[{0},]", "[{0} {0}]", "[{0},{0}}}", "[{0}] x", "[{0}]]", '[{0},{{"a":\\}}]', '[{0},"a\nb"]'],
)
def test_a_damaged_array_fails(damage):
    with pytest.raises(CurateError, match=r"input is .*(element|byte) \d"):
        curated(damage.format(json.dumps(record(1))))


def test_two_stray_quotes_do_not_make_one_large_element_of_many():
    data = json.dumps(records(300)).replace("problem 5?", 'a 5" disk').replace("problem 290?", 'a 3" disk')
    with pytest.raises(CurateError, match="damaged JSON array: element 6 "):
        curated(data, max_record_size=5000)


def test_parquet_files_joined_together():
    with pytest.raises(CurateError, match="separate"):
        curated(b"".join(parquet(records(30, start), compression="none") for start in (100, 200)))


@pytest.mark.parametrize("stream", [False, True])
def test_arrow_files_joined_together(stream):
    with pytest.raises(CurateError, match="separate"):
        curated(b"".join(arrow(records(30, start), stream) for start in (100, 200)))


def test_a_damaged_row_group_fails():
    data = bytearray(parquet(records(300), row_group_size=100, write_page_checksum=True))
    data[pq.read_metadata(io.BytesIO(data)).row_group(2).column(1).data_page_offset - 9] ^= 1
    with pytest.raises(CurateError, match="damaged parquet file: row group"):
        curated(bytes(data))


def test_elements_are_judged_as_lines_are():
    odd = [
        record(1, x=float("nan")),
        record(2, "\ud800"),
        5,
        record(4, solution="s" * 30_000),
        record(5, x="DEEP"),
        record(6, x="LONG"),
    ]
    data = json.dumps(odd).replace('"DEEP"', "[" * 5000 + "]" * 5000).replace('"LONG"', "1" * 5000)
    result = curated(data, max_record_size=20_000)
    assert (result.ids, result.reasons) == (["1"], dict.fromkeys(range(2, 7), "malformed"))


@pytest.mark.parametrize(
    "junk", [b"[1, 2]", b"[INFO] exporting", b"<!-- x -->", b"id,problem", b'{"id": 5, "tags": [', b"{"]
)
def test_jsonl_whose_first_line_is_junk(junk):
    assert curated([junk, *records(3)]).reasons == {1: "malformed"}


def archive(kind):
    buffer, member = io.BytesIO(), write("member", records(3))
    with zipfile.ZipFile(buffer, "w") if kind == "zip" else tarfile.open(fileobj=buffer, mode="w:gz") as packed:
        (packed.write if kind == "zip" else packed.add)(member)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel.*Save it as CSV"),
        ("What is 1 + 1?\t2\nWhat is 2 + 2?\t4\n", "table with no header"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer.*git lfs pull"),
        ("\n<!DOCTYPE html>\n<html>404</html>", "HTML.*Download"),
        (lambda: archive("zip"), "zip archive.*Unpack"),
        (lambda: archive("tar"), "tar archive.*Unpack"),
        ("\n".join(json.dumps(row, indent=2) for row in records(3)), "pretty-printed.*jq -c"),
        (jsonl(records(3)).replace(b"\n", b"\r"), "old Mac line ends.*tr"),
        (json.dumps({"version": 1, "data": records(3)}), r"wrapped.*jq -c '.data\[\]'"),
        (json.dumps({"data": records(100_000)}), "wrapped"),
        (json.dumps({"data": records(3)}, indent=2), "wrapped"),
        (b'{"data": [\n' + jsonl(records(3)).strip().replace(b"\n", b",\n") + b"\n]}", "wrapped"),
        (f"```json\n{json.dumps(records(3), indent=1)}\n```", "behind a comment or a Markdown code fence"),
        (text(records(3)).encode("utf-16-le"), "--encoding utf-16-le"),
    ],
    ids=range(14),
)
def test_other_files_are_named_even_beside_a_good_one(content, message):
    with pytest.raises(CurateError, match=f"^odd .*{message}"):
        curate([write("good", records(3)), write("odd", content() if callable(content) else content)], "out")


@pytest.mark.parametrize(
    ("encoding", "problem"), [("cp1252", "30° café"), ("gbk", "长方形"), ("shift_jis", "表ソ"), ("utf-16-le", "😀")]
)
def test_encoding(encoding, problem):
    assert curated(text([record(1, problem)]).encode(encoding), encoding=encoding).prompts == [problem + INSTRUCTION]


def test_bytes_outside_the_encoding_spoil_one_record():
    assert curated(jsonl(records(2)).replace(b"1?", b"\x81?"), encoding="cp1252").reasons == {2: "malformed"}


def test_a_decompressor_cannot_outgrow_the_budget():
    data = lzma.compress(jsonl(records(3)), filters=[{"id": lzma.FILTER_LZMA2, "dict_size": 2**26, "mf": lzma.MF_HC3}])
    assert len(curated(data).rows) == 3
    with pytest.raises(CurateError, match=r"window of 64 MiB.*Give --memory 256MiB"):
        curated(data, memory="128MiB")


def test_a_long_zstd_window_says_what_to_give():
    window = {zstd.CompressionParameter.window_log: 27}
    compressor = zstd.ZstdCompressor(options=window)
    data = compressor.compress(jsonl(records(3))) + compressor.flush()
    with pytest.raises(
        CurateError, match=r"window of 128 MiB.*Give --memory 512MiB, or pipe it through `zstd -dc --long"
    ):
        curated(data)
    assert len(curated(data, memory="512MiB").rows) == 3


def test_folders_are_read_in_order_without_hidden_files_readmes_or_the_blocklist():
    for name in ("b", "a/z", "a/y", ".hidden", ".git/x", "README.md", "a/readme"):
        write(f"in/{name}", [record(1, name)])
    with pytest.warns(CurateWarning, match="matches no record"):
        curate("in", "out", blocklist=write("in/ids.txt", "5\n"))
    assert [prompt.split()[0] for prompt in Result().prompts] == ["a/y", "a/z", "b"]


def test_named_pipes_and_process_substitution():
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", parquet(records(2))), daemon=True).start()
    write("more", records(2, 2))
    script = '"$@" pipe <(gzip -c more) --blocklist <(echo 3) -o out'
    subprocess.run(["bash", "-c", script, "-", *COMMAND], check=True, env=ENVIRONMENT, timeout=60)
    assert Result().ids == ["0", "1", "2"]


def test_a_non_blocking_pipe_that_starts_with_one_byte():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    data = gzip.compress(jsonl(records(3)))
    os.write(writer, data[:1])
    with start("-o", "out", stdin=reader) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.5)
        os.write(writer, data[1:])
        os.close(writer)
        assert process.wait(60) == 0
    assert len(Result().rows) == 3


def test_thousands_of_shards_with_few_descriptors():
    for number in range(2000):
        write(f"in/{number:04}", [record(number * 7 % 2000)])
    run("in", "-o", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert Result().ids == list(map(str, range(2000)))


def test_the_same_file_twice_and_an_input_inside_the_output():
    os.link(write("in/a", records(1)), "link")
    assert "are the same file" in run("in", "link", "-o", "out", status=1).stderr
    assert "are the same file" in run("-", "-", "-o", "out", status=1).stderr
    assert "inside the output folder" in run("in/a", "-o", "in", "--overwrite", status=1).stderr


def test_an_ascii_locale_and_odd_paths_change_nothing():
    path = write("数据 é/a b.parquet", parquet([record(1, "长方形"), record(2, "长方形")]))
    options = ["--name", "数据", "--prompt-template", "é {problem} \\boxed{}", "--overwrite"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run(path.parent, "-o", "plain", *options)
    for _ in range(2):
        run(path.parent, "-o", "出 力", *options, "--workers", "2", env=ascii_only)
    run("verify", "出 力", env=ascii_only)
    run("explain", "出 力", "2", env=ascii_only)
    assert Result(Path("出 力")).manifest == Result(Path("plain")).manifest


def test_a_space_after_each_delimiter_is_no_part_of_a_cell():
    padded = curated(b"id, problem, answer, solution\n1, What is 2 + 2?, 4, Add.\n2, What is 3 + 3?, 6,  Indented.\n")
    assert [row["extra_info"]["solution"] for row in padded.rows] == ["Add.", " Indented."]
    plain = curated(b"id,problem,answer,solution\n1,What is 2 + 2?,4, Add.\n")
    assert plain.rows[0]["extra_info"]["solution"] == " Add."
