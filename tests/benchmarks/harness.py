"""Making corpora once, and running commands on them."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.benchmarks import corpus
from tests.memory import watch

OURS = [sys.executable, "-m", "stream_curate"]


@dataclass
class Contender:
    name: str
    command: list
    output: Path
    feed: list | None = None  # A command whose output is piped in.
    status: int = 0
    seconds: list = field(default_factory=list)
    cpu: list = field(default_factory=list)
    peak: float = 0
    scratch: int = 0

    def run(self, watched=False):
        """Sampling memory slows a process, so a run is either timed or watched."""
        shutil.rmtree(self.output, ignore_errors=True)
        os.sync()
        before, start = _cpu_of_children(), time.perf_counter()
        feeder = self.feed and subprocess.Popen(self.feed, stdout=subprocess.PIPE)
        stdin = feeder.stdout if feeder else subprocess.DEVNULL
        process = subprocess.Popen(self.command, stdin=stdin, stdout=subprocess.DEVNULL)
        if feeder:
            feeder.stdout.close()
        if watched:
            self.peak = watch(process, also=self._weigh_scratch)
        if process.wait() != self.status:
            sys.exit(f"{self.name} ended with status {process.returncode}")
        if feeder:
            feeder.wait()
        if not watched:
            self.seconds.append(time.perf_counter() - start)
            self.cpu.append(_cpu_of_children() - before)

    def _weigh_scratch(self):
        with suppress(OSError), os.scandir(self.output / ".stream-curate" / "scratch") as files:
            self.scratch = max(self.scratch, sum(file.stat().st_size for file in files))

    @property
    def time(self):
        return statistics.median(self.seconds)


def _cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def ours(name, output, *arguments, **settings):
    return Contender(name, [*OURS, *map(str, arguments), "-o", str(output), "--quiet"], output, **settings)


def race(contenders, repeats, watch_first=True):
    """In turns, so that a slow spell of the machine falls on all. The watched round also warms the cache."""
    for watched in [True] * watch_first + [False] * repeats:
        for contender in contenders:
            contender.run(watched)


def made(path, make):
    """`make(path)`, unless an earlier benchmark has."""
    if not path.exists():
        draft = path.with_name(f"{path.name}.draft")
        make(draft)
        draft.rename(path)
    return path


def corpus_of(work, shape, rows, seed=7):
    """Its shards and its blocklist."""
    folder = made(work / f"{shape}-{rows}-{seed}", lambda path: corpus.write(path, rows, shape, seed))
    return sorted(folder.glob("shard?.jsonl")), folder / "blocklist.txt"


def size_of(paths):
    return sum(path.stat().st_size for path in paths)


def row(*cells, header=False):
    print("| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|" if header else ""), flush=True)
