"""Whether two statements share too much for chance.

Any one of several kinds of evidence is enough, and the same answer lowers the bar for each. The thresholds were set on
the examples that docs/leaks.md calls "tuned on". They lean towards "alike", because changes are looked for afterwards.
"""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from stream_curate.rules.leaks.agreement import Agreement
from stream_curate.rules.leaks.changes import in_order
from stream_curate.rules.leaks.statement import (
    COMMAND,
    LETTER,
    NUMBER,
    NUMERAL,
    OPERATOR,
    SMALL_NUMBERS,
    Statement,
    grams,
)


def share(ours: Set[object], theirs: Set[object], if_none: float = 1.0) -> float:
    return len(ours & theirs) / len(ours) if ours else if_none


@dataclass(frozen=True)
class Likeness:
    problem: Statement
    row: Statement
    answers: Agreement
    number_bits: float
    """How unlikely the problem's numbers are by chance."""

    def is_enough(self) -> bool:
        return self._same_text() or self._same_story() or self._same_formulas() or self._same_numbers()

    @cached_property
    def text(self) -> float:
        """The part of the problem's text that the row has."""
        return share(self.problem.grams, self.row.grams, if_none=0)

    @property
    def translated(self) -> bool:
        return self.problem.is_foreign != self.row.is_foreign

    @cached_property
    def formulas(self) -> float:
        """The part of the formulas in the problem's givens that the row has."""
        return share(grams(self.problem.formulas(self.problem.question)), grams(self.row.formulas()))

    @cached_property
    def _words(self) -> float:
        return share(self.problem.words, self.row.words, if_none=len(self.row.words) <= 3)

    @cached_property
    def _shared_words(self) -> int:
        return len(self.problem.words & self.row.words)

    def _same_text(self) -> bool:
        """The whole text, or all of it before the question."""
        same_words = self._words >= 0.6 or len(self.problem.words - self.row.words) == 1
        values = self.problem.givens()
        same_values = len(values) > 1 and values == self.row.givens()
        if self.text >= 0.5 and same_words and (self.formulas >= 0.6 or same_values):
            return True
        if self.text >= 0.35 and values == self.row.givens() and self.number_bits + len(values) >= 11:
            return True
        givens = grams(self.problem.tokens[: self.problem.question])
        return (self.number_bits >= 9 or len(givens) >= 15) and share(givens, self.row.grams) >= 0.75

    def _same_story(self) -> bool:
        """The same sentences about other people and things, or the same people and things in other sentences."""
        problem, row, answers = self.problem, self.row, self.answers
        amounts, size = problem.of_kinds(NUMBER, NUMERAL), len(problem.tokens)
        renamed = answers.possible and size >= 20 and len(amounts) >= 2 and amounts == row.of_kinds(NUMBER, NUMERAL)
        if renamed and in_order(problem.tokens, row.tokens) >= (0.5 if answers.same else 0.65) * size:
            return True
        if answers.same:
            return self._shared_words >= 7 and self._words >= 0.4
        mutual = self._words >= 0.5 and share(row.words, problem.words) >= 0.4
        return mutual and self._shared_words >= 10 and self.text >= 0.25

    def _same_formulas(self) -> bool:
        problem, row, ours = self.problem, self.row, self.formulas
        shared = round(ours * len(grams(problem.formulas(problem.question))))
        theirs = share(grams(row.formulas(row.question)), grams(problem.formulas()))
        if ours == theirs == 1 and shared and problem.words == row.words:
            return True
        if not self.answers.same:
            return ours >= 0.7 and theirs >= 0.5 and shared >= (10 if self._words >= 0.4 or self.translated else 18)
        if shared >= 5 and ours >= 0.55 and theirs >= 0.45:
            return True
        return shared >= 3 and ours >= 0.75 and theirs >= 0.3 and self.number_bits + self.answers.bits >= 7

    def _same_numbers(self) -> bool:
        """The less else the texts share, the rarer their numbers and their answer must be."""
        problem, row = self.problem, self.row
        ours, theirs = (set(one.of_kinds(NUMBER, end=one.question)) - SMALL_NUMBERS for one in (problem, row))
        if not ours <= row.numbers or share(theirs, problem.numbers) < 0.6:
            return False
        bits = self.number_bits + self.answers.bits - (0 if self.answers.possible else 4)
        if self._words >= 0.4 and (self._shared_words >= 3 or self.text >= 0.15):
            return bits >= (12 if self.answers.same else 14)
        symbols = self._symbols()
        if self.answers.same and symbols >= 0.85 and (self.translated or self._shared_words):
            return bits >= 13
        if symbols >= 0.65 and (self.translated or self._shared_words):
            return bits >= (16 if self.answers.same else 20)
        needed = 20 if self._words >= 0.2 and self._shared_words else 28
        if theirs <= problem.numbers and (self.translated or self._shared_words):
            needed = min(needed, 21 if self.translated else 24)
        return self.answers.same and bits >= needed

    def _symbols(self) -> float:
        """The lesser part of either text's numbers, letters and signs that the other has as often, in any order."""
        # The short words of another language look like letters, so those count only if the problem has some.
        kinds = (NUMBER, OPERATOR, COMMAND, *[LETTER] * (len(set(self.problem.of_kinds(LETTER))) > 1))
        shares = []
        for one, other in ((self.problem, self.row), (self.row, self.problem)):
            symbols = Counter(one.of_kinds(*kinds, end=one.question))
            shares.append((symbols & Counter(other.of_kinds(*kinds, NUMERAL))).total() / max(1, symbols.total()))
        return min(shares)
