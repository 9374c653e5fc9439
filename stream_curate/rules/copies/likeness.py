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
_LONG_FORMULA = 8  # Operations.
# What counts against a pair, in shared terms. The weights were set on labelled pairs and on DeepScaleR.
_SWAPPED_TERM, _ADDED_TERM, _ADDED_NUMBER, _ADDED_OPERATION = 4, 0.5, 2, 0.5
# Where all numbers agree, a shared term counts for more. Where there are none over 2, the terms are mostly stock.
_WITH_SAME_GIVENS, _WITHOUT_GIVENS, _IN_DOUBT = 1.7, 0.85, 1.25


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

    def overlap(self, name: str) -> _Overlap:
        shared, (ours, theirs) = _sizes(np.bitwise_and(*self.both(name))), self.both(f"size of {name}")
        return _Overlap(shared, np.minimum(ours, theirs) - shared, np.abs(ours - theirs))


class Sketches:
    def __init__(self, sketches: Rows, when_in_doubt: bool) -> None:
        """`when_in_doubt` is whether a pair counts as copies where the evidence is even."""
        rows = np.ascontiguousarray(sketches).view(SKETCH)
        self.columns = {name: np.ascontiguousarray(rows[name]) for name in SKETCH.names or ()}
        self.columns |= {f"size of {name}": _sizes(sets) for name, sets in self.columns.items() if sets.ndim > 1}
        self._when_in_doubt = when_in_doubt

    def copies_among(self, ours: Places, theirs: Places) -> tuple[Places, Places]:
        """The pairs of rows that are copies. The cheapest tests come first, since most pairs fail them."""
        pairs = _Pairs(self.columns, ours, theirs)
        pairs = pairs.where(~(pairs.agree("frame") & self._fills_blanks_otherwise(pairs)))
        terms = pairs.overlap("terms")
        pairs = pairs.where((terms.shared > terms.swapped) | pairs.agree("content"))
        if len(pairs.ours):
            same_content = pairs.agree("content") & (pairs.both("content")[0] != 0)
            pairs = pairs.where((same_content | self._are_reworded(pairs)) & ~_rest_on_other_figures(pairs))
        return pairs.ours, pairs.theirs

    def _fills_blanks_otherwise(self, pairs: _Pairs) -> Mask:
        """Whoever rewords a problem changes its wording. The same wording round other content is a template."""
        other = ~pairs.agree("arithmetic") | (pairs.agree("letter_count") & ~pairs.agree("lettering"))
        if not self._when_in_doubt:
            other |= pairs.agree("word_count") & ~pairs.agree("prose")
        return other

    def _are_reworded(self, pairs: _Pairs) -> Mask:
        terms, numbers, operations = map(pairs.overlap, ("terms", "numbers", "operations"))
        givens, _ = pairs.both("givens")
        same_givens = pairs.agree("givens") & (givens != 0) & (terms.shared >= _FEW_TERMS)
        weight = np.where(
            same_givens, _WITH_SAME_GIVENS, np.where(pairs.agree("givens") & (givens == 0), _WITHOUT_GIVENS, 1)
        )
        against = _SWAPPED_TERM * terms.swapped + _ADDED_TERM * terms.added
        against += _ADDED_NUMBER * numbers.added + _ADDED_OPERATION * operations.added
        alike: Mask = against < terms.shared * weight * (_IN_DOUBT if self._when_in_doubt else 1)
        alike &= sum(terms) <= _MOST_TERMS

        # Another sign changes two operations. In a long formula, a single one is more often a matter of notation.
        alike &= (numbers.swapped == 0) & (operations.swapped <= (operations.shared >= _LONG_FORMULA))
        alike &= ~(pairs.agree("shape") & ~pairs.agree("arithmetic"))
        return alike & ~_choose_otherwise(pairs) & ~(pairs.agree("frame") & self._have_other_words(pairs, terms))

    def _have_other_words(self, pairs: _Pairs, terms: _Overlap) -> Mask:
        """In the same wording. A long problem may gain a word, but a short one cannot."""
        is_short = terms.shared < _FEW_TERMS
        other: Mask = ~pairs.agree("prose") & (pairs.agree("word_count") | (terms.swapped > 0) | is_short)
        if self._when_in_doubt:
            other &= terms.shared < _MANY_TERMS * np.maximum(terms.swapped, 1)
        other |= is_short & ~pairs.agree("lettering")
        other |= np.bitwise_xor(*pairs.both("choices")) & NEGATION > 0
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
