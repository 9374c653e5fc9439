"""The language of the field options: `a.path`, `joined+fields`, `several,in,turn` and `options[answer]`."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from stream_curate.errors import UsageError
from stream_curate.read.batch import FieldPath
from stream_curate.read.fields.printed import as_listed
from stream_curate.units import as_typed

Column = Callable[[FieldPath], list[Any]]  # Each record's value at a path, or None.

_LOOKUP = re.compile(r"(.+)\[([^\[\]]+)\]")
# The JSON decoder cannot be told to look for a key that holds one of these.
_UNUSABLE = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')
_POSITIONS = {
    key: at
    for keys in (string.ascii_uppercase, string.ascii_lowercase, map(str, range(len(string.ascii_uppercase))))
    for at, key in enumerate(keys)
}


class Joined(tuple[Any, ...]):
    """The values of the fields that `+` joins, in one record."""


def is_nameable(name: str) -> bool:
    """Whether an option can name a field that is called so."""
    return bool(name) and name == name.strip() and "," not in name and not _UNUSABLE.search(name)


def paths_of(name: str) -> tuple[FieldPath, ...]:
    """A name with dots may be a path, or end in a key that has dots of its own, as `scores.Qwen-1.5B` does."""
    keys = name.split(".")
    return tuple((*keys[:depth], ".".join(keys[depth:])) for depth in reversed(range(len(keys))))


def parse_paths(spec: str) -> tuple[FieldPath, ...]:
    """Read `a,b.c`."""
    return tuple(dict.fromkeys(path for name in _names_in(spec) for path in paths_of(name)))


def _names_in(spec: str) -> list[str]:
    names = [name.strip() for name in as_typed(spec).split(",")]
    if not all(map(is_nameable, names)):
        raise UsageError(f"{spec!r} is not a list of field names, such as problem or prompt,data.question.")
    return names


def first_present(columns: Iterator[list[Any]]) -> list[Any]:
    """Null counts as absent, because parquet cannot tell the two apart. Columns are only fetched as needed."""
    values = next(columns)
    while None in values and (others := next(columns, None)) is not None:
        values = [other if value is None else value for value, other in zip(values, others, strict=True)]
    return values


def values_at(column: Column, paths: Sequence[FieldPath]) -> list[Any]:
    return column(paths[0]) if len(paths) == 1 else first_present(map(column, paths))


@dataclass(frozen=True)
class Choice:
    """One of the alternatives between commas."""

    parts: tuple[tuple[FieldPath, ...], ...]  # For each field that it reads, the paths that its name can mean.
    joins: bool = False
    key: tuple[FieldPath, ...] = ()  # Where the position or the letter is, for `options[answer]`.

    def values(self, column: Column) -> list[Any]:
        """A join needs all of its fields: half a problem is worse than none."""
        columns = [values_at(column, paths) for paths in self.parts]
        rows = zip(*columns, strict=True)
        values = [None if None in row else Joined(row) for row in rows] if self.joins else columns[0]
        return list(map(option_at, values, values_at(column, self.key))) if self.key else values


def option_at(options: Any, key: Any) -> Any:
    """The option that a letter, or a position from 0, picks."""
    options, key = as_listed(options), str(key).strip()
    if type(options) is dict:
        return options.get(key)
    at = _POSITIONS.get(key)
    return options[at] if isinstance(options, list | Joined) and at is not None and at < len(options) else None


@dataclass(frozen=True)
class Selector:
    """Where a text field is."""

    choices: tuple[Choice, ...]

    @classmethod
    def parse(cls, spec: str) -> Self:
        return cls(tuple(dict.fromkeys(choice for name in _names_in(spec) for choice in _choices_of(name))))

    @cached_property
    def paths(self) -> tuple[FieldPath, ...]:
        groups = (paths for choice in self.choices for paths in (*choice.parts, choice.key))
        return tuple(dict.fromkeys(path for paths in groups for path in paths))

    @cached_property
    def is_plain(self) -> bool:
        """Whether it only tries its paths in turn."""
        return not any(choice.joins or choice.key for choice in self.choices)

    def values(self, column: Column) -> list[Any]:
        return first_present(choice.values(column) for choice in self.choices)


def _choices_of(name: str) -> Iterator[Choice]:
    """A field can really be called `a+b` or `time[s]`, so the name as it stands is always tried too."""
    lookup = _LOOKUP.fullmatch(name)
    joined, key = (lookup[1], paths_of(lookup[2].strip())) if lookup else (name, ())
    parts = tuple(paths_of(part) for part in map(str.strip, joined.split("+")) if part)
    if parts and (key or "+" in joined):
        yield Choice(parts, "+" in joined, key)
    yield Choice((paths_of(name),))
