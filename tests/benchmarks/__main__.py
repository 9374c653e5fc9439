"""Benchmarks. Each prints a Markdown table. Run nothing else meanwhile."""

import argparse
import compileall
import importlib
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

MODULES = {
    "peers": "peers",
    "near": "peers",
    "options": "options",
    "real": "options",
    "containers": "containers",
    "limits": "limits",
    "scale": "limits",
    "stages": "stages",
}

parser = argparse.ArgumentParser(prog="bin/benchmark", description=__doc__)
parser.add_argument("benchmark", nargs="?", choices=MODULES, default="peers")
parser.add_argument("--only", nargs="+", metavar="NAME", help="these shapes, options, containers or hostile inputs")
parser.add_argument("--scale", type=float, default=1.0, help="of the inputs; 0.1 for a quick look")
parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
parser.add_argument("--seed", type=int, default=7)
parser.add_argument("--work", type=Path, help="keep the inputs here for next time; 25 GB, or 60 GB for `scale`")
arguments = parser.parse_args()
compileall.compile_dir(Path(__file__).parents[2] / "stream_curate", quiet=1)  # As pip has for the peers.

with nullcontext(arguments.work) if arguments.work else tempfile.TemporaryDirectory(dir="/var/tmp") as work:
    Path(work).mkdir(parents=True, exist_ok=True)
    module = importlib.import_module(f"tests.benchmarks.{MODULES[arguments.benchmark]}")
    sys.exit(getattr(module, arguments.benchmark)(Path(work).resolve(), arguments) or 0)
