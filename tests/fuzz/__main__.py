"""Coverage-guided fuzzing with atheris: `bin/fuzz TARGET [SECONDS]`, capped at 1.5 GiB.

A failing input is saved in the current folder: add it to `SEEDS`, which the tests replay.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

ROUND = 10  # Seconds. atheris leaks every array that a comparison returns, so each round gets a new process.

with atheris.instrument_imports(include=["stream_curate"]):
    from tests.fuzz.targets import SEEDS

targets = {target.__name__: target for target in SEEDS}
_, name, argument = [*sys.argv, "", ""][:3]
if name not in targets:
    sys.exit(f"usage: bin/fuzz {{{','.join(targets)}}} [SECONDS]")
if argument.startswith("/"):
    limits = [f"-max_total_time={ROUND}", "-rss_limit_mb=1536", "-timeout=10", "-max_len=3000", "-len_control=0"]
    atheris.Setup([name, argument, *limits], targets[name])
    atheris.Fuzz()
with TemporaryDirectory() as corpus:
    for number, seed in enumerate(SEEDS[targets[name]]):
        Path(corpus, str(number)).write_bytes(seed)
    for _ in range(0, int(argument or 60), ROUND):
        if status := subprocess.run([sys.executable, "-m", "tests.fuzz", name, corpus]).returncode:
            sys.exit(status)
