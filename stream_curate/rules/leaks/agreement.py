"""What the answers of two problems say about whether they are one problem."""

import re
from dataclasses import dataclass

from stream_curate.rules.leaks.clues import RARITY
from stream_curate.text.answers import answer_value

_INTEGER = re.compile(r"[0-9]{1,9}")
_UNKNOWN = re.compile(r"\A[a-zA-Z]=")
_OPTION_LETTER = re.compile(r"\(?[A-E]\)?")  # It says nothing, since options come in any order.
_MOST_PARTS = 4
_BITS_OF_ANY_ANSWER = 3
_MOST_BITS = 11


def final_value(answer: str | None) -> str:
    """The value of an answer, which may close a worked solution or name its unknown. Empty if there is none."""
    final = (answer or "").rpartition("####")[2].strip().rstrip(".")
    value = _UNKNOWN.sub("", answer_value(final)) if final else ""
    return "" if _OPTION_LETTER.fullmatch(value) else value


def recast(value: str) -> str:
    """The answer to "it is m/n; give m+n" and its like, if the value has such parts."""
    parts = _INTEGER.findall(value)
    return str(sum(map(int, parts))) if 2 <= len(parts) <= _MOST_PARTS else ""


@dataclass(frozen=True)
class Agreement:
    same: bool
    possible: bool
    """False if the answers show that the problems differ, as far as labels can be trusted."""
    bits: int
    """How unlikely the agreement is by chance."""


def agreement(value: str, other: str, is_recast: bool, other_is_recast: bool) -> Agreement:
    """The flags tell whether each text asks for its answer in a special form."""
    if not (value and other):
        return Agreement(same=False, possible=True, bits=0)
    recasts = other == recast(value), value == recast(other)
    if value == other or (other_is_recast and recasts[0]) or (is_recast and recasts[1]):
        return Agreement(same=True, possible=True, bits=answer_bits(min(value, other, key=len)))
    return Agreement(same=False, possible=is_recast != other_is_recast or any(recasts), bits=0)


def answer_bits(value: str) -> int:
    """About how unlikely it is that another problem has this answer."""
    numbers = sum(int(RARITY[min(int(part), 999)]) for part in _INTEGER.findall(value))
    return min(_BITS_OF_ANY_ANSWER + numbers + sum(map(str.isalpha, value[:_MOST_BITS])), _MOST_BITS)
