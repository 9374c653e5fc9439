"""Writing inputs, running the real command, and reading what it wrote."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from stream_curate.runtime import budget
from tests.shared import ROOT

COMMAND = [sys.executable, "-m", "stream_curate"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
SAMPLE = ROOT / "docs" / "sample"
VERL_FIELDS = {
    "id_field": "extra_info.source_id",
    "problem_field": "prompt",
    "answer_field": "reward_model.ground_truth",
    "solution_field": "extra_info.solution",
}

_plan = budget.plan


def tiny_plan(run_bytes=3000):
    """Buffers so small that a hundred records spill, and merge on several levels."""
    return lambda *given: replace(
        _plan(*given), run_bytes=run_bytes, check_bytes=5000, key_bytes=1500, text_bytes=700, fan_in=3, pooled=False
    )


def record(id, problem=None, answer="1", solution="", **others):
    problem = f"What is problem {id}?" if problem is None else problem
    return {"id": id, "problem": problem, "answer": answer, "solution": solution, **others}


def records(count, start=0):
    return [record(id) for id in range(start, start + count)]


def jsonl(rows):
    """Bytes are taken as lines already."""
    return b"".join((row if isinstance(row, bytes) else json.dumps(row).encode()) + b"\n" for row in rows)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        content if isinstance(content, bytes) else content.encode() if isinstance(content, str) else jsonl(content)
    )
    return path


def run(*arguments, stdin=b"", status=0, env=None, command=COMMAND, **settings):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=ENVIRONMENT | (env or {}),
        timeout=120,
        **settings,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stderr
    return done


def start(*arguments, command=COMMAND, env=None, **settings):
    """A run that waits on its stdin."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    return subprocess.Popen([*command, *map(str, arguments)], env=ENVIRONMENT | (env or {}), **pipes | settings)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def lines_in(path):
    with open(path, "rb") as lines:
        return [json.loads(line) for line in lines]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@dataclass
class Result:
    folder: Path = Path("out")

    @property
    def rows(self):
        """Of the mirror, once it is seen to equal the parquet."""
        rows = [row for path in sorted(self.folder.glob("data/*.jsonl")) for row in lines_in(path)]
        tables = [pq.read_table(path) for path in sorted(self.folder.glob("data/*.parquet"))]
        assert rows == [row for table in tables for row in table.to_pylist()]
        return rows

    @property
    def ids(self):
        return [row["extra_info"]["source_id"] for row in self.rows]

    @property
    def answers(self):
        return [row["reward_model"]["ground_truth"] for row in self.rows]

    @property
    def prompts(self):
        return [row["prompt"][0]["content"] for row in self.rows]

    @property
    def rejects(self):
        return lines_in(self.folder / "rejects.jsonl")

    @property
    def reasons(self):
        """By line."""
        return {reject["line"]: reject["reason"] for reject in self.rejects}

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_bytes())

    @property
    def data(self):
        return files_in(self.folder / "data")


def build(content, *options, output="out"):
    """Pipe `content` through the command."""
    run("-o", output, "--overwrite", *options, stdin=content if isinstance(content, bytes) else jsonl(content))
    return Result(Path(output))


def curated(content, output="out", **options):
    """The same through the Python API, which is quicker where there are many cases."""
    from stream_curate import curate

    curate(write("input", content), output, overwrite=True, **options)
    return Result(Path(output))
