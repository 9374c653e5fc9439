"""The commands and their options. This module loads nothing heavy, so that `--help` is quick."""

import argparse
from typing import Any, NoReturn

from stream_curate.recipe import FITNESS, READING, RESOURCES, ROWS, SAFETY, Flag, Recipe, flags_of
from stream_curate.units import printable
from stream_curate.version import __version__

COMMANDS = ("build", "inspect", "verify", "explain", "audit")

_BUILD_EPILOG = """\
examples:
  stream-curate shards/ --blocklist ids.txt --eval aime24.json -o out
  zstdcat dump.jsonl.zst | stream-curate --problem-field question --number-records -o out

other commands, each with its own --help:
  stream-curate inspect INPUT...  print a recipe that reads these inputs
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
            argument_default=argparse.SUPPRESS,  # The defaults are those of `Recipe`.
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.format_usage()}stream-curate: error: {printable(message)}. See {self.prog} --help.\n")


def parser_for(command: str) -> argparse.ArgumentParser:
    return {"build": _build, "inspect": _inspect, "verify": _verify, "explain": _explain, "audit": _audit}[command]()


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
        help="a file, a folder or hf://datasets/OWNER/NAME; - is stdin",
    )
    add("-o", "--output", required=True, metavar="DIR", help="the folder for the result")
    add("--recipe", default=None, metavar="FILE", help="inputs and options as TOML; flags override it")
    add("-q", "--quiet", action="store_true", default=False, help="show warnings and errors only")
    add("--version", action="version", version=f"stream-curate {__version__}")
    groups = {title: parser.add_argument_group(title) for title in (SAFETY, READING, FITNESS, ROWS, RESOURCES)}
    for name, flag in flags_of(Recipe).items():
        groups[flag.group].add_argument(f"--{name.replace('_', '-')}", **_settings(flag, getattr(Recipe, name)))
    return parser


def _settings(flag: Flag, default: object) -> dict[str, Any]:
    """What argparse needs to know of one of the recipe's options."""
    help = flag.help + "; repeatable" * flag.repeats + (f" (default {default})" if default else "")
    settings: dict[str, Any] = {"help": help.replace("%", "%%"), "action": "store_true"}
    if flag.value:
        settings |= {"action": "append" if flag.repeats else "store", "metavar": flag.value, "type": flag.types[0]}
    return settings


def _inspect() -> argparse.ArgumentParser:
    description = "Work out where each input has its problems and labels, and print a recipe that reads them."
    example = "stream-curate inspect raw/* > recipe.toml && stream-curate --recipe recipe.toml --thorough -o out"
    parser = _Parser("inspect", "INPUT... [options]", description, f"example:\n  {example}")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder or hf://datasets/OWNER/NAME")
    parser.add_argument("--encoding", default=None, **_settings(flags_of(Recipe)["encoding"], None))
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
    parser.add_argument(
        "--thorough", action="store_true", default=False, help="also find near-duplicates and unfit rows"
    )
    parser.add_argument("--memory", default=Recipe.memory, metavar="SIZE", help=f"the peak (default {Recipe.memory})")
    return parser
