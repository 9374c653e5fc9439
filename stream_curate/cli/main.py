"""The entry point: one place that turns errors and signals into messages and exit codes."""

import argparse
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

from stream_curate.cli.parser import COMMANDS, parser_for
from stream_curate.cli.signals import stop, until_stopped
from stream_curate.cli.terminal import STDERR, Bars, complain, say, warn
from stream_curate.errors import CurateError, system_errors_explained
from stream_curate.recipe_file import make_recipe
from stream_curate.runtime import allocators
from stream_curate.runtime.progress import Progress

_STDOUT = 1
_MOST_WARNINGS = 20


def main() -> NoReturn:
    _fill_closed_streams()
    allocators.tune()
    status = until_stopped(_run_and_explain)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # All is closed and synced. Unloading pyarrow would add a twentieth to a small run.


def _run_and_explain() -> int:
    try:
        with system_errors_explained():
            return _run(sys.argv[1:])
    except CurateError as error:
        complain(error)
        return error.exit_code


def _fill_closed_streams() -> None:
    """Were stderr closed, a data file could be opened in its place, and receive a library's messages."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= STDERR:
        pass
    os.close(descriptor)
    sys.stdout = sys.stdout or open(_STDOUT, "w", closefd=False)  # noqa: SIM115


def _run(words: list[str]) -> int:
    command = words.pop(0) if words and words[0] in COMMANDS else "build"
    parser = parser_for(command)
    arguments = parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)
    if command in ("build", "audit"):
        _refuse_stray_inputs(parser, words, arguments.inputs if command == "build" else arguments.files)
    if command == "build":
        return _build(parser, arguments)

    module = import_module(f"stream_curate.cli.{command if command in ('audit', 'inspect') else 'review'}")
    try:
        status: int = getattr(module, command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough.
        stop(signal.SIGPIPE)
    return status


def _refuse_stray_inputs(parser: argparse.ArgumentParser, words: list[str], inputs: list[str]) -> None:
    """`--eval evals/*` would guard against the first benchmark, and train on the others.

    `--blocklist ids.txt shards/` is let through where those are the only inputs, since a list cannot pass for records.
    """
    words = list(takewhile("--".__ne__, words))  # What follows `--` is an input on purpose.
    is_input = set(inputs).__contains__
    for at, word in enumerate(words):
        option, equals, _ = word.partition("=")
        if option not in ("--eval", "--blocklist"):
            continue
        following = list(takewhile(is_input, words[at + (1 if equals else 2) :]))
        if following and (option == "--eval" or (following[0] != "-" and len(following) < len(inputs))):
            parser.error(
                f"{option} takes one file, so {following[0]} would be an input. "
                f"Repeat {option} for each file or give it their folder, and put inputs first"
            )


def _build(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    given = vars(arguments)
    inputs, output, quiet = given.pop("inputs"), given.pop("output"), given.pop("quiet")
    file = given.pop("recipe")
    recipe = make_recipe(inputs, file, given)
    if not recipe.inputs and os.isatty(0):
        parser.error("name an input, or pipe one in" + ": the recipe has no [[input]]" * bool(file))

    if recipe.cluster:
        import logging

        logging.disable()  # Dask logs a traceback for each broken connection, and the run explains those itself.

    with allocators.importing():
        from stream_curate.cli.summary import summary
        from stream_curate.pipeline import build

    built = build(
        recipe if recipe.inputs else recipe.reading("-"),
        output,
        Bars() if os.isatty(STDERR) and not quiet else Progress(),
    )
    manifest = built.manifest
    if not quiet:
        say(summary(manifest, output, built.first_problems))
    for warning in manifest.warnings[:_MOST_WARNINGS]:
        warn(warning)
    if len(manifest.warnings) > _MOST_WARNINGS:
        warn(f"the manifest has all {len(manifest.warnings):,} warnings.")
    return 0
