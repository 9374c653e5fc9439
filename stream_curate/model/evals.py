"""The problems of an evaluation file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EvalProblem:
    """One statement to keep out of training. `row` is its record's line, element or row in `file`, from 1."""

    file: str
    row: int
    text: str
    answer: str | None
