"""A cheap filter that finds the few evaluation problems worth comparing with a row.

Texts are squeezed to a skeleton of letters and digits. A row that holds enough of a problem's anchors gets a second
look at the whole skeleton, and is a candidate if it passes.
"""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, count, repeat

import numpy as np

from stream_curate.rules.leaks.anchors import SEPARATOR, WIDE, Anchors
from stream_curate.rules.leaks.answer_forms import rare_spellings
from stream_curate.rules.leaks.spelling import AFTER_DOUBLED, LITERAL_NEWLINE, fold
from stream_curate.rules.leaks.vocabulary import FUNCTIONS

_ALPHANUMERIC = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256))
_NOT_DIGITS = bytes(byte for byte in range(256) if byte not in string.digits.encode())
_DIGITS = re.compile(rb"\d{1,4}")
# Commands are where spellings differ most, so they go, except those that are also typed without a backslash.
_TYPED_BARE = "|".join(sorted({*FUNCTIONS, "pi"}))
_COMMAND = re.compile(
    r"\\(?:(?:frac|right|left|cdot|times|text|angle|circ|over|math)[a-z]*"  # A short cut for the commonest.
    rf"|(?:begin|end)\{{[a-z]*|\\(?!{AFTER_DOUBLED})|{LITERAL_NEWLINE}|(?!{_TYPED_BARE})[a-z]+)".encode()
)
# A problem's skeleton is cut at the words that light rewording replaces and the instructions that a copy may lack.
_INCIDENTAL = re.compile(
    r"(?<![\\a-z])(?:(?:what is|what's|find|compute|determine|calculate|evaluate|simplify)(?: the value of)?"
    r"|solve for(?:\W{1,3}[a-z])?|how many|the number of|suppose that|given that|if)\b"
    r"|计算|求|的值|是多少|等于多少|已知"
    r"|\\tag ?\{[^{}]{0,9}\}|(?<=\s)\(\d\)(?=\s)|_\{> ?0\}"
    r"|(?<=[.?$\]])\s{0,3}(?:express|give|enter|write|round|please) [a-z ]{0,20}your answer[^.]*".encode()
)
_CUT = b"\xfe"

_NARROW = 4
_TINY, _SHORT, _MEDIUM = 16, 48, 110
"""Lengths of skeletons. The shorter a problem, the more of it a row must hold to rule out chance."""
_TILES = 32


class CandidateFilter:
    def __init__(self, wordings: Iterable[str], answers: Sequence[str | None]) -> None:
        """Index the folded wordings of the evaluation problems, and their answers."""
        self._answer_numbers: dict[bytes, int] = {}
        self._answers = np.full(len(answers), -1)
        for number, answer in enumerate(answers):
            for spelling in rare_spellings(answer):
                if self._answers[number] < 0:
                    self._answers[number] = self._answer_numbers.get(spelling, number)
                self._answer_numbers.setdefault(spelling, int(self._answers[number]))
        texts = [_segments(wording) for wording in wordings]
        self._skeletons = [_CUT.join(segments) for segments in texts]
        by_width: dict[int, dict[int, float]] = {}
        for number, segments in enumerate(texts):
            for width, share in _shares(segments).items():
                by_width.setdefault(width, {})[number] = share
        self._anchors = [Anchors(width, texts, shares) for width, shares in by_width.items()]

    def search(self, rows: Sequence[bytes], answers: Sequence[bytes], limit: int) -> dict[int, list[tuple[float, int]]]:
        """Map each row that has candidates to at most `limit` of them as (share held, problem), the likeliest first."""
        skeletons = _row_skeletons(rows) + SEPARATOR
        ends = np.flatnonzero(np.frombuffer(skeletons, dtype=np.uint8) == SEPARATOR[0])
        bounds = [-1, *ends.tolist()]
        row_answers = np.fromiter(map(self._answer_numbers.get, answers, repeat(-2)), np.int64, len(answers))
        found: dict[int, set[tuple[float, int, int]]] = {}
        for anchors in self._anchors:
            for row, problem, anchor_share, same_answer in anchors.pairs(skeletons, ends, row_answers, self._answers):
                wanted, skeleton = self._skeletons[problem], skeletons[bounds[row] + 1 : bounds[row + 1]]
                share = _second_look(wanted, skeleton, anchor_share)
                if share or (share := same_answer and _retells(wanted, skeleton)):
                    ranked = found.setdefault(row, set())
                    ranked.add((-share, -len(wanted), problem))
                    if len(ranked) > limit:
                        ranked.remove(max(ranked))
        return {row: [(-rank, problem) for rank, _, problem in sorted(ranked)] for row, ranked in found.items()}


def _squeeze(lowered: bytes) -> bytes:
    # On a batch numpy deletes bytes twice as fast as `translate`, because it has no branch to mispredict.
    plain = _COMMAND.sub(b"", lowered)
    octets = np.frombuffer(plain.translate(_ALPHANUMERIC), dtype=np.uint8)
    keep = octets != 0
    # "rac{" is a fraction whose decayed "\f" was later removed.
    padded = np.frombuffer(b"   %b " % plain, dtype=np.uint8)
    fours = np.ndarray(len(plain), "<u4", padded, strides=(1,))
    braces = np.flatnonzero((padded[3:] == ord("{")) & (padded[2:-1] == ord("c")))
    for end in braces[fours[braces] == int.from_bytes(b"rac{", "little")].tolist():
        keep[end - 3 : end] = False
    # The zero of "0.5" may be left out.
    points = np.flatnonzero((padded[3:] == ord(".")) & (padded[2:-1] == ord("0")))
    keep[points[(padded[points + 1] - ord("0") > 9) & (padded[points + 4] - ord("0") <= 9)] - 1] = False
    return octets.take(np.flatnonzero(keep)).tobytes()


