"""A problem as the judge reads it: its tokens, and which of them are givens."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import strings_of, without
from stream_curate.text.spans import hashes_of
from stream_curate.text.tokens import DIAGRAM, Kind, tokenize

WORD, NUMBER, NUMERAL, LETTER, OPERATOR, COMMAND, BRACKET = range(Kind.STOP)


def hashed(words: str) -> frozenset[int]:
    return frozenset(hashes_of(words.split()).tolist())


SMALL_NUMBERS = hashed("0 1 2")
"""Indices and bounds, which come and go in a retelling."""
SIGNS = hashed(r"+ - * / ^ ! < > \le \ge \ne sqrt sin cos tan cot log ln cup cap binom lfloor lceil")
SPOKEN_SIGNS = hashed("plus minus times")
_TIMES, _EQUALS, _ARTICLE = hashes_of(["*", "=", "a"]).tolist()
_ASKERS = hashed("find what compute determine calculate evaluate how solve simplify 求 问")
_RECASTS = hashed("written expressed form format relatively coprime lowest")
_ENGLISH = hashed(
    """an the of is are was were be been to for in on at by with as that this these those it its there and or then so
    such if when where which given suppose assume let consider we you he she his her they their them do does did has
    have had can will would must may please also from into than value values many much number numbers all each every any
    some possible following equal equals expression answer form express your who integer integers positive real"""
)
_FILLERS = (
    _ASKERS | _ENGLISH | hashed("的 是 为 则 试 请 值 多 少 已 知 设 若 如 果 那 么 了 出 等 于 且 有 个 中 在 使 得")
)
_TRUTHS = hashed("true false")
_LOGIC = _TRUTHS | hashed("not and or xor")
_FEWEST_GIVENS = 2
_WORDS_FOR_AN_ENGLISH_ONE = 6

# Options are no givens: a problem keeps its identity without them, and unrelated problems share them.
_OPTION = r"(?:\\(?:text|math)[a-z]*\s*\{{\s*)?(?:\(\s*{0}\s*\)|\b{0}[.):：．]|（{0}）|\(\\[a-z]+\{{{0}\}}\))"
_OPTIONS = rf"(?s)(\d.*?){'.+?'.join(map(_OPTION.format, 'ABCD'))}[^\n]*(?:\s*{_OPTION.format('E')}[^\n]*)?"
# The numbers of list items and of equations.
_LABELS = r"(?m)^\s*(?:\d[.)]|-) +|(?:^|[\s$;:；：]|\\q?quad)[(（]\d[)）]"
_SHOUTED = re.compile(r" [A-Z]{3,} [A-Z]{2,} [A-Z]{2}")  # These capitals are words, and not the names of points.
_DIGITS = re.compile(r"[0-9]+")


@cache
def _marks(kinds: tuple[int, ...]) -> bytes:
    """A table for `bytes.translate` that gives 1 for these kinds and 0 for the others."""
    return bytes(kind in kinds for kind in range(256))


def grams(tokens: list[int]) -> set[tuple[int, ...]]:
    """Each run of three tokens. A shorter text is one run."""
    return set(zip(tokens, tokens[1:], tokens[2:], strict=False)) or ({tuple(tokens)} if tokens else set())


@dataclass(frozen=True)
class Statement:
    text: str
    tokens: list[int]
    kinds: bytes
    pauses: list[bool]
    """Whether a sentence or a line ends before each token. There is one more, for the end of the text."""

    def of_kinds(self, *kinds: int, start: int = 0, end: int | None = None) -> list[int]:
        return list(compress(self.tokens[start:end], self.kinds[start:end].translate(_marks(kinds))))

    @cached_property
    def recast(self) -> list[int]:
        """Where "can be written as m/n" and its sentence start, if the text ends by asking for such a form."""
        if _RECASTS.isdisjoint(self.tokens):
            return []
        sentences = list(compress(range(len(self.tokens)), self.pauses))
        cues = [at for at in range(sum(sentences[-2:-1]), len(self.tokens)) if self.tokens[at] in _RECASTS]
        return cues and [cues[0], max(at for at in sentences if at <= cues[0])]

    @cached_property
    def question(self) -> int:
        """Where the closing question starts, if most of the mathematics comes before it. Otherwise, the end."""
        size, backwards = len(self.tokens), self.tokens[::-1]
        asked = [size - 1 - backwards.index(token) for token in _ASKERS.intersection(backwards)]
        marks = self.kinds.translate(_marks((NUMBER, NUMERAL, OPERATOR)))
        enough = max(marks.count(1) / 2, _FEWEST_GIVENS)
        starts = (max(asked, default=size), *self.recast)
        return min((at for at in starts if marks.count(1, 0, at) >= enough), default=size)

    @cached_property
    def grams(self) -> set[tuple[int, ...]]:
        return grams(self.tokens)

    @cached_property
    def numbers(self) -> frozenset[int]:
        """In digits or in words."""
        return frozenset(self.of_kinds(NUMBER, NUMERAL))

    @cached_property
    def wording(self) -> list[int]:
        return [token for token in self.of_kinds(WORD) if token not in _ASKERS]

    @cached_property
    def words(self) -> frozenset[int]:
        """Without those that any problem may have."""
        return frozenset(self.wording) - _FILLERS

    @cached_property
    def is_foreign(self) -> bool:
        english = sum(map(_ENGLISH.__contains__, self.wording))
        return (english + 1) * _WORDS_FOR_AN_ENGLISH_ONE <= len(self.wording)

    def formulas(self, end: int | None = None) -> list[int]:
        """The tokens that a translation keeps."""
        tokens = self.of_kinds(NUMBER, LETTER, OPERATOR, COMMAND, end=end)
        return [token for token in tokens if token not in (_EQUALS, _ARTICLE)]

    def givens(self, start: int = 0, end: int | None = None) -> list[int]:
        """The numbers and the operations, in order."""
        pairs = zip(self.tokens[start:end], self.kinds[start:end], strict=True)
        return [
            token for token, kind in pairs if kind == NUMBER or token in SIGNS or (kind == OPERATOR and token in _LOGIC)
        ]

    def runs_on(self, at: int) -> bool:
        """Whether the token at this place continues an expression that the one before it is part of."""
        return not self.pauses[at] and all(
            self.kinds[place] not in (WORD, NUMERAL) or self.tokens[place] in SPOKEN_SIGNS for place in (at - 1, at)
        )

    @property
    def diagram(self) -> set[str]:
        """The numbers in the code that draws its figures."""
        return set(_DIGITS.findall(self.text.partition("[asy]")[2].rpartition("[/asy]")[0]))


def bare(texts: pa.StringArray) -> pa.StringArray:
    """The texts without diagrams, options and labels."""
    return without(without(without(texts, DIAGRAM, " "), _OPTIONS, r"\1"), _LABELS, "\n")


def statements(texts: pa.StringArray) -> list[Statement]:
    written = texts.to_pylist()
    if any(map(_SHOUTED.search, written)):
        texts = strings_of([(text.lower() if _SHOUTED.search(text) else text).encode() for text in written])
    found = tokenize(bare(texts))
    # A multiplication sign is needed only between two numbers.
    firm = (found.kinds == NUMBER) | (found.kinds == NUMERAL)
    inner = np.ones(len(firm) + 1, np.bool_)
    inner[found.offsets] = inner[found.offsets - 1] = False
    found = found.where((found.hashes != _TIMES) | (np.roll(firm, 1) & np.roll(firm, -1) & inner[:-1]))
    is_stop = found.kinds == Kind.STOP.value
    pauses = np.roll(is_stop, 1)[~is_stop].tolist()
    found = found.where(~is_stop)
    tokens, kinds = found.hashes.tolist(), found.kinds.tobytes()
    read = []
    for text, (start, end) in zip(written, pairwise(found.offsets.tolist()), strict=True):
        own, own_kinds = tokens[start:end], kinds[start:end]
        if not _TRUTHS.isdisjoint(own) and sum(map(own.count, _TRUTHS)) >= _FEWEST_GIVENS:
            # Words are the operators of a Boolean expression.
            own_kinds = bytes(OPERATOR if token in _LOGIC else kind for token, kind in zip(own, own_kinds, strict=True))
        read.append(Statement(text, own, own_kinds, [True, *pauses[start + 1 : end], True]))
    return read
