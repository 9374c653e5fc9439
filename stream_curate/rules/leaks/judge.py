"""Decide whether a row has an evaluation problem's givens: it is alike beyond chance, and changes none of them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from stream_curate.rules.leaks.changes import Block, Change, aligned, change, in_order
from stream_curate.rules.leaks.likeness import Likeness, share
from stream_curate.rules.leaks.statement import BRACKET, LETTER, NUMBER, SMALL_NUMBERS, SPOKEN_SIGNS, Statement, hashed
from stream_curate.text.spans import hashes_of

_JOINERS = SPOKEN_SIGNS | hashed("+ - * / ^ ! not and or")
_SELF_CONTAINED = re.compile(r"(?s)[A-Z][a-z].*(?:\$|\\[\])]|\?)")  # It opens a sentence, and closes its last formula.
_CLOSE = 0.6
_LONG = 25
"""Tokens. A problem this long is still recognised with a sign or a term astray."""
_SHORT = 12
_TELLING_ANSWER = 5
"""Bits. Any answer but 0, 1 or 2 has as many."""
_TELLING_BITS = 8
"""Numbers this rare tell a problem from others. Without them, its words must."""


@dataclass(frozen=True, order=True)
class Verdict:
    leak: bool
    score: float


def stands_alone(problem: Statement, row: Statement) -> bool:
    """For a row that holds the whole problem: is it more than a part of some longer expression?"""
    if _SELF_CONTAINED.fullmatch(problem.text) and problem.text in row.text:
        return True
    size = len(problem.tokens)
    firsts = (at for at, token in enumerate(row.tokens) if [token] == problem.tokens[:1])
    starts = [at for at in firsts if row.tokens[at : at + size] == problem.tokens]
    if not starts:  # The spelling is the same but the tokens are not: a word or a number runs into the problem.
        givens = problem.givens()
        return in_order(givens, row.givens()) == len(givens) and (size >= _SHORT // 2 or givens == row.givens() != [])
    return not all(_extends(row, at, -1, size) or _extends(row, at + size - 1, 1, size) for at in starts)


def _extends(row: Statement, edge: int, step: int, size: int) -> bool:
    """Whether the row goes on from a copy's edge with an operation, with a factor before it, or with more of a list."""
    if not row.runs_on(max(edge, edge + step)):
        return False
    outer = edge + step
    is_factor = step < 0 and row.kinds[outer] == NUMBER and row.kinds[edge] in (LETTER, BRACKET)
    first = max(0, min(outer, edge - 2 * step))
    # No other problem starts with the whole of a long list, so a number after one belongs to a wrapper.
    is_item = size < _LONG and row.kinds[first : first + 4] == bytes([NUMBER] * 4)
    return is_factor or is_item or row.tokens[outer] in _JOINERS