def _row_skeletons(rows: Sequence[bytes]) -> bytes:
    joined = SEPARATOR.join(rows)
    # numpy is several times quicker at both searches than the methods of `bytes`.
    octets = np.frombuffer(joined, dtype=np.uint8)
    unusual = octets[(octets - ord(" ") > ord("~") - ord(" ")) & (octets != ord("\n"))].tobytes()
    odd = set(compress(count(), unusual.split(SEPARATOR))) if len(unusual) >= len(rows) else set()
    if ((octets[:-1] == ord("<")) & (octets[1:] == ord("/"))).any():
        odd.update(index for index, row in enumerate(rows) if row.find(b"</") >= 0)
    if odd:
        folded = list(rows)
        for index in odd:
            folded[index] = fold(rows[index].decode(errors="ignore")).encode()
        joined = SEPARATOR.join(folded)
    return _squeeze(joined.lower())


def _segments(wording: str) -> list[bytes]:
    lowered = wording.encode(errors="ignore").lower()
    segments = [segment for segment in _squeeze(_INCIDENTAL.sub(_CUT, lowered)).split(_CUT) if segment]
    return segments or [_squeeze(lowered)]


def _shares(segments: list[bytes]) -> dict[int, float]:
    """The widths of a problem's anchors, each with the share that a row must hold."""
    longest, size = max(map(len, segments)), sum(map(len, segments))
    if longest < WIDE or size < _TINY:
        return {min(longest, _NARROW): 0.7} if longest else {}
    # One typo can remove most wide anchors of a short problem, so it has narrow ones as well.
    if size < _SHORT and any(len(part) >= _NARROW and part.translate(None, _NOT_DIGITS) for part in segments):
        return {WIDE: 0.5, _NARROW: 0.7}
    return {WIDE: 0.25 if size < _MEDIUM else 0.22}


def _second_look(wanted: bytes, skeleton: bytes, anchor_share: float) -> float:
    """The share of a problem's skeleton that a row holds, or 0 if the pair is not worth a careful comparison."""
    size = len(wanted)
    digits, row_digits = wanted.translate(None, _NOT_DIGITS), skeleton.translate(None, _NOT_DIGITS)
    has_digits = row_digits.find(digits) >= 0
    if len(skeleton) <= 1.3 * size + 15:
        share = _tile_share(_tiles(wanted), skeleton)
        return share if share >= (0.5 if has_digits or size >= _MEDIUM else 0.7) else 0
    # A much longer row can hold a problem's words by chance, so it must hold the numbers too.
    if not has_digits:
        if size < _SHORT or (size < _MEDIUM and anchor_share < 0.75):
            return 0
        runs = [digits[at : at + 2] for at in range(0, len(digits) - 1, 2)]
        if anchor_share < 0.6 and (len(runs) < 3 or _tile_share(runs, row_digits) < 0.7):
            return 0
    if size < _TINY:
        return float(all(_stands_alone(part, skeleton) for part in wanted.split(_CUT)))
    tiles = _tiles(wanted)
    share = _tile_share(tiles, skeleton)
    needed = 0.55 if size >= _MEDIUM else 0.6 if has_digits and len(digits) > 2 else 0.72
    if share < needed or (len(digits) < 2 and size < _MEDIUM and anchor_share < 0.45):
        return 0
    return share if size >= _MEDIUM or _holds_closely(wanted, digits * has_digits, tiles, skeleton, needed) else 0


def _retells(wanted: bytes, skeleton: bytes) -> float:
    """A laxer second look, for a row that has the problem's own rare answer."""
    if len(wanted) < _SHORT or _tile_share([b"", *_DIGITS.findall(wanted)], skeleton) < 0.7:
        return 0
    share = _tile_share(_tiles(wanted), skeleton)
    return share if share >= 0.3 else 0


def _stands_alone(part: bytes, skeleton: bytes) -> bool:
    """Whether a piece occurs other than at the end of a longer number. An early one may follow a problem's label."""
    at = skeleton.find(part)
    while at > _SHORT and skeleton[at - 1 : at + 1].isdigit():
        at = skeleton.find(part, at + 1)
    return at >= 0


def _holds_closely(wanted: bytes, digits: bytes, tiles: list[bytes], skeleton: bytes, needed: float) -> bool:
    """Whether a problem's pieces stand together somewhere in a row."""
    slack = len(wanted) // 8 + 14 * wanted.count(_CUT)
    starts = {at - wanted.find(tile) for tile in tiles if (at := skeleton.find(tile)) >= 0}
    places = (skeleton[max(start - slack, 0) : max(start + len(wanted) + slack, 0)] for start in starts)
    return any(
        place.translate(None, _NOT_DIGITS).find(digits) >= 0 and _tile_share(tiles, place) >= needed for place in places
    )


@lru_cache(maxsize=256)
def _tiles(wanted: bytes) -> list[bytes]:
    size = 3 if len(wanted) < _SHORT else 5
    step = max(size, len(wanted) // _TILES) if len(wanted) >= _SHORT else 2
    return [part[at : at + size] for part in wanted.split(_CUT) for at in range(0, max(len(part) - size + 1, 1), step)]


def _tile_share(tiles: list[bytes], skeleton: bytes) -> float:
    # `find` is quicker than `in`, which first tries to read its operand as an integer.
    return 1 - list(map(skeleton.find, tiles)).count(-1) / len(tiles)
