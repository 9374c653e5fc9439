"""What each interface, option and command costs, against a plain build."""

import sys

from tests.benchmarks.corpus import DATA
from tests.benchmarks.harness import OURS, Contender, corpus_of, ours, race, row

EVALS = [word for path in sorted(DATA.glob("eval/*")) for word in ("--eval", path)]
KEPT = ["--keep-field", "a=id", "--keep-field", "b=answer", "--keep-field", "c=id", "--where", "id>=1000"]
API = "import sys, stream_curate; stream_curate.curate(sys.argv[2:], sys.argv[1], **{})"


def options(work, arguments):
    """On a million `retold` records."""
    shards, blocklist = corpus_of(work, "retold", int(1_000_000 * arguments.scale), arguments.seed)
    variants = {
        "--blocklist": ["--blocklist", blocklist],
        "--blocklist --keep-blocklisted-copies": ["--blocklist", blocklist, "--keep-blocklisted-copies"],
        "--memory 128MiB": ["--memory", "128MiB"],
        "three --keep-field, one --where": KEPT,
        "--trainer trl --system-prompt": ["--trainer", "trl", "--system-prompt", "Think first."],
        "--repair-answers": ["--repair-answers"],
        "--drop-unfit": ["--drop-unfit"],
        "--near-duplicates": ["--near-duplicates"],
        "--validation": ["--validation", 1000],
        "--thorough": ["--thorough"],
        "--thorough --memory 128MiB": ["--thorough", "--memory", "128MiB"],
    }
    if EVALS:
        variants |= {"--eval": EVALS, "--thorough --eval": ["--thorough", *EVALS]}
    out = work / "ours"
    builds = [ours(name, out, *shards, *words) for name, words in variants.items()]
    for name, words, keywords in (("", [], {}), (", --thorough", ["--thorough"], {"thorough": True})):
        builds.append(ours(f"stdin{name}", out, *words, feed=["cat", *shards]))
        builds.append(Contender(f"Python{name}", [sys.executable, "-c", API.format(keywords), out, *shards], out))
    commands = [("verify", out), ("explain", out, "7"), ("inspect", *shards)]
    reviews = [Contender(words[0], [*OURS, *map(str, words)], work / "nothing") for words in commands]
    _compare(ours("plain", out, *shards), builds, reviews, arguments)


def real(work, arguments):
    """On DeepScaleR, where starting up is much of the time."""
    if not EVALS:
        return "this benchmark needs the public data sets beside the project"
    read = [*sorted(DATA.glob("train/*level*")), "--problem-field", "prompt", "--number-records", "--optional-solution"]
    variants = {"--eval": EVALS, "--thorough": ["--thorough"], "--thorough --eval": ["--thorough", *EVALS]}
    variants["the same, --validation --benchmarks"] = ["--thorough", *EVALS, "--validation", 500, "--benchmarks"]
    builds = [ours(name, work / "ours", *read, *words) for name, words in variants.items()]
    return _compare(ours("plain", work / "ours", *read), builds, [], arguments)


def _compare(plain, builds, reviews, arguments):
    """The reviews run last, on the plain build's result."""
    builds, reviews = (
        [each for each in some if any(word in each.name for word in arguments.only or [""])]
        for some in (builds, reviews)
    )
    race([*builds, plain, *reviews], arguments.repeats)
    row("Run", "Seconds", "Against plain", "Peak MiB", header=True)
    for each in (plain, *builds, *reviews):
        row(each.name, f"{each.time:.2f}", f"{each.time / plain.time:.2f}", f"{each.peak:.0f}")
