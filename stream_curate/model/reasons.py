"""What makes a record malformed, and the limits on one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

MAX_DEPTH = 200
MAX_ID_LENGTH = 256
NOT_JSON = "not valid JSON"  # How the detail of a syntax error starts.
INVALID_ANSWERS = frozenset((b"", b"''", b'""'))


class MalformedError(Exception):
    """One record breaks rule 1. The message is its `detail`."""


@dataclass(frozen=True, slots=True)
class Number:
    """A JSON number with a fraction or an exponent, as written: a float would lose digits."""

    text: str


def kind_of(value: object) -> str:
    """Name the type of a value as JSON does."""
    kinds = {bool: "a boolean", str: "a string", list: "a list", dict: "an object", type(None): "missing or null"}
    return "a number" if type(value) in (int, float, Number) else kinds.get(type(value), f"a {type(value).__name__}")


def cause_of(detail: str) -> str:
    """A malformed record's detail without its position, for counting."""
    return detail.partition(" (at ")[0]


def sweep(results: Iterator[T], errors: tuple[type[Exception], ...], filler: T) -> tuple[list[T], list[int]]:
    """Drain a `map` at the speed of C. Where an item raises, note its position, put in `filler` and go on."""
    values: list[T] = []
    failures: list[int] = []
    while True:
        try:
            values.extend(results)
        except errors:
            failures.append(len(values))
            values.append(filler)
        else:
            return values, failures
