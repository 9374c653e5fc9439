import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.shared import ROOT, SHARED
from tests.trainers.support import write_records


@pytest.fixture(scope="session", autouse=True)
def trainers_python():
    if not os.environ.get("STREAM_CURATE_TRAINERS"):
        pytest.skip("bin/test-trainers runs these")
    return Path(os.environ["STREAM_CURATE_TRAINERS"], "bin/python")


@pytest.fixture(scope="module")
def trainer(request, trainers_python, tmp_path_factory):
    """Call a function of this module's other half, such as inside/verl_calls.py, in the trainers' environment."""
    work = tmp_path_factory.mktemp("trainer")
    module = request.path.stem.removeprefix("test_") + "_calls"
    command = [trainers_python, Path(__file__).parent / "inside/serve.py", module]
    settings = os.environ | {"HF_DATASETS_CACHE": str(work / "datasets"), "PYTHONPATH": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (work / "log").open("w") as log, subprocess.Popen(command, env=settings, stderr=log, **pipes) as server:

        def call(function, **arguments):
            print(json.dumps([function, arguments], default=str), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline() or "{}")
            assert "result" in reply, (work / "log").read_text()[-4000:]
            return reply["result"]

        yield call


@pytest.fixture(scope="session")
def deepscaler(tmp_path_factory):
    files = sorted((SHARED / "data/train").glob("deepscaler_level*.json"))
    pairs = [(row["prompt"], row["answer"]) for file in files for row in json.loads(file.read_bytes())]
    return write_records(tmp_path_factory.mktemp("input") / "deepscaler.jsonl", pairs)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Run the command, and return the folder that it wrote."""

    @cache
    def build(source, *options):
        output = tmp_path_factory.mktemp("output")
        command = [sys.executable, "-m", "stream_curate", "build", source, "-o", output, "--quiet", *options]
        subprocess.run(command, cwd=ROOT, check=True)
        return output

    return build


@pytest.fixture(scope="session")
def small_job(tmp_path_factory):
    """An input, and the options that ask for every kind of file."""
    folder = tmp_path_factory.mktemp("small")
    source = write_records(folder / "input.jsonl", [(f"What is {n} times 7?", str(n * 7)) for n in range(20)])
    benchmark = [
        {"problem": "Find the square of five.", "answer": "025"},
        {"problem": "Find the cube of three.", "answer": 27.0},
        {"problem": "Name a root of $x^2=x$.", "answer": ["$1$", "0"]},
        {"problem": "Tom has six dozen eggs. How many is that?", "answer": "6 * 12 = 72\n#### 72"},
    ]
    (folder / "aime-x.json").write_text(json.dumps(benchmark))
    options = ["--validation=4", "--benchmarks", f"--eval={folder}/aime-x.json", "--system-prompt=Be brief."]
    return source, *options, "--keep-source"
