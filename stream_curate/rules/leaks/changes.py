"""Line two statements up, and tell whether one changes a given of the other where they otherwise agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from stream_curate.rules.leaks.statement import BRACKET, LETTER, NUMBER, NUMERAL, SIGNS, Statement, hashed

_NEGATIONS = hashed("- not")
_OPERATIONS = hashed(
    """and or not true false plus minus times divided sum product difference quotient more fewer less half double triple
    increased decreased increases decreases odd even 加 减 乘 除 和 差 积"""
)
_TIGHT_GAP = 3
_FIRM_BLOCK = 4


class Change(IntEnum):
    NONE = 0
    ADDITION = 1  # A formula has a term or a sign more in one text, as it may after a careless transcription.
    EXCHANGE = 2


@dataclass(frozen=True)
class Block:
    """Tokens that the problem has from `start` and the row from `row_start`."""

    start: int
    row_start: int
    size: int


def in_order(ours: Sequence[int], theirs: Sequence[int]) -> int:
    """How many of our tokens they have in the same order."""
    return LCSseq.similarity(ours, theirs)


def aligned(problem: Statement, row: Statement) -> list[Block]:
    """Pairs of tokens are lined up, because single ones also meet by chance."""
    codes: dict[tuple[int, int], int] = {}
    ours, theirs = ([codes.setdefault(pair, len(codes)) for pair in pairwise(one.tokens)] for one in (problem, row))
    blocks, done, row_done = [], 0, 0
    for found in LCSseq.editops(ours, theirs).as_matching_blocks()[:-1]:
        overlap = max(0, done - found.a, row_done - found.b)
        blocks.append(Block(found.a + overlap, found.b + overlap, found.size + 1 - overlap))
        done, row_done = found.a + found.size + 1, found.b + found.size + 1
    return blocks


def change(problem: Statement, row: Statement, blocks: list[Block]) -> Change:
    """The gravest difference. In the closing question, only another number counts."""
    ours, theirs = Counter(problem.tokens[: problem.question]), Counter(row.tokens[: row.question])
    moved = {token for token, count in ours.items() if theirs[token] == count}
    gravest = Change.NONE
    for gap in _gaps(problem, row, blocks):
        numbers = [{token for token, kind in side if kind in (NUMBER, NUMERAL)} for side in gap.sides]
        if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
            return Change.EXCHANGE
        if gap.start < problem.question or problem.question == len(problem.tokens):
            gravest = max(gravest, _in_formula(gap, moved) if gap.in_formula else _in_tight_gap(gap))
    return gravest


@dataclass(frozen=True)
class _Gap:
    start: int
    sides: tuple[list[tuple[int, int]], list[tuple[int, int]]]
    """What the problem and the row have here, as tokens and their kinds."""
    in_formula: bool

    @property
    def tokens(self) -> list[set[int]]:
        return [{token for token, _ in side} for side in self.sides]


def _gaps(problem: Statement, row: Statement, blocks: list[Block]) -> Iterator[_Gap]:
    edges = [Block(0, 0, 0), *blocks, Block(len(problem.tokens), len(row.tokens), 0)]
    for before, after in pairwise(edges):
        ours = range(before.start + before.size, after.start)
        theirs = range(before.row_start + before.size, after.row_start)
        # At either end, what only one text has is a wrapper.
        is_inner = (before.size and after.size) or (ours and theirs)
        if is_inner and before.size + after.size > _FIRM_BLOCK and max(len(ours), len(theirs)) <= _TIGHT_GAP:
            yield _Gap(ours.start, (_tokens(problem, ours), _tokens(row, theirs)), in_formula=False)
        # A formula may run on from the common text, in either direction.
        for block, step in ((before, 1), (after, -1)):
            if block.size and block.size >= min(_FIRM_BLOCK, len(problem.tokens) - 1):
                runs = _run(problem, ours[::step]), _run(row, theirs[::step])
                yield _Gap(ours.start if step > 0 else ours.stop - 1, runs, in_formula=True)


def _tokens(statement: Statement, places: range) -> list[tuple[int, int]]:
    return [(statement.tokens[at], statement.kinds[at]) for at in places]


def _run(statement: Statement, places: range) -> list[tuple[int, int]]:
    """The first of these tokens, as far as they continue an expression."""
    for count, at in enumerate(places):
        if not statement.runs_on(max(at, at - places.step)):
            return _tokens(statement, places[:count])
    return _tokens(statement, places)


def _in_tight_gap(gap: _Gap) -> Change:
    ours, theirs = gap.tokens
    if any(ours & marks and theirs & marks and (ours ^ theirs) & marks for marks in (SIGNS, _OPERATIONS)):
        return Change.EXCHANGE
    return Change.EXCHANGE if ours ^ theirs and ours ^ theirs <= _NEGATIONS else Change.NONE


def _in_formula(gap: _Gap, moved: set[int]) -> Change:
    ours, theirs = gap.tokens
    if (ours - theirs - moved) & SIGNS and (theirs - ours - moved) & SIGNS:
        return Change.EXCHANGE
    extra = (ours ^ theirs) - moved
    kinds = {kind for side in gap.sides for token, kind in side if token in ours ^ theirs}
    # A number beside a letter is most often an index, as in one more term before the dots.
    is_term = extra & SIGNS or (extra and NUMBER in kinds and LETTER not in kinds)
    return Change.ADDITION if is_term or (kinds == {BRACKET} and not (ours and theirs)) else Change.NONE
