"""Sort the differences between an evaluation problem and a row by how much they can matter."""

import re
from dataclasses import dataclass, field

from stream_curate.rules.leaks.alignment import Gap, align, alike
from stream_curate.rules.leaks.statement import Statement
from stream_curate.rules.leaks.tokens import MATH, STOP, Kind, Token
from stream_curate.rules.leaks.vocabulary import ASKERS

# The marks of a closing sentence that only turns the answer into an integer.
_CONVERSION = re.compile(
    r"relatively prime|co (?:- )?prime|coprime|lowest terms|simplest|irreducible|\b(?:the|a) form\b|square (?:- )?free"
    r"|\b(?:written|expressed|represented) (?:as|in)\b|\b(?:by|mod|modulo) 1000\b|(?:nearest|greatest) integer"
    r"|\b(?:answer|result)\b|\bwhere\b.* [a-z] \+ (?:\d+ )?[a-z]$|互 质|互 素|最 简|答 案"
)
_CONVERSION_WORDS = frozenset({"remainder", "written", "expressed", "form", "fraction", "lfloor", "rfloor"})
_LIGHT = (Kind.FILLER, Kind.BRACKET)
_LONGEST_GAP = 120


@dataclass
class Changes:
    """Counts of the places where the texts differ, from the gravest kind to the lightest."""

    numbers: int = 0
    """A number stands where another stood."""
    edits: int = 0
    """A formula was altered, or a key word stands for another."""
    terms: int = 0
    """Mathematics or a key word came or went with the words around it."""
    words: int = 0
    brackets: int = 0
    fillers: int = 0
    missing: set[int] = field(default_factory=set)
    """The evaluation problem's tokens that have no counterpart."""
    added: set[int] = field(default_factory=set)
    """The row's tokens that have none, margins apart."""
    waived: set[int] = field(default_factory=set)
    """The evaluation problem's tokens that only convert its answer."""
    converted: bool = False
    renamed: bool = False
    question_changed: bool = False
    more_math: bool = False
    """The row's margins hold further givens or a further question."""


def compare(old: Statement, new: Statement) -> Changes | None:
    """Return how a row differs from an evaluation problem, or None if they have nothing in common."""
    gaps = align(old.tokens, new.tokens)
    return _Comparison(old, new).run(gaps) if gaps else None


