"""Decoding a recipe from its TOML file, and laying the flags or keywords over it."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stream_curate.errors import UsageError, system_errors_explained
from stream_curate.recipe import READING, Flag, Input, Reading, Recipe, StrPath, flags_of, listed
from stream_curate.units import as_typed

_INPUT_KEYS = {
    **flags_of(Reading),
    "path": Flag(READING, "the file or folder", "PATH", is_path=True),
    "name": Flag(READING, "what --keep-source writes", "TEXT"),
}
_TYPE_NAMES = {str: "text in quotes", int: "a whole number", bool: "true or false"}


def make_recipe(inputs: Sequence[str], file: StrPath | None, given: Mapping[str, Any]) -> Recipe:
    """`given` are the flags or keywords. They override the file, and `inputs` are read after the file's own."""
    options, tables = ({}, []) if file is None else _load(Path(file))
    # Naming one more benchmark or blocklist must not let the problems of the file's own through.
    guards = {name: [*options.get(name, ()), *listed(given.get(name))] for name in ("eval", "blocklist")}
    recipe = Recipe(**{**options, **given, **guards})
    shared = {name: getattr(recipe, name) for name in flags_of(Reading)}
    overrides = {name: value for name, value in shared.items() if name in given}
    own = []
    for table in tables:
        # An input's tests and kept fields are added to those that every input has.
        added: dict[str, Any] = {
            name: tuple(dict.fromkeys([*shared[name], *table.get(name, ())])) for name in ("where", "keep_field")
        }
        own.append(Input(**(shared | table | overrides | added)))
    return replace(recipe, inputs=(*own, *recipe.reading(inputs).inputs))


def _load(file: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The top-level options, and the table of each input."""
    name = as_typed(file)
    try:
        with system_errors_explained():
            options = tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"the recipe {name} is not TOML in UTF-8: {error}. Text with backslashes needs 'single quotes'."
        ) from None
    tables = options.pop("input", [])
    if type(tables) is not list or not all(type(table) is dict and "path" in table for table in tables):
        raise UsageError(f"in the recipe {name}, each input must be an [[input]] table with a path.")
    return _checked(options, flags_of(Recipe), file.parent, f"the recipe {name}"), [
        _checked(table, _INPUT_KEYS, file.parent, f"input {number} of the recipe {name}")
        for number, table in enumerate(tables, 1)
    ]


def _checked(table: dict[str, Any], flags: Mapping[str, Flag], folder: Path, place: str) -> dict[str, Any]:
    checked = {}
    for key, value in table.items():
        if key not in flags:
            raise UsageError(f"{place} has the unknown key {key!r}. {_advice_on(key, flags)}")
        flag = flags[key]
        types = flag.types if flag.value else (bool,)
        values = value if flag.repeats and type(value) is list else [value]
        if not all(type(each) in types and (each != "" or not flag.is_path) for each in values):
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in types) + ", or a list of such" * flag.repeats
            raise UsageError(f"in {place}, {key} takes {wanted}, not {value!r}.")
        # A tokenizer is a folder where there is one of that name, and else a model on the hub.
        if flag.is_path or (key == "tokenizer" and os.path.isdir(folder / value)):
            values = [_beside(folder, path) for path in listed(values)]
        checked[key] = values if flag.repeats else values[0]
    return checked


def _advice_on(key: str, flags: Mapping[str, Flag]) -> str:
    if key in flags_of(Recipe):
        return "It holds for the whole build, so put it above the first [[input]]."
    if key == "output":
        return "Name the output folder with -o."
    close = get_close_matches(key, flags, 1)
    return f"Did you mean {close[0]}?" if close else "The keys are the command's options, with underscores."


def _beside(folder: Path, path: str) -> str:
    if path == "-" or "://" in path or folder == Path():
        return os.path.expanduser(path)
    return os.path.join(folder, os.path.expanduser(path))
