"""Why a record is rejected, and the checks that need nothing but the record."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

T = TypeVar("T")

MAX_DEPTH = 200
MAX_ID_LENGTH = 256
NOT_JSON = "not valid JSON"  # How the detail of a syntax error starts.
INVALID_ANSWERS = frozenset((b"", b"''", b'""'))


class Reason(IntEnum):
    """The rules, by precedence: a record gets the first that applies."""

    KEPT = 0
    MALFORMED = 1
    BLOCKLISTED = 2
    INVALID_ANSWER = 3
    DUPLICATE = 4
    CONFLICTING_ANSWER = 5
    CONTAMINATED = 6
    TOO_LONG = 7

    @property
    def label(self) -> str:
        return self.name.lower()


MEANINGS = {
    Reason.MALFORMED: "it is not a JSON object with a usable id, problem, answer and solution",
    Reason.BLOCKLISTED: "its id is on a blocklist",
    Reason.INVALID_ANSWER: "its answer is empty, or only a pair of quotes",
    Reason.DUPLICATE: "a record with the same problem and answer comes before it",
    Reason.CONFLICTING_ANSWER: "the copies of its problem do not all have the same answer",
    Reason.CONTAMINATED: "its problem is that of a blocklisted record or an evaluation problem",
    Reason.TOO_LONG: "its prompt has more tokens than --max-prompt-tokens allows",
}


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
