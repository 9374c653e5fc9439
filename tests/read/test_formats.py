"""The table of formats, and what its readers rely on."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.shared import ROOT
from tests.support import ENVIRONMENT, Result, run, write

TOY = """
import json

from stream_curate.read.formats.jsonl import LineFormat
from stream_curate.read.framing import lines_of, whole_lines


class Toy(LineFormat):
    name = "toy"

    @classmethod
    def recognise(cls, content):
        return cls() if content.head.startswith(b"toy|") else None

    def as_lines(self, content):
        for block in whole_lines(content.chunks, content.sizes.record_bytes):
            for line in lines_of(block):
                cells = line.decode().strip().split("|")[1:]
                yield json.dumps(dict(zip(("id", "problem", "answer", "solution"), cells))).encode() + b"\\n"
"""


def test_a_new_format_is_one_file_and_one_line():
    formats = Path(shutil.copytree(ROOT / "stream_curate", "copy/stream_curate"), "read/formats")
    write(formats / "toy.py", TOY)
    line = '    import_module("stream_curate.read.formats.toy").Toy,\n'
    table = (formats / "table.py").read_text().replace("    parquet.Parquet,\n", f"    parquet.Parquet,\n{line}")
    write(formats / "table.py", f"from importlib import import_module\n{table}")
    leak = "A train covers 210 km in 3 hours. What is its speed?"
    write("in", f"toy|1|What is 1 + 1?|2|\ntoy|2|What is 2 + 3?|5|\ntoy|3|{leak}|70|\ntoy|4|What is 9 - 1?\n")
    lists = ["--blocklist", write("ids", "toy|2\n"), "--eval", write("bench", f"toy|9|{leak}|70\n")]
    run("in", "-o", "out", *lists, env={"PYTHONPATH": str(Path("copy").resolve())})
    assert (Result().ids, Result().reasons) == (["1"], {2: "blocklisted", 3: "contaminated", 4: "malformed"})


def test_the_private_parquet_module_is_in_one_place_and_still_needed():
    users = [path.name for path in (ROOT / "stream_curate").rglob("*.py") if "pyarrow._parquet" in path.read_text()]
    assert users == ["parquet.py"]
    script = """
import sys
from stream_curate.model import parquet as ours
assert "pyarrow.fs" not in sys.modules
import pyarrow.parquet as public
assert "pyarrow.fs" in sys.modules and public.ParquetReader is ours.ParquetReader
"""
    subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, check=True)
