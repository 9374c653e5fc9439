"""`stream-curate inspect`: print a recipe that reads the inputs."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stream_curate.cli.terminal import warn
from stream_curate.errors import CurateError
from stream_curate.read.fields.options import OWN_NAMES, RECORD_NUMBER
from stream_curate.read.inputs import InputSpec, find_inputs
from stream_curate.read.inspection import Finding, findings_on
from stream_curate.read.reader import Reader
from stream_curate.read.sources import STDIN, find_lists
from stream_curate.read.splits import MixedSplitsError
from stream_curate.recipe import Reading, Recipe, flags_of
from stream_curate.runtime import budget
from stream_curate.units import as_typed, clipped, counted, printable

_LONGEST_QUOTE = 400
_MOST_OTHERS = 12

_OPENING = """\
# Check each first problem and label, then run: stream-curate --recipe THIS_FILE -o out
# Any option of the command can go here, above the first input:
# keep_source = true
# thorough = true
optional_solution = true"""
_ON_NUMBERS = (
    f'# To block numbered records, list their source_id in a blocklist, and set id_field = "{RECORD_NUMBER}" here.'
)


def inspect(arguments: argparse.Namespace) -> int:
    recipe = Recipe(encoding=arguments.encoding, optional_solution=True).reading(arguments.inputs)
    specs, held_out = _training_files(recipe)
    with tempfile.TemporaryDirectory(prefix="stream-curate-") as scratch:
        findings = findings_on(specs, Reader(Path(scratch), budget.for_reading(recipe)))
    evals = ", ".join(_toml(_from_anywhere(path)) for path in held_out)
    lines = [_OPENING, f"eval = [{evals}]" if evals else '# eval = ["/path/to/benchmark.jsonl"]']
    if any(each.options.get("number_records") for each in findings):
        lines.append(_ON_NUMBERS)
    if recipe.encoding:
        lines.append(f"encoding = {_toml(recipe.encoding)}")
    for each in findings:
        lines += ["", *_table(each)]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())  # TOML is UTF-8, whatever the terminal's encoding.

    unread = [each for each in findings if each.fault]
    for each in unread:
        warn(f"{as_typed(each.path)} is commented out: {each.fault}")
    # A stray file in a folder is no failure, but an input that was asked for by name is.
    if len(unread) == len(findings) or any(each.path in arguments.inputs for each in unread):
        raise CurateError(f"the recipe leaves out {counted(len(unread), 'file')}. Complete it, or name other inputs.")
    return 0


def _training_files(recipe: Recipe) -> tuple[list[InputSpec], list[str]]:
    """And the test splits that lie beside them, which the recipe then guards against."""
    held_out: list[str] = []
    while True:
        try:
            return find_inputs(recipe, find_lists(held_out)), held_out
        except MixedSplitsError as error:
            if set(error.held_out) <= set(held_out):
                raise
            held_out += error.held_out


def _table(found: Finding) -> Iterator[str]:
    options = {name: found.options[name] for name in flags_of(Reading) if name in found.options}
    options.pop("optional_solution", None)
    if found.ids and "number_records" not in options:  # So that an `id_field` above the inputs leaves it alone.
        options = {"id_field": Reading.id_field} | options
    table = ["[[input]]", f"path = {_toml(_from_anywhere(found.path))}"]
    table += [f"{name} = {_toml(value)}" for name, value in options.items()]
    if found.fault:
        yield from map(_comment, [f"Left out: {found.fault}", *table])
        return
    yield from table
    if found.others:
        yield f"# keep_field = [{', '.join(map(_toml, _keep_options(found.others[:_MOST_OTHERS])))}]"
    yield from map(_comment, [f"First problem: {_quoted(found.problem)}", f"Its label: {_quoted(found.label)}"])
    yield from map(_comment, found.remarks)


def _from_anywhere(path: str) -> str:
    """A relative path would be read from the recipe's folder, and where the recipe will be saved is not known."""
    if as_typed(path) != path:
        raise CurateError(f"the name of {as_typed(path)} is not UTF-8, so a recipe cannot hold it. Rename it.")
    return path if path == STDIN or "://" in path else str(Path(path).absolute())


def _keep_options(paths: tuple[str, ...]) -> Iterator[str]:
    """Each under a name that a row does not have yet."""
    taken = {*OWN_NAMES, "source"}
    for path in paths:
        name = usual = path.split(",")[0].rpartition(".")[2]
        while name in taken:
            name = f"original_{name}"
        taken.add(name)
        if name and "=" not in path:
            yield path if name == usual else f"{name}={path}"


def _quoted(text: str) -> str:
    """Both ends of a long text, since that is where a wrapper or a missing part would show."""
    if len(text) > _LONGEST_QUOTE:
        text = clipped(text, _LONGEST_QUOTE // 2) + text[-_LONGEST_QUOTE // 2 :]
    return " ".join(text.split())


def _comment(text: str) -> str:
    return f"# {printable(text)}"


def _toml(value: str | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text) + '"'
