"""Line up the tokens of two problems and return the places where they differ."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from stream_curate.rules.leaks.tokens import Kind, Token

_QUICK_ABOVE = 250_000
_LONGEST_JOIN = 40


@dataclass(frozen=True)
class Gap:
    """Unmatched tokens of the evaluation problem (`old`) and of the row (`new`) between two matches."""

    old: range
    new: range


def align(old: list[Token], new: list[Token]) -> list[Gap]:
    """Return the gaps in order, or none if nothing matches. The first and last, perhaps empty, are the margins."""
    old_texts, new_texts = [token.text for token in old], [token.text for token in new]
    blocks = _trim(_matches(old_texts, new_texts), old)
    if not blocks:
        whole = Gap(range(len(old)), range(len(new)))
        rest = _peel(whole, old, new, forward=True)
        return [] if rest == whole else [Gap(range(0), range(0)), rest]
    edges = [(0, 0, 0), *blocks, (len(old), len(new), 0)]
    gaps = [Gap(range(i + size, k), range(j + size, m)) for (i, j, size), (k, m, _) in pairwise(edges)]
    inner = [_peel(_peel(gap, old, new, forward=True), old, new, forward=False) for gap in gaps[1:-1]]
    head, tail = _peel(gaps[0], old, new, forward=False), _peel(gaps[-1], old, new, forward=True)
    return [head, *(gap for gap in inner if gap.old or gap.new), tail]


def _matches(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    offset = _likely_start(old, new) if len(new) > 2 * len(old) + 200 else 0
    new = new[offset : offset + 2 * len(old) + 200]
    # The exact search is quadratic. Long texts give up matches that consist of their commonest tokens alone.
    quick = len(old) * len(new) > _QUICK_ABOVE
    same = _shared_start(old, new) if quick else 0
    found = SequenceMatcher(None, old[same:], new[same:], autojunk=quick).get_matching_blocks()
    blocks = [(0, offset, same)] + [(same + i, offset + same + j, size) for i, j, size in found]
    return [block for block in blocks if block[2]]


def _likely_start(old: list[str], new: list[str]) -> int:
    """Where in a much longer row to look, by the votes of three-token runs."""
    width = min(3, len(old))
    places = {tuple(old[i : i + width]): i for i in range(len(old) - width + 1)}
    runs = (tuple(new[j : j + width]) for j in range(len(new)))
    votes = Counter(j - places[run] for j, run in enumerate(runs) if run in places)
    return max(0, votes.most_common(1)[0][0] - len(old) // 2 - 100) if votes else 0


def _trim(blocks: list[tuple[int, int, int]], old: list[Token]) -> list[tuple[int, int, int]]:
    """Drop chance matches at either end, which would pull a credit or an instruction into the problem."""

    def stray(block: tuple[int, int, int], neighbour: tuple[int, int, int]) -> bool:
        start, _, size = block
        weight = sum(token.kind is not Kind.FILLER for token in old[start : start + size])
        shift = abs((block[1] - block[0]) - (neighbour[1] - neighbour[0]))
        return shift > 3 and (weight == 0 or (weight == 1 and shift > 8))

    while len(blocks) > 1 and stray(blocks[0], blocks[1]):
        blocks = blocks[1:]
    while len(blocks) > 1 and stray(blocks[-1], blocks[-2]):
        blocks = blocks[:-1]
    return blocks


def _peel(gap: Gap, old: list[Token], new: list[Token], forward: bool) -> Gap:
    """Shrink one end of a gap past whatever differs only in spacing or by a typo."""
    step = 1 if forward else -1
    left, right = gap.old[::step], gap.new[::step]
    while left and right:
        used = _joined([old[i] for i in left[:_LONGEST_JOIN]], [new[j] for j in right[:_LONGEST_JOIN]], step)
        if used is None and alike(old[left[0]], new[right[0]]):
            used = 1, 1
        if used is None:
            break
        left, right = left[used[0] :], right[used[1] :]
    if forward:
        return Gap(left, right)
    return Gap(range(gap.old.start, gap.old.start + len(left)), range(gap.new.start, gap.new.start + len(right)))


def _joined(old: list[Token], new: list[Token], step: int) -> tuple[int, int] | None:
    """How many tokens of each side spell the same string, as "x y" and "xy" do."""
    left, right = old[0].text[::step], new[0].text[::step]
    i = j = 1
    while left != right:
        if right.startswith(left) and i < len(old):
            left, i = left + old[i].text[::step], i + 1
        elif left.startswith(right) and j < len(new):
            right, j = right + new[j].text[::step], j + 1
        else:
            return None
    # (1, 23) is not (12, 3).
    return None if left.isdigit() and min(i, j) > 1 else (i, j)


def alike(one: Token, other: Token) -> bool:
    """Whether two tokens are the same word, up to a synonym or a typo."""
    if one.meaning == other.meaning:
        return True
    short, long = sorted((one.text, other.text), key=len)
    if len(long) < 2 or len(long) - len(short) > 2 or len(set(long) ^ set(short)) > 4:
        return False
    if not (short.isalpha() and long.isalpha() and long.isascii()):
        return False
    kinds = (one.kind, other.kind)
    # A slip of the finger makes a word that the vocabulary does not know; "even" for "seven" is none.
    if Kind.WORD not in kinds and not (Kind.FILLER in kinds and len(long) <= 4 and Kind.NUMBER not in kinds):
        return False
    # The same start keeps "regular" apart from "irregular".
    return _within(short, long, 2 if len(short) >= 6 and short[:2] == long[:2] else 1)


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _within(one: str, other: str, edits: int) -> bool:
    same = _shared_start(one, other)
    one, other = one[same:], other[same:]
    if not one or not other or not edits:
        return max(len(one), len(other)) <= edits
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(_within(left, right, edits - 1) for left, right in rests)
