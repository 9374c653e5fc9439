"""Find the rows that are evaluation problems, under whatever spelling, wording, language or wrapper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import sizes_of, strings_of
from stream_curate.model.evals import EvalProblem
from stream_curate.rules.leaks.agreement import agreement, answer_bits, final_value, recast
from stream_curate.rules.leaks.candidates import CandidateIndex
from stream_curate.rules.leaks.cores import Cores
from stream_curate.rules.leaks.exact import ExactLookup
from stream_curate.rules.leaks.judge import Comparison, Verdict, stands_alone
from stream_curate.rules.leaks.statement import bare, statements
from stream_curate.text.answers import value_hashes
from stream_curate.text.extras import without_figures
from stream_curate.text.spans import CHUNK_BYTES, evenly
from stream_curate.text.spelling import spelling_keys
from stream_curate.text.wrappers import strip_wrapper

_LONGEST_COMPARED = 4_000
"""Characters of an evaluation problem that are compared for retellings. A copy is found at any length."""
_LONGEST_ROW = 4 * _LONGEST_COMPARED
_GROUP_BYTES = 2 * CHUNK_BYTES
_ROW_BYTES = 32  # What a row costs besides its text, so that a group of tiny rows is bounded too.
_JUDGED_BYTES = 32 << 10
_DIGIT = re.compile(r"\d")
_COPY = Verdict(leak=True, score=1.0)


@dataclass(frozen=True)
class Match:
    position: int
    problem: EvalProblem
    score: float
    leak: bool
    """False for a close call, which stays in the output."""


@dataclass(frozen=True)
class _Pair:
    position: int
    text: bytes
    problem: int
    is_copy: bool = False


class LeakFinder:
    def __init__(self, problems: Sequence[EvalProblem]) -> None:
        self._problems = problems
        self._exact = ExactLookup(spelling_keys(strings_of([problem.text.encode() for problem in problems])))
        self._cores = Cores(problems)
        self._answers = [final_value(problem.answer) for problem in problems]
        forms = [strings_of([form(answer).encode() for answer in self._answers]) for form in (str, recast)]
        self._index = CandidateIndex(
            spelling_keys(bare(self._compared(range(len(problems))))),
            np.stack([value_hashes(form) * (sizes_of(form) > 0) for form in forms]),
            np.fromiter(map(answer_bits, self._answers), np.intp),
            np.unique([problem.file for problem in problems], return_inverse=True)[1],
        )

    def find(self, problems: pa.StringArray, answers: pa.StringArray) -> list[Match]:
        """Return the best match of each row that has one, in order of position."""
        best: dict[int, tuple[Verdict, int]] = {}
        waiting, size = [], 0
        for pair in self._pairs(problems, answers, best):
            waiting.append(pair)
            size += len(pair.text) + min(len(self._problems[pair.problem].text), _LONGEST_COMPARED)
            if size > _JUDGED_BYTES:
                self._judge(waiting, answers, best)
                waiting, size = [], 0
        self._judge(waiting, answers, best)
        return [
            Match(position, self._problems[number], verdict.score, verdict.leak)
            for position, (verdict, number) in sorted(best.items())
        ]

    def _pairs(
        self, problems: pa.StringArray, answers: pa.StringArray, best: dict[int, tuple[Verdict, int]]
    ) -> Iterator[_Pair]:
        """Note the copies in `best`, and yield the pairs that need judging."""
        sizes, values = sizes_of(problems), value_hashes(answers)
        long = sizes > _LONGEST_ROW
        cuts = np.diff(evenly(sizes + _ROW_BYTES, _GROUP_BYTES), prepend=-1) > 0
        cuts |= long | np.roll(long, 1)
        for first, last in pairwise([*np.flatnonzero(cuts).tolist(), len(problems)]):
            texts, positions = _with_and_without_extras(problems[first:last], first, bool(long[first]))
            keys = spelling_keys(texts)
            for row, (number, alone) in self._exact.find(keys).items():
                if alone or long[first] or len(self._problems[number].text) > _LONGEST_COMPARED:
                    _note(best, positions[row], _COPY, number)
                else:
                    yield _Pair(positions[row], texts[row].as_py().encode(), number, is_copy=True)
            for row, number in self._cores.find(keys):
                _note(best, positions[row], _COPY, number)
            if not long[first]:
                likely = self._index.search(keys, values[positions])
                for position, number in dict.fromkeys((positions[row], number) for row, number in likely):
                    if best.get(position, (None,))[0] != _COPY:
                        yield _Pair(position, strip_wrapper(problems[position].as_py()).encode(), number)
            elif first not in best:
                for windows in _windows(texts[0].as_buffer()):
                    for row, number in self._index.search(
                        spelling_keys(strings_of(windows)), values[[first] * len(windows)]
                    ):
                        yield _Pair(first, windows[row], number)

    def _judge(self, pairs: list[_Pair], answers: pa.StringArray, best: dict[int, tuple[Verdict, int]]) -> None:
        if not pairs:
            return
        texts, numbers = list({pair.text for pair in pairs}), list({pair.problem for pair in pairs})
        read = statements(pa.concat_arrays([strings_of(texts), self._compared(numbers)]))
        rows, known = dict(zip(texts, read, strict=False)), dict(zip(numbers, read[len(texts) :], strict=True))
        for pair in pairs:
            problem, row, number = known[pair.problem], rows[pair.text], pair.problem
            if pair.is_copy:
                verdict = _COPY if stands_alone(problem, row) else None
            else:
                values = self._answers[number], final_value(answers[pair.position].as_py())
                agreed = agreement(*values, bool(problem.recast), bool(row.recast))
                bits, templated = self._index.number_bits[number], self._index.templated[number]
                verdict = Comparison(problem, row, agreed, float(bits), bool(templated), values).verdict()
            if verdict:
                _note(best, pair.position, verdict, pair.problem)

    def _compared(self, numbers: Sequence[int]) -> pa.StringArray:
        return strings_of([self._problems[number].text[:_LONGEST_COMPARED].encode() for number in numbers])


def _note(best: dict[int, tuple[Verdict, int]], position: int, verdict: Verdict, number: int) -> None:
    """Of equal verdicts the first problem's stands, in whatever order they are found."""
    if position not in best or (verdict, -number) > (best[position][0], -best[position][1]):
        best[position] = verdict, number


def _with_and_without_extras(texts: pa.StringArray, first: int, is_long: bool) -> tuple[pa.StringArray, list[int]]:
    """A row with options or a diagram is sought twice, since their numbers would hide a problem that has neither."""
    # Where the rest has no number, they are the row's givens.
    changes = {} if is_long else {row: text for row, text in without_figures(texts).items() if _DIGIT.search(text)}
    positions = [*range(first, first + len(texts)), *(first + row for row in changes)]
    return pa.concat_arrays([texts, strings_of([text.encode() for text in changes.values()])]), positions


def _windows(row: pa.Buffer) -> Iterator[list[bytes]]:
    """Cut a long row into groups of windows, which overlap by half so that one of them has any retelling whole."""
    starts = range(0, len(row) - _LONGEST_ROW // 2, _LONGEST_ROW // 2)
    step = _GROUP_BYTES // _LONGEST_ROW
    for first in range(0, len(starts), step):
        parts = (row[start : start + _LONGEST_ROW].to_pybytes() for start in starts[first : first + step])
        yield [part.decode(errors="ignore").encode() for part in parts]
