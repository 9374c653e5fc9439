"""Find the rows that are evaluation problems under another spelling or wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import bytes_in
from stream_curate.model.evals import EvalProblem
from stream_curate.rules.leaks.answer_forms import agreement, rare_spellings
from stream_curate.rules.leaks.candidates import CandidateFilter
from stream_curate.rules.leaks.likeness import Verdict, judge
from stream_curate.rules.leaks.memory import memory_needed as memory_needed
from stream_curate.rules.leaks.statement import Statement, parse, split_extras
from stream_curate.text.wrappers import without_margins

_CHUNK_BYTES = 192 << 10
"""Rows are filtered this much at a time, which keeps the arrays in the processor's cache."""
_LONGEST_PROBLEM = 8_000
_CANDIDATES = 16
_WINDOWS_PER_PROBLEM = 4
_CACHED_PROBLEMS = 32


@dataclass(frozen=True)
class Match:
    position: int
    problem: EvalProblem
    score: float
    leak: bool
    """False for a close call, which stays in the output."""


class LeakFinder:
    def __init__(self, problems: Sequence[EvalProblem]) -> None:
        self._problems = problems
        self._filter = CandidateFilter(
            (split_extras(_wording(problem))[0] for problem in problems), [problem.answer for problem in problems]
        )
        # Tokens are large and few problems are ever compared, so they are made on demand.
        self._statement = lru_cache(_CACHED_PROBLEMS)(lambda number: parse(_wording(problems[number])))
        longest = max((len(_clip(problem.text).encode(errors="ignore")) for problem in problems), default=0)
        self._overlap = max(2_048, longest * 3 // 2)

    def find(self, texts_in: pa.StringArray, answers_in: pa.StringArray) -> list[Match]:
        """Return the best match of each row that has one, in order of position."""
        problems, answers = bytes_in(texts_in), bytes_in(answers_in)
        best: dict[int, tuple[Verdict, int]] = {}
        tried: dict[tuple[int, int], list[float]] = defaultdict(list)
        for positions, texts in self._chunks(problems):
            their_answers = answers[positions.start : positions.stop]
            for index, candidates in self._filter.search(texts, their_answers, _CANDIDATES).items():
                position = positions[index]
                numbers = [number for share, number in candidates if _is_due(tried[position, number], share)]
                if not numbers or (position in best and best[position][0] == Verdict(leak=True, score=1.0)):
                    continue
                row = parse(texts[index].decode(errors="ignore"))
                for verdict, number in self._verdicts(row, answers[position].decode(errors="ignore"), numbers):
                    if position not in best or verdict > best[position][0]:
                        best[position] = verdict, number
        return [
            Match(position, self._problems[number], verdict.score, verdict.leak)
            for position, (verdict, number) in sorted(best.items())
        ]

    def _verdicts(self, row: Statement, answer: str, candidates: list[int]) -> Iterator[tuple[Verdict, int]]:
        for number in candidates:
            known = self._problems[number].answer
            if verdict := judge(self._statement(number), row, agreement(known, answer), bool(rare_spellings(known))):
                yield verdict, number

    def _chunks(self, rows: Sequence[bytes]) -> Iterator[tuple[range, Sequence[bytes]]]:
        """Group the rows, cutting a long one into windows that overlap by more than any evaluation problem."""
        window, step = 3 * self._overlap, 2 * self._overlap
        sizes = np.fromiter(map(len, rows), dtype=np.int64, count=len(rows))
        long = np.flatnonzero(sizes > window)
        for position in long.tolist():
            row = rows[position]
            for start in range(0, len(row) - self._overlap, step):
                yield range(position, position + 1), [row[start : start + window]]
        if len(long):
            sizes[long] = 0
            rows = [row if len(row) <= window else b"" for row in rows]
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes + 1) // _CHUNK_BYTES)) + 1
        for start, end in pairwise([0, *cuts.tolist(), len(rows)]):
            if start < end:
                yield range(start, end), rows[start:end]


def _is_due(shares_tried: list[float], share: float) -> bool:
    """Note an attempt, unless a huge row has already had enough windows as good as this one compared."""
    if len(shares_tried) >= _WINDOWS_PER_PROBLEM and share <= max(shares_tried):
        return False
    shares_tried.append(share)
    return True


def _wording(problem: EvalProblem) -> str:
    return _clip(without_margins(problem.text))


def _clip(text: str) -> str:
    """The start of a problem that is too long to compare, cut between lines or sentences if possible."""
    if len(text) <= _LONGEST_PROBLEM:
        return text
    start = text[:_LONGEST_PROBLEM]
    end = max(start.rfind(mark) for mark in ("\n", ". ", "。"))
    return start[: end + 1] if end > _LONGEST_PROBLEM // 2 else start