@dataclass(frozen=True)
class Comparison(Likeness):
    templated: bool
    """Whether most of the problem's text is also that of other evaluation problems."""
    labels: tuple[str, str]
    """The values of the problem's answer and of the row's."""

    def verdict(self) -> Verdict | None:
        """None for a row that is not even close."""
        leak = not self._other_numbers() and (self._is_part or self.is_enough()) and not self._changed()
        leak = leak or self._is_asked_backwards()
        return Verdict(leak, round(self.text, 3)) if leak or self.text >= _CLOSE else None

    @cached_property
    def _blocks(self) -> list[Block]:
        return aligned(self.problem, self.row)

    @cached_property
    def _extent(self) -> tuple[range, range]:
        """The part of each text from the first to the last run of tokens that they share."""
        firm = [block for block in self._blocks if block.size >= 3] or [Block(0, 0, 0)]
        first, last = firm[0], firm[-1]
        return range(first.start, last.start + last.size), range(first.row_start, last.row_start + last.size)

    @cached_property
    def _is_strict(self) -> bool:
        """Whether its values are all that tells the problem from others: it is a filled template or a bare sum."""
        problem = self.problem
        return self.templated or (LETTER not in problem.kinds and len(problem.givens()) >= 0.6 * len(problem.tokens))

    @cached_property
    def _is_part(self) -> bool:
        """An evaluation text may hold more than the row's problem: a solution, a preamble, other parts."""
        row = self.row
        enough = len(row.grams) >= (_SHORT if row.numbers - SMALL_NUMBERS else _LONG)
        return enough and share(row.grams, self.problem.grams) >= 0.85 > self.text and not self._is_strict

    @cached_property
    def _given_part(self) -> range:
        return self._extent[0] if self._is_part else range(self.problem.question)

    def _is_asked_backwards(self) -> bool:
        """Whether the row gives the problem's answer, and asks for the one given that it leaves out."""
        if self.text < _CLOSE or self.templated or not all(label.isdigit() for label in self.labels):
            return False
        answer, label = hashes_of(self.labels).tolist()
        ours, theirs = self.problem.numbers, self.row.numbers
        is_restated = len(self.row.tokens) > len(self.problem.tokens) and answer in theirs and label in ours
        return is_restated and ours - theirs <= {label} and theirs - ours <= {answer}

    def _other_numbers(self) -> bool:
        problem, row, part = self.problem, self.row, self._given_part
        given = set(problem.of_kinds(NUMBER, start=part.start, end=part.stop))
        missing = given - row.numbers - SMALL_NUMBERS
        # A retelling with the same answer may leave out an example, but it has no number in that one's place.
        is_cut = self.answers.same and 3 * len(missing) <= len(given) and row.numbers <= problem.numbers | SMALL_NUMBERS
        return bool(missing) and not is_cut

    def _changed(self) -> bool:
        problem, row, answers = self.problem, self.row, self.answers
        if self._is_strict and not self._fits_the_template():
            return True
        # A slip does not turn a long problem into another, unless the answer shows that it did.
        lenient = answers.possible and len(problem.tokens) >= _LONG and not self._is_strict
        if in_order(problem.wording, row.wording) >= 0.75 * len(problem.wording):
            if self._other_formulas(lenient):
                return True
        elif (lenient and self.translated) or (
            answers.same and not self._is_strict and (lenient or answers.bits >= _TELLING_ANSWER)
        ):
            return False  # Whoever makes a variant keeps the wording, so this is a retelling.
        if not answers.same and self._other_subject():
            return True
        return change(problem, row, self._blocks) > (Change.ADDITION if lenient else Change.NONE)

    def _other_formulas(self, lenient: bool) -> bool:
        """For texts with the same wording: do their numbers and operations differ in more than a slip?"""
        ours, theirs = self.problem.givens(self._given_part.start, self._given_part.stop), self.row.givens()
        if self.answers.same and self.formulas >= 0.7 and Counter(ours) == Counter(theirs):
            return False  # The clauses are in another order.
        if not (lenient or self.answers.same) and self.problem.formulas() == self.row.formulas():
            return self.problem.of_kinds(NUMBER, BRACKET) != self.row.of_kinds(NUMBER, BRACKET)
        # A lenient comparison lets the row leave a remark out.
        expected = min(len(ours), len(self.row.givens(end=self.row.question))) if lenient else len(ours)
        return expected - in_order(ours, theirs) > len(ours) // 8 + lenient

    def _fits_the_template(self) -> bool:
        """Whether the row has just this problem's values, in the sentences that they share or in all of its own."""
        problem, row, extent = self.problem, self.row, self._extent[1]
        start = max(at for at in range(extent.start + 1) if row.pauses[at])
        end = min(at for at in range(extent.stop, len(row.pauses)) if row.pauses[at])
        same_values = problem.givens() in (row.givens(start, end), row.givens())
        same_values |= problem.givens(end=problem.question) == row.givens(start, row.question)
        if self.number_bits >= _TELLING_BITS and self.answers.possible:
            return same_values
        words = [token for token in problem.tokens[: problem.question] if token in problem.words]
        return same_values and in_order(words, row.tokens) == len(words)

    def _other_subject(self) -> bool:
        """Where there are hardly any numbers, the diagram and the words are the givens."""
        problem, row = self.problem, self.row
        if self.number_bits >= _TELLING_BITS or len(problem.formulas()) >= _SHORT:
            return False
        if problem.diagram and row.diagram and problem.diagram != row.diagram:
            return True
        exchanged = bool(problem.words - row.words and row.words - problem.words)
        return exchanged and len(problem.words) < _SHORT and not self.answers.possible
