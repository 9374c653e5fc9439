"""The commands and their options. This module loads nothing heavy, so that `--help` is quick."""

import argparse
from typing import NoReturn

from stream_curate.options import Options
from stream_curate.presets import PRESETS
from stream_curate.units import printable
from stream_curate.version import __version__

COMMANDS = ("build", "verify", "explain", "audit")

_BUILD_EPILOG = """\
examples:
  stream-curate shards/ --blocklist ids.txt --eval aime24.json -o out
  zstdcat dump.jsonl.zst | stream-curate --problem-field question --number-records -o out

other commands, each with its own --help:
  stream-curate verify DIR        check a result
  stream-curate explain DIR ID    say what became of a record
  stream-curate audit FILE...     check anyone's verl files"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog=f"stream-curate {command}".strip(),
            usage=f"%(prog)s {usage}",
            description=description,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,  # The defaults are those of `Options`.
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.format_usage()}stream-curate: error: {printable(message)}. See {self.prog} --help.\n")


def parser_for(command: str) -> argparse.ArgumentParser:
    return {"build": _build, "verify": _verify, "explain": _explain, "audit": _audit}[command]()


def _build() -> argparse.ArgumentParser:
    parser = _Parser(
        "",
        "[build] [INPUT...] -o DIR [options]",
        "Turn raw shards of math problems into a clean, de-duplicated, evaluation-safe\ntraining split for verl.",
        _BUILD_EPILOG,
    )
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        default=[],
        metavar="INPUT",
        help="JSONL, JSON or parquet, compressed or not, or a folder; none, or -, is stdin",
    )
    add("-o", "--output", required=True, metavar="DIR", help="the folder for the result")
    add("--overwrite", action="store_true", help="replace an earlier result in DIR")
    add("-q", "--quiet", action="store_true", default=False, help="show warnings and errors only")
    add("--version", action="version", version=f"stream-curate {__version__}")

    add = parser.add_argument_group("evaluation safety").add_argument
    add(
        "--blocklist",
        action="append",
        metavar="FILE",
        help="reject these ids, and copies of their problems; repeatable",
    )
    add("--eval", action="append", metavar="FILE", help="reject problems that are in this benchmark; repeatable")
    add("--keep-blocklisted-copies", action="store_true", help="keep a blocked problem's copies under other ids")

    add = parser.add_argument_group("reading").add_argument
    for field in ("id", "problem", "answer", "solution"):
        add(f"--{field}-field", metavar="F", help=f"where the {field} is: a name, a.path, or several,in,turn")
    add("--number-records", action="store_true", help="give ids from 0, in input order")
    add("--optional-solution", action="store_true", help="read a missing or null solution as empty")
    add("--coerce-answers", action="store_true", help="read 142.0 as 142, and a one-item list as its item")
    add("--encoding", metavar="NAME", help="of inputs that are not UTF-8 and have no byte-order mark")
    add("--max-record-size", metavar="SIZE", help=f"larger records are malformed (default {Options.max_record_size})")

    add = parser.add_argument_group("the rows").add_argument
    add("--name", metavar="STEM", help=f"of the data files (default {Options.name})")
    add("--preset", choices=PRESETS, help=f"the prompt and its data_source (default {Options.preset})")
    add("--data-source", metavar="TEXT", help="instead of the preset's")
    add("--prompt-template", metavar="TEXT", help="instead of the preset's; {problem} stands for the problem")
    add("--shard-size", metavar="SIZE", help=f"row text in each data file (default {Options.shard_size})")
    add("--repair-answers", action="store_true", help="mend labels that could never be rewarded, where that is safe")
    add("--tokenizer", metavar="NAME", help="a model on the Hugging Face hub, or its folder")
    add("--max-prompt-tokens", type=int, metavar="N", help="reject longer prompts, counted as verl counts them")

    add = parser.add_argument_group("resources").add_argument
    add("--memory", metavar="SIZE", help=f"the peak over all processes (default {Options.memory}, at least 128MiB)")
    add("--workers", type=int, metavar="N", help="default: as many as the cores and the memory allow")
    add("--scratch", metavar="DIR", help="for temporary files (default: inside the output folder)")
    add("--cluster", metavar="ADDRESS", help="run on this Dask cluster; --memory then bounds each task")
    return parser


def _review(command: str, usage: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = _Parser(command, f"{usage} [options]", description, f"example:\n  stream-curate {command} {example}")
    parser.add_argument("--json", action="store_true", default=False, help="print one JSON object instead of text")
    if command != "explain":
        parser.add_argument(
            "--scratch", default=None, metavar="DIR", help="for temporary files (default: $TMPDIR or /var/tmp)"
        )
    return parser


def _verify() -> argparse.ArgumentParser:
    parser = _review("verify", "DIR", "Check that a result is whole and consistent. Exit 3 if it is not.", "out")
    parser.add_argument("folder", metavar="DIR", help="the output of a build")
    return parser


def _explain() -> argparse.ArgumentParser:
    parser = _review("explain", "DIR ID", "Say what became of each record with an id.", "out 1042")
    parser.add_argument("folder", metavar="DIR", help="the output of a build")
    parser.add_argument("id", metavar="ID", help="as in the input")
    return parser


def _audit() -> argparse.ArgumentParser:
    description = "Check whether verl will load these files together and score them. Exit 3 if not."
    parser = _review("audit", "FILE...", description, "train.parquet more.jsonl --eval aime24.json")
    parser.add_argument("files", nargs="+", metavar="FILE", help="verl rows as parquet or JSONL, whoever made them")
    parser.add_argument(
        "--eval",
        action="append",
        default=[],
        metavar="FILE",
        help="also look for this benchmark's problems; repeatable",
    )
    parser.add_argument("--memory", default=Options.memory, metavar="SIZE", help=f"the peak (default {Options.memory})")
    return parser
