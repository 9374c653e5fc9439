"""The same records in each container."""

import bz2
import gzip
import json
import lzma
import sys
from contextlib import suppress
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv, feather

from tests.benchmarks.harness import corpus_of, made, ours, race, row, size_of

MAPPED = ["--id-field", "meta.uid", "--problem-field", "prompt,question", "--answer-field", "reward.truth"]


def containers(work, arguments):
    shards, blocklist = corpus_of(work, "typical", int(2_000_000 * arguments.scale), arguments.seed)
    folder = blocklist.parent
    plain = made(folder / "sound.jsonl", lambda path: _lines(_records(shards), path))
    makers = {
        "mapped fields": lambda path: _lines(map(_remapped, _records([plain])), path),
        "zstd": partial(_compress, partial(pa.CompressedOutputStream, compression="zstd"), plain),
        "gzip": partial(_compress, partial(gzip.open, mode="wb", compresslevel=4), plain),
        "gzip, 16 files": partial(_in_files, partial(gzip.open, mode="wb", compresslevel=4), plain),
        # With pyarrow's defaults, under which a row group has a million rows.
        "parquet": lambda path: pq.write_table(_table(plain), path),
        "Arrow": lambda path: feather.write_feather(_table(plain), path),
        "CSV": lambda path: csv.write_csv(_table(plain), path),
        "JSON array": partial(_array, plain),
        "xz": partial(_compress, partial(lzma.open, mode="wb", preset=0), plain),
        "bzip2": partial(_compress, partial(bz2.open, mode="wb"), plain),
        "bzip2, 16 files": partial(_in_files, partial(bz2.open, mode="wb"), plain),
    }
    paths = {"JSONL": plain} | {
        name: made(folder / f"as.{name.lower()}", makers[name]) for name in arguments.only or makers
    }
    contenders = [
        ours(name, work / "ours", path, "--blocklist", blocklist, *MAPPED * (name == "mapped fields"))
        for name, path in paths.items()
    ]
    digests = set()
    for contender in contenders:
        contender.run(watched=True)
        files = json.loads((contender.output / "manifest.json").read_bytes())["files"]
        digests.add(tuple(file["sha256"] for name, file in files.items() if name.startswith("data/")))
    if len(digests) > 1:
        sys.exit("the containers give different data files")
    race(contenders, arguments.repeats, watch_first=False)
    row("Container", "GB", "Seconds", "Against JSONL", "Peak MiB", header=True)
    for each in contenders:
        path = paths[each.name]
        size, ratio = size_of(path.iterdir() if path.is_dir() else [path]) / 1e9, each.time / contenders[0].time
        row(each.name, f"{size:.2f}", f"{each.time:.2f}", f"{ratio:.2f}", f"{each.peak:.0f}")


def _records(paths):
    """Without the broken lines, which only JSONL can hold."""
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):
                    yield json.loads(line)


def _remapped(record):
    id, problem, answer, solution = record.values()
    return {"meta": {"uid": id}, "question": problem, "reward": {"truth": answer}, "solution": solution}


def _lines(records, path):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _compress(opener, plain, path):
    with plain.open("rb") as source, opener(str(path)) as target:
        while data := source.read(2**20):
            target.write(data)


def _in_files(opener, plain, folder):
    folder.mkdir()
    with plain.open("rb") as source:
        for number in range(16):
            with opener(folder / f"{number:02}") as target:
                target.write(source.read(size_of([plain]) // 16 + 1) + source.readline())


def _array(plain, path):
    with plain.open("rb") as lines, path.open("wb") as file:
        file.writelines((b"," if number else b"[") + line.rstrip() for number, line in enumerate(lines))
        file.write(b"]")


def _table(plain):
    records, tables = _records([plain]), []
    while batch := list(islice(records, 100_000)):
        tables.append(pa.Table.from_pylist(batch))
    return pa.concat_tables(tables)