class _Comparison:
    def __init__(self, old: Statement, new: Statement) -> None:
        self.old, self.new = old, new
        self.changes = Changes()
        self.old_excused: set[int] = set()
        self.new_excused: set[int] = set()

    def run(self, gaps: list[Gap]) -> Changes:
        self._excuse_moves(gaps)
        self._excuse_renaming(gaps)
        head, *inner, tail = gaps
        if not self._excuse_conversion(tail, inner):
            inner += self._margin(tail, at_end=True)
        for gap in [*self._margin(head, at_end=False), *inner]:
            self._weigh(gap)
        return self.changes

    def _excuse_moves(self, gaps: list[Gap]) -> None:
        """Excuse a clause that stands elsewhere, as in "If A, find B" and "Find B if A"."""
        for source in gaps:
            moved = [i for i in source.old if self.old.tokens[i].kind is not Kind.FILLER]
            if len(source.old) < 2 or not moved or _in_formula(self.old.tokens, range(moved[0], moved[-1] + 1)):
                continue
            wanted = [self.old.tokens[i].meaning for i in moved]
            for target in gaps:
                if target is source or not len(moved) <= len(target.new) <= len(moved) + _LONGEST_GAP:
                    continue
                free = [j for j in target.new if self.new.tokens[j].kind is not Kind.FILLER]
                for start in range(len(free) - len(moved) + 1):
                    run = free[start : start + len(moved)]
                    same = all(self.new.tokens[j].meaning == text for j, text in zip(run, wanted, strict=True))
                    if same and not _in_formula(self.new.tokens, range(run[0], run[-1] + 1)):
                        self.old_excused.update(moved)
                        self.new_excused.update(run)

    def _excuse_renaming(self, gaps: list[Gap]) -> None:
        """Excuse a letter that stands for another throughout."""
        old_texts, new_texts = [token.text for token in self.old.tokens], [token.text for token in self.new.tokens]
        for gap in gaps:
            if len(gap.old) == len(gap.new) == 1:
                was, now = self.old.tokens[gap.old[0]], self.new.tokens[gap.new[0]]
                letters = was.kind is now.kind is Kind.SYMBOL and len(was.text) == len(now.text) == 1
                if letters and was.text not in new_texts and now.text not in old_texts:
                    self.changes.renamed = True
                    if old_texts.count(was.text) == new_texts.count(now.text) > 1:
                        self.old_excused.update(gap.old)
                        self.new_excused.update(gap.new)

    def _excuse_conversion(self, tail: Gap, inner: list[Gap]) -> bool:
        """Excuse an ending that turns the answer into an integer, if just one of the texts has it."""
        old_rest, new_rest = (
            _weighty(self.old, tail.old, self.old_excused),
            _weighty(self.new, tail.new, self.new_excused),
        )
        if len(old_rest) > len(new_rest):
            side, ending, other = self.old, tail.old, [self.new.tokens[j] for j in new_rest]
        else:
            side, ending, other = self.new, tail.new, [self.old.tokens[i] for i in old_rest]
        tokens = side.tokens[ending.start : ending.stop]
        if not tokens or len(other) > 2 or any(token.kind is not Kind.WORD for token in other):
            return False
        continues = not tokens[0].after and tokens[0].kind in MATH and tokens[0].text != "="
        asks = any(token.text in ASKERS or token.text == "1000" or token.kind is Kind.SYMBOL for token in tokens)
        spoken = " ".join(token.text for token in tokens)
        if continues or not asks or (side is self.old and len(tokens) > 70) or not _CONVERSION.search(spoken):
            return False
        if side is self.new and all(j in side.asides for j in ending):
            return False
        self.changes.converted = True
        if side is self.old:
            self.changes.waived.update(ending)
        # Its letters may be introduced earlier: "Let m/n be the probability that ...".
        allowed = _CONVERSION_WORDS | {token.text for token in tokens if token.kind is Kind.SYMBOL} | {"/", "sqrt"}
        for gap in inner:
            span, excused = (gap.old, self.old_excused) if side is self.old else (gap.new, self.new_excused)
            if not _in_formula(side.tokens, span):
                excused.update(index for index in span if side.tokens[index].text in allowed)
        return True

    def _margin(self, gap: Gap, at_end: bool) -> list[Gap]:
        """Split a margin into what continues the matched clause and what lies beyond it."""
        old_near, old_far = _split(self.old.tokens, gap.old, at_end)
        new_near, new_far = _split(self.new.tokens, gap.new, at_end)
        if _weighty(self.old, old_far, self.old_excused) or (
            _weighty(self.old, old_near, self.old_excused) and not new_near
        ):
            # The evaluation problem goes on, so the row's margin is its counterpart and not an addition.
            reach = 2 * len(gap.old) + 10
            return [Gap(gap.old, gap.new[:reach] if at_end else gap.new[-reach:])]
        extra = [self.new.tokens[j] for j in new_far if j not in self.new.asides and j not in self.new_excused]
        has_math = any(token.kind is Kind.OPERATOR and token.text not in "-/|'" for token in extra)
        asks = any(token.text in ASKERS for token in extra) and any(token.kind in (*MATH, Kind.KEY) for token in extra)
        self.changes.more_math |= has_math or (at_end and asks)
        return [Gap(old_near, new_near)]

    def _weigh(self, gap: Gap) -> None:
        changes = self.changes
        in_formula = _in_formula(self.old.tokens, gap.old) or _in_formula(self.new.tokens, gap.new)
        # An aside may come or go, but a number or formula that is altered inside one still counts.
        replaced = (in_formula or bool(gap.old and gap.new)) and max(len(gap.old), len(gap.new)) <= 3
        gone = _weighty(self.old, gap.old, self.old_excused, with_asides=replaced)
        come = _weighty(self.new, gap.new, self.new_excused, with_asides=replaced)
        self._cancel_words(gap, gone, come)
        old, new = [self.old.tokens[i] for i in gone], [self.new.tokens[j] for j in come]
        both = old + new
        if not both or (not (old and new) and self._goes_without_saying(gap, both)):
            spans = self.old.tokens[gap.old.start : gap.old.stop] + self.new.tokens[gap.new.start : gap.new.stop]
            changes.brackets += any(token.kind is Kind.BRACKET for token in spans)
            changes.fillers += bool(spans)
            return
        changes.missing.update(gone)
        changes.added.update(come)
        old_kinds, new_kinds = {token.kind for token in old}, {token.kind for token in new}
        kinds = old_kinds | new_kinds
        plain = sum(token.kind is Kind.WORD for token in both)
        if any(i in self.old.question for i in gone) or gap.old.start - 1 in self.old.question:
            changes.question_changed |= bool(old and new) or kinds != {Kind.WORD} or plain > 2
        old_numbers, new_numbers = ({t.meaning for t in side if t.kind is Kind.NUMBER} for side in (old, new))
        if old_numbers - new_numbers and new_numbers - old_numbers and plain <= 2:
            changes.numbers += 1
        elif kinds == {Kind.WORD}:
            changes.words += 1
        elif not plain and self._is_edit(old, new, in_formula):
            changes.edits += 1
        else:
            changes.terms += 1

    @staticmethod
    def _is_edit(old: list[Token], new: list[Token], in_formula: bool) -> bool:
        both = old + new
        if old and new:
            # Words for a formula, such as "squared" for "^2", are a rewording.
            return any(t.kind is Kind.KEY for t in old) == any(t.kind is Kind.KEY for t in new) or in_formula
        if all(token.kind is Kind.KEY for token in both):
            return any(token.meaning == "not" for token in both)
        return in_formula or any(token.kind is Kind.OPERATOR or token.text.isdigit() for token in both)

    def _cancel_words(self, gap: Gap, gone: list[int], come: list[int]) -> None:
        """Remove the words that have a counterpart anywhere in the gap, be it a filler with a typo."""
        if not gone and not come:
            return
        free = [j for j in gap.new[:_LONGEST_GAP] if self.new.tokens[j].text.isalnum()]
        for i in gap.old[:_LONGEST_GAP]:
            was = self.old.tokens[i]
            for j in free:
                now = self.new.tokens[j]
                if not (was.kind in MATH and was.text == now.text) and was.text.isalnum() and alike(was, now):
                    free.remove(j)
                    gone[:] = [index for index in gone if index != i]
                    come[:] = [index for index in come if index != j]
                    break

    def _goes_without_saying(self, gap: Gap, extra: list[Token]) -> bool:
        """Whether tokens that only one text has add nothing to the problem."""
        tokens, span = (self.old.tokens, gap.old) if gap.old else (self.new.tokens, gap.new)
        texts = [token.text for token in extra]
        if texts == ["real"]:
            return True
        if len(texts) == 2 and texts[1] == "=" and extra[0].kind is Kind.SYMBOL:
            # A name that is never used: "the least value of S = a + b".
            return sum(token.text == texts[0] for token in tokens) == 1
        # More of a list is spelled out: "1, 2, ..., n" for "1, ..., n".
        around = tokens[max(span.start - 1, 0) : span.stop + 1]
        return len(texts) == 1 and not (gap.old and gap.new) and any(token.text == "…" for token in around)


def _weighty(side: Statement, span: range, excused: set[int], with_asides: bool = False) -> list[int]:
    return [
        index
        for index in span
        if side.tokens[index].kind not in _LIGHT and index not in excused and (with_asides or index not in side.asides)
    ]


def _split(tokens: list[Token], span: range, at_end: bool) -> tuple[range, range]:
    if at_end:
        cut = next((index for index in span if tokens[index].after), span.stop)
        return range(span.start, cut), range(cut, span.stop)
    cut = next((index for index in range(span.stop, 0, -1) if index < len(tokens) and tokens[index].after), 0)
    return range(cut, span.stop), range(cut)


def _in_formula(tokens: list[Token], span: range) -> bool:
    """Whether mathematics at an end of the span runs on into the tokens beside it."""
    for left, right in ((span.start - 1, span.start), (span.stop - 1, span.stop)):
        if span and left >= 0 and right < len(tokens) and tokens[right].after != STOP:
            pair = (tokens[left].kind, tokens[right].kind)
            if all(kind in MATH or kind is Kind.BRACKET for kind in pair):
                return True
    return False
