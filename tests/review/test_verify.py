"""Each check finds the damage that only it can find."""

import hashlib
import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import Result, curated, jsonl, lines_in, record, records, run, write

PARQUET, MIRROR = (f"data/deepscaler_curated-00001-of-00002.{kind}" for kind in ("parquet", "jsonl"))


@pytest.fixture(autouse=True)
def result(in_own_folder):
    curated([*records(9), record("x"), record(20, answer="")], shard_size=500)


def edit_manifest(change):
    manifest = Result().manifest
    change(manifest)
    write("out/manifest.json", json.dumps(manifest))


def rewrite(name, data):
    """As someone would who covers their tracks."""
    write(f"out/{name}", data)
    edit_manifest(lambda m: m["files"].update({name: {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}}))


def edit_rows(change, names=(PARQUET, MIRROR), schema=lambda schema: schema):
    rows = lines_in(f"out/{MIRROR}")
    change(rows)
    pq.write_table(pa.Table.from_pylist(rows, schema(pq.read_schema(f"out/{PARQUET}"))), "new")
    for name in names:
        rewrite(name, Path("new").read_bytes() if name == PARQUET else jsonl(rows))


def lead_outside():
    os.rename("out/report.html", "outside")
    os.symlink("../outside", "out/report.html")


DAMAGE = [
    ("manifest", lambda: write("out/manifest.json", "{")),
    ("manifest", lambda: edit_manifest(lambda manifest: manifest["counts"].update(kept="10"))),
    ("files", lambda: os.unlink(f"out/{MIRROR}")),
    ("files", lambda: os.unlink(f"out/{PARQUET}")),
    ("files", lambda: write("out/data/deepscaler_curated.parquet", "stale")),
    ("files", lambda: edit_manifest(lambda manifest: manifest["files"].pop("rejects.jsonl"))),
    ("files", lambda: rewrite("../outside", b"x")),
    ("files", lead_outside),
    ("files", lambda: (os.unlink("out/report.html"), os.mkfifo("out/report.html"))),
    ("files", lambda: edit_manifest(lambda manifest: manifest["files"].pop("README.md"))),
    ("counts", lambda: edit_manifest(lambda manifest: manifest["inputs"][0]["rejected"].update(duplicate=9))),
    ("schema", lambda: edit_rows(lambda rows: rows[1]["reward_model"].update(ground_truth=""))),
    ("checksums", lambda: write("out/report.html", "changed")),
    ("schema", lambda: rewrite(PARQUET, b"PAR1")),
    ("schema", lambda: edit_rows(len, schema=lambda s: s.set(0, pa.field("data_source", pa.large_string())))),
    ("schema", lambda: edit_rows(lambda rows: rows[1]["reward_model"].update(ground_truth=None))),
    ("schema", lambda: edit_rows(lambda rows: rows[1].update(ability="art"))),
    ("mirror", lambda: edit_rows(lambda rows: rows[1]["extra_info"].update(solution="other"), [MIRROR])),
    ("mirror", lambda: edit_rows(list.pop, [MIRROR])),
    ("mirror", lambda: edit_rows(lambda rows: rows.append(rows[0]), [MIRROR])),
    ("ids", lambda: edit_rows(lambda rows: rows[0]["extra_info"].update(source_id="0"))),
    ("ids", lambda: edit_rows(lambda rows: rows[1]["extra_info"].update(source_id="y"))),
    ("index", lambda: edit_rows(lambda rows: rows[1]["extra_info"].update(index=0))),
    ("duplicates", lambda: edit_rows(lambda rows: rows[1].update(prompt=Result().rows[0]["prompt"]))),
    ("counts", lambda: edit_rows(list.pop)),
    ("counts", lambda: rewrite("rejects.jsonl", b"")),
    ("counts", lambda: edit_manifest(lambda manifest: manifest["counts"].update(read=12))),
]


@pytest.mark.parametrize(("check", "damage"), DAMAGE, ids=[check for check, _ in DAMAGE])
def test_damage(check, damage):
    damage()
    found = json.loads(run("verify", "out", "--json", status=3).stdout)
    assert (found["ok"], {finding["check"] for finding in found["findings"]}) == (False, {check})


def test_a_sound_result_passes_however_its_mirror_is_spaced():
    assert "out: ok" in run("verify", "out").stdout
    edit_rows(len)
    assert json.loads(run("verify", "out", "--json").stdout) == {"ok": True, "findings": []}


@pytest.mark.parametrize("command", [("verify", "out"), ("explain", "out", "1"), ("-o", "out", "--overwrite")])
def test_a_newer_format_is_refused_by_name(command):
    write("out/manifest.json", '{"format_version": 3}')
    assert "format_version 3" in run(*command, status=1).stderr
