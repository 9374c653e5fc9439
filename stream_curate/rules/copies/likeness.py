"""Whether two problems with the same answer and large numbers are one problem, judged from their sketches."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_curate.rules.copies.layout import CHOICE_BITS, NEGATION, POINTS_AT_OPTIONS, SAMPLES, SKETCH
from stream_curate.sort.runs import Rows

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]

SPLITS = ("givens", *SAMPLES, "content")
"""What a group that is too large is split by, round after round. Copies most likely agree in the first."""

_FEW_TERMS, _MANY_TERMS = 10, 20
_MOST_TERMS = 320  # Of 512 bits. Fuller sets overlap by chance, so their problems must have the same content.
_LONG_FORMULA = 12  # Operations.
# What counts against a pair, in shared terms. The weights were set on labelled pairs and on DeepScaleR.
_SWAPPED_TERM, _ADDED_TERM, _ADDED_NUMBER, _ADDED_OPERATION = 4, 0.5, 2, 0.5
_ADDED_OPERATION_WITHOUT_GIVENS = 3  # With no number over 2, the formulas are all that tells stock problems apart.
_WITH_SAME_GIVENS, _IN_DOUBT = 1.8, 1.25  # These multiply the shared terms.


class _Overlap(NamedTuple):
    shared: NDArray[np.int16]
    swapped: NDArray[np.int16]  # How many members each of the two sets has that the other lacks.
    added: NDArray[np.int16]  # How many more such the larger one has.


@dataclass(frozen=True)
class _Pairs:
    columns: dict[str, NDArray[Any]]
    ours: Places
    theirs: Places

    def where(self, keep: Mask) -> "_Pairs":
        at = np.flatnonzero(keep)
        return _Pairs(self.columns, self.ours.take(at), self.theirs.take(at))

    def both(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.columns[name].take(self.ours, axis=0), self.columns[name].take(self.theirs, axis=0)

    def agree(self, name: str) -> Mask:
        agreeing: Mask = np.equal(*self.both(name))
        return agreeing

    def swap(self, sequence: str, count: str) -> Mask:
        """Whether two sequences differ though they are equally long."""
        return self.agree(count) & ~self.agree(sequence)

    def overlap(self, name: str) -> _Overlap:
        shared, (ours, theirs) = _sizes(np.bitwise_and(*self.both(name))), self.both(f"size of {name}")
        return _Overlap(shared, np.minimum(ours, theirs) - shared, np.abs(ours - theirs))


class Sketches:
    def __init__(self, sketches: Rows, when_in_doubt: bool) -> None:
        """`when_in_doubt` is whether a pair counts as copies where the evidence is even."""
        rows = np.ascontiguousarray(sketches).view(SKETCH)
        self.columns = {name: np.ascontiguousarray(rows[name]) for name in SKETCH.names or ()}
        self.columns |= {f"size of {name}": _sizes(sets) for name, sets in self.columns.items() if sets.ndim > 1}
        self._when_in_doubt, self._leniency = when_in_doubt, _IN_DOUBT if when_in_doubt else 1.0

    def templates_known_at(self, groups: Places, witnesses: Mask) -> Places:
        """For each row, the first of the `witnesses` in its group that fills the row's wording in a second way."""
        frames = self.columns["frame"].astype(np.int64) | groups << 32
        fillings = self.columns["prose"] + self.columns["signed_numbers"]
        _, firsts, numbers = np.unique(frames, return_index=True, return_inverse=True)
        others = np.flatnonzero(witnesses & (fillings != fillings[firsts[numbers]]))
        known = np.full(len(firsts), len(frames))
        if not self._when_in_doubt:
            np.minimum.at(known, numbers[others], others)
        return known.take(numbers)

    def copies_among(self, ours: Places, theirs: Places, templated: Mask) -> tuple[Places, Places]:
        """The pairs of rows that are copies. The cheapest tests come first, since most pairs fail them.

        Where one of a pair is known to be `templated`, they must have the same content.
        """
        pairs = _Pairs(self.columns, ours, theirs)
        templated = templated | (pairs.agree("frame") & self._fills_blanks_otherwise(pairs))
        pairs = pairs.where(pairs.agree("content") | ~templated)
        terms = pairs.overlap("terms")
        may_suffice = _SWAPPED_TERM * terms.swapped < terms.shared * self._leniency * _WITH_SAME_GIVENS
        pairs = pairs.where(may_suffice | pairs.agree("content"))
        if len(pairs.ours):
            same_content = pairs.agree("content") & (pairs.both("content")[0] != 0)
            pairs = pairs.where((same_content | self._are_reworded(pairs)) & ~_rest_on_other_figures(pairs))
        return pairs.ours, pairs.theirs

    def _fills_blanks_otherwise(self, pairs: _Pairs) -> Mask:
        """Whoever rewords a problem changes its wording. The same wording round other content is a template."""
        other = ~pairs.agree("signed_numbers") | pairs.swap("arithmetic", "arithmetic_count")
        other |= pairs.swap("lettering", "letter_count")
        if not self._when_in_doubt:
            other |= pairs.swap("prose", "word_count")
        return other

    def _are_reworded(self, pairs: _Pairs) -> Mask:
        terms, numbers, operations = map(pairs.overlap, ("terms", "numbers", "operations"))
        ours, theirs = pairs.both("givens")
        support = terms.shared * self._leniency
        support[(ours == theirs) & (ours != 0) & (terms.shared >= _FEW_TERMS)] *= _WITH_SAME_GIVENS
        against = _SWAPPED_TERM * terms.swapped + _ADDED_TERM * terms.added + _ADDED_NUMBER * numbers.added
        lack_givens = (ours == 0) | (theirs == 0)
        against += np.where(lack_givens, _ADDED_OPERATION_WITHOUT_GIVENS, _ADDED_OPERATION) * operations.added
        alike: Mask = (against < support) & (sum(terms) <= _MOST_TERMS)

        # Another sign changes two operations. In a long formula, a single one is more often a matter of notation.
        alike &= (numbers.swapped == 0) & (operations.swapped <= (operations.shared >= _LONG_FORMULA))
        # With all else in its place, the numbers or operators were changed or exchanged.
        alike &= ~(pairs.agree("shape") & ~pairs.agree("arithmetic"))
        # A short problem that is all formula can put its parts in another order, and no more.
        is_bare = (np.maximum(*pairs.both("word_count")) == 0) & (terms.shared < _MANY_TERMS)
        is_reordered = (terms.swapped + terms.added == 0) & pairs.agree("arithmetic_count") & ~pairs.agree("shape")
        alike &= is_reordered | ~is_bare
        alike &= ~(pairs.agree("frame") & self._differ_in_more_than_notation(pairs, terms))
        # Only a long problem can gain or lose a "not" by being reworded.
        is_negated = np.bitwise_xor(*pairs.both("choices")) & NEGATION > 0
        alike &= ~(is_negated & (pairs.agree("frame") | (terms.shared < _FEW_TERMS)))
        return alike & ~_choose_otherwise(pairs)

    def _differ_in_more_than_notation(self, pairs: _Pairs, terms: _Overlap) -> Mask:
        """For pairs with one wording. A long problem may gain a word or a bracket, but a short one cannot."""
        is_short = terms.shared < _FEW_TERMS
        other: Mask = ~pairs.agree("prose") & ((terms.swapped > 0) | (is_short & (terms.added > 0)))
        if self._when_in_doubt:
            # A problem with a name changed, or a typo, would still give a blocked one away.
            other |= pairs.swap("prose", "word_count")
            other &= terms.shared < np.where(
                terms.swapped == 1, _SWAPPED_TERM, _FEW_TERMS * np.maximum(terms.swapped, 1)
            )
        other |= is_short & ~pairs.agree("lettering")
        other |= (terms.shared < _MANY_TERMS) & ~pairs.agree("arithmetic")
        return other


def _choose_otherwise(pairs: _Pairs) -> Mask:
    """Whether one asks for the largest and the other for the smallest, or the like."""
    ours, theirs = (choices[:, np.newaxis] for choices in pairs.both("choices"))
    opposed: Mask = ((ours & ~theirs & CHOICE_BITS > 0) & (theirs & ~ours & CHOICE_BITS > 0)).any(axis=1)
    return opposed


def _rest_on_other_figures(pairs: _Pairs) -> Mask:
    """A diagram can be drawn again, and options changed. But where the text has no givens, they are the problem."""
    ours, theirs = pairs.both("figure")
    needed = (pairs.both("givens")[0] == 0) | (np.bitwise_or(*pairs.both("choices")) & POINTS_AT_OPTIONS > 0)
    rests: Mask = (ours != theirs) & (ours != 0) & (theirs != 0) & needed
    return rests


def _sizes(sets: NDArray[np.uint64]) -> NDArray[np.int16]:
    first, *others = np.bitwise_count(sets).T  # A column at a time, since numpy is slow to sum short rows.
    sizes: NDArray[np.int16] = sum(others, first.astype(np.int16))
    return sizes
