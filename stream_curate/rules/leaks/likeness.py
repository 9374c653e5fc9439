"""Decide whether a row is an evaluation problem, a close call, or neither."""

from collections import Counter
from dataclasses import dataclass

from stream_curate.rules.leaks.answer_forms import Agreement
from stream_curate.rules.leaks.changes import Changes, compare
from stream_curate.rules.leaks.grouping import regroupings
from stream_curate.rules.leaks.statement import Statement
from stream_curate.rules.leaks.tokens import Kind

_WORTH_ALIGNING = 0.5
_CLOSE_CALL = 0.8
_SHORT = 15
"""Below this many tokens of substance, a problem can turn up inside another by chance."""


@dataclass(frozen=True, order=True)
class Verdict:
    leak: bool
    score: float


def judge(problem: Statement, row: Statement, answers: Agreement, rare_answer: bool = False) -> Verdict | None:
    """Return the verdict on a pair, or None if it is not even a close call."""
    substance = [
        index
        for index, token in enumerate(problem.tokens)
        if token.kind not in (Kind.FILLER, Kind.BRACKET) and index not in problem.asides
    ] or list(range(len(problem.tokens)))
    telling_answer = rare_answer and answers is Agreement.SAME
    if not substance or not _worth_aligning(problem, substance, row):
        return None
    if answers is Agreement.SAME and (_unknown_moved(problem, row) or _unknown_moved(row, problem)):
        return Verdict(leak=True, score=1.0)
    changes = compare(problem, row)
    if changes is None:
        return None
    needed = [index for index in substance if index not in changes.waived]
    if len(needed) < max(1, 0.3 * len(substance)):
        return None
    matched = sum(index not in changes.missing for index in needed)
    # A copy out of a PDF can lose its brackets, so the same answer outweighs them.
    regrouped = 0 if answers is Agreement.SAME else regroupings(problem.tokens, row.tokens)
    score = matched / (len(needed) + regrouped + max(0, len(changes.added) - len(changes.missing)))
    if changes.converted and answers is Agreement.DIFFERENT:
        answers = Agreement.UNKNOWN
    leak = not regrouped and _is_leak(problem, row, changes, answers, len(needed), score)
    leak = leak or (telling_answer and _is_paraphrase(problem, row, changes, needed))
    chance = len(needed) < _SHORT and changes.more_math
    if leak or (score >= _CLOSE_CALL and not chance) or (score >= 0.65 and answers is Agreement.SAME):
        return Verdict(leak, round(score, 3))
    return None


def _worth_aligning(problem: Statement, substance: list[int], row: Statement) -> bool:
    spelled = "".join(token.text for token in row.tokens)
    if len(substance) < _SHORT and len(row.tokens) > 2 * len(problem.tokens):
        # Too unlike in length to be a close call, and a leak would have every number.
        numbers = [token.text for token in problem.tokens if token.text.isdigit()]
        if not set(numbers) <= _numbers(row) and "".join(numbers) not in spelled:
            return False
    texts = Counter(problem.tokens[index].text for index in substance)
    return sum(count for text, count in texts.items() if text in spelled) >= _WORTH_ALIGNING * len(substance)


def _unknown_moved(one: Statement, other: Statement) -> bool:
    """Whether one text is "Solve for x: A" and the other "If A, find x"."""
    first, second = (
        [
            (index, token)
            for index, token in enumerate(side.tokens)
            if token.kind is not Kind.FILLER and index not in side.asides
        ]
        for side in (one, other)
    )
    if len(first) != len(second) or len(first) < 4 or first[0][1].kind is not Kind.SYMBOL:
        return False
    stands_apart = bool(first[1][1].after or first[1][0] > first[0][0] + 1) and second[-1][0] > second[-2][0] + 1
    return stands_apart and [token.text for _, token in first[1:] + first[:1]] == [token.text for _, token in second]


def _is_leak(problem: Statement, row: Statement, changes: Changes, answers: Agreement, size: int, score: float) -> bool:
    if changes.numbers:
        return False
    same = answers is Agreement.SAME
    extras = ((problem.diagram, row.diagram), (problem.options, row.options))
    if not (same or changes.converted) and any(
        one and other and one not in other and other not in one for one, other in extras
    ):
        return False
    if size < _SHORT and changes.more_math and not same:
        return False
    if not (changes.edits or changes.terms or changes.words):
        return answers is not Agreement.DIFFERENT or not (changes.renamed or (changes.brackets and size < _SHORT))

    # A variant is made by altering one thing in a copy. Differences all over show a second telling instead, and two
    # tellings of one problem seldom agree on every symbol.
    retold = changes.words + changes.terms + changes.fillers / 2 >= 3 and size >= _SHORT
    lost = _numbers(problem, changes.missing) - _numbers(row)
    gained = _numbers(row, changes.added) - _numbers(problem)
    question = [index for index in problem.question if problem.tokens[index].kind is not Kind.FILLER]
    question_kept = sum(index in changes.missing for index in question) <= len(question) / 2
    if same:
        if retold:
            return score >= (0.75 if changes.edits or lost else 0.55) and changes.edits <= 3 and not (lost and gained)
        light = score >= (0.6 if size >= _SHORT or not changes.terms else 0.8)
        return light and question_kept and not (changes.edits or lost)
    if changes.edits or lost or gained or not question_kept:
        return False
    if answers is Agreement.DIFFERENT:
        return retold and score >= 0.9 and not changes.question_changed
    if retold:
        return score >= 0.8
    return score >= (0.85 if size >= _SHORT else 0.9) and not changes.question_changed


def _is_paraphrase(problem: Statement, row: Statement, changes: Changes, substance: list[int]) -> bool:
    """Whether a row with the problem's own rare answer has its numbers and most of its terms, in any order."""
    if len(substance) < _SHORT or changes.words + changes.terms < 4:
        return False
    # Small numbers come and go with the wording.
    numbers, row_numbers = ({n for n in _numbers(side) if n not in ("0", "1", "2")} for side in (problem, row))
    terms = {problem.tokens[index].meaning[:5] for index in substance}
    shared = terms & {token.meaning[:5] for token in row.tokens}
    striking = any(len(number) >= 3 for number in numbers)
    return striking and numbers <= row_numbers and len(shared) >= 0.55 * len(terms)


def _numbers(statement: Statement, among: set[int] | None = None) -> set[str]:
    """The numbers of a statement. "One" is left out of a difference, since it is as often a pronoun."""
    if among is None:
        return {token.meaning for token in statement.tokens if token.kind is Kind.NUMBER}
    tokens = (statement.tokens[index] for index in among)
    return {token.meaning for token in tokens if token.kind is Kind.NUMBER and token.text not in ("one", "一")}
