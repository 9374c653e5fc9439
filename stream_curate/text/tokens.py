"""Cut problems into tokens that depend little on how their mathematics was typed."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, matching, replaced, strings_of, without
from stream_curate.model.vectors import sparse_positions
from stream_curate.text.spans import (
    Bytes,
    Hashes,
    Lexicon,
    Mask,
    Places,
    are_letters,
    between,
    chunks,
    hashes_of,
    partners,
    ramps,
    span_hashes,
)
from stream_curate.text.spelling import END, respelled


class Kind(IntEnum):
    WORD = 0  # Or one Han character.
    NUMBER = 1
    NUMERAL = 2  # A number in words, which hashes as its digits do. A paraphrase may well add or lose one.
    LETTER = 3
    OPERATOR = 4
    COMMAND = 5
    BRACKET = 6
    STOP = 7  # A full stop, a question mark, a colon or a line break.


@dataclass(frozen=True)
class Tokens:
    """The tokens of row `i` are those from `offsets[i]` to `offsets[i + 1]`."""

    hashes: Hashes
    kinds: NDArray[np.uint8]
    offsets: NDArray[np.intp]

    def where(self, keep: Mask) -> "Tokens":
        kept = np.flatnonzero(keep)
        return Tokens(self.hashes[kept], self.kinds[kept], kept.searchsorted(self.offsets))


DIAGRAM = r"(?s:\[asy\].*?(?:\[/asy\]|$)|\\begin\{tikzpicture\}.*?(?:\\end\{tikzpicture\}|$))"
_NOISE = (
    rf"{DIAGRAM}|\[/?(?:[biu]|list|hide|url|img|color|size|quote|center)(?:=[^\]\n]*)?\]|</?(?:p|br|div|li|ul|ol) ?/?>"
    r"|\\(?:tag|label|[hv]space|phantom)\*?\{[^{}]*\}|\\begin\{(?:array|tabular)\} ?\{[^{}]*\}"
    r"|\\(?:begin|end)\{\w+\*?\}|\^ ?(?:\\circ|\{ ?\\circ ?\})|°|[ckm]m\}?\^\{?[23]\}?|https?://[^\s\])]+"
    r"|\^\{ ?(?:\\[a-z]+ ?\{ ?)?(?:t ?h|st|nd|rd) ?\}+|-th\b|[_^]\{\}"
)

_SILENT = 8
_ROW_END = 9
_UNUSED_BYTE = END - 1
# Words joined by a colon are all read as the first. One with a backslash is known only as a command.
_VOCABULARY = {
    Kind.NUMERAL: """0:zero 1:one:一 2:two:twice:二:两 3:three:thrice:三 4:four:四 5:five:五 6:six:六 7:seven:七
        8:eight:八 9:nine:九 10:ten 11:eleven 12:twelve:dozen 13:thirteen 14:fourteen 15:fifteen 16:sixteen
        17:seventeen 18:eighteen 19:nineteen 20:twenty 30:thirty 40:forty 50:fifty 60:sixty 70:seventy 80:eighty
        90:ninety 100:hundred 1000:thousand""",
    Kind.WORD: "an as at be by do he if in is it me my no of on or so to up us we cm km kg the and not triangle angle",
    Kind.LETTER: "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega",
    Kind.COMMAND: r"sin cos tan cot sec csc log ln lg exp gcd lcm mod:pmod sqrt pi \in \to",
    Kind.OPERATOR: r"/:\div frac *:cdot:\times \le \ge \ne \pm",
    Kind.BRACKET: "(:{:\1 ):}:\2",
    _SILENT: r"""st nd rd th \mathbb \mathbf \mathcal \mathsf \boldsymbol \bf \bar \hat \vec \underline \boxed \item
        \hline""",
}
_ENTRIES = [
    (word, kind, group.split(":")[0])
    for kind, groups in _VOCABULARY.items()
    for group in groups.split()
    for word in group.split(":")
    if not word.isdigit()
]
_WORDS = Lexicon([word for word, _, _ in _ENTRIES])
_WORD_KINDS = np.array([0, *(kind for _, kind, _ in _ENTRIES)], np.uint8)
_WORD_HASHES = hashes_of(["", *(meaning for _, _, meaning in _ENTRIES)])


def _kinds_by_first_byte() -> NDArray[np.uint8]:
    kinds = np.full(256, _SILENT, np.uint8)
    for kind, characters in {
        Kind.WORD: bytes([*range(ord("a"), ord("z") + 1), *range(0xC2, 0xF5)]),
        Kind.NUMBER: b"0123456789",
        Kind.OPERATOR: b"+-*/^=<>|!%",
        Kind.BRACKET: b"()[]{}",
        Kind.STOP: b".?:\n",
        _ROW_END: bytes([END]),
    }.items():
        kinds[list(characters)] = kind
    return kinds


_KINDS = _kinds_by_first_byte()
_HAN_DIGITS = dict(zip("一二两三四五六七八九", (1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_NUMBER = re.compile("(?=D?[十百])(?:(D)百零?)?(?:(D)?(十))?(D)?".replace("D", f"[{''.join(_HAN_DIGITS)}]"))
_FRACTION, _STROKE = hashes_of(["frac", "/"])
_OPENS = np.isin(np.arange(256), list(b"([{\1"))
_WORD = Kind.WORD.value  # Numpy is slow to compare with an enum.


def tokenize(texts: pa.StringArray) -> Tokens:
    r"""Case, diagrams, markup, commas and fonts leave no token. `AB` and `xy` are two letters; `\frac12` is `1/2`."""
    counts = np.zeros(len(texts) + 1, np.intp)
    hashes, kinds = [np.empty(0, np.uint64)], [np.empty(0, np.uint8)]
    for rows, pieces in chunks(without(texts, _NOISE, " ")):
        found = _tokens(respelled(_with_digits(pieces)))
        np.add.at(counts, rows + 1, np.diff(found.offsets))
        hashes.append(found.hashes)
        kinds.append(found.kinds)
    return Tokens(np.concatenate(hashes), np.concatenate(kinds), np.cumsum(counts))


def _with_digits(pieces: pa.StringArray) -> pa.StringArray:
    """Write Chinese numbers from 10 to 999 in digits."""
    if not (data_of(pieces) > 0xE0).any():
        return pieces
    rows = np.flatnonzero(matching(pieces, "十|百"))
    texts = [_HAN_NUMBER.sub(_han_number, pieces[row].as_py()).encode() for row in rows.tolist()]
    return replaced(pieces, rows, strings_of(texts)) if texts else pieces


def _han_number(found: re.Match[str]) -> str:
    hundreds, tens, _, units = (_HAN_DIGITS.get(digit, 0) for digit in found.groups(""))
    return found[0] and f" {100 * hundreds + 10 * (tens or bool(found[3])) + units} "


def _plain_numbers(text: Bytes) -> tuple[Bytes, Mask]:
    """Take the commas out of a respelled text's thousands. Also tell which bytes belong to a number."""
    # The comma is `,`, `{,}` or `,\!`, which by now is a comma and two spaces.
    text = np.frombuffer(bytearray(text.data).replace(b"{,}", b","), np.uint8)
    digits = between(text, "0", "9")
    commas = sparse_positions(digits[:-1] & (text[1:] == ord(","))) + 1
    sizes = np.where((text[commas + 1] == ord(" ")) & (text[commas + 2] == ord(" ")), 3, 1)
    groups = (digits[(commas + sizes)[:, None] + np.arange(4)] == (True, True, True, False)).all(axis=1)
    groups &= ~digits[commas[:, None] - np.arange(1, 5)].all(axis=1)  # Four digits before it make a list.
    if groups.any():
        text[ramps(commas[groups], sizes[groups])] = _UNUSED_BYTE
        text = np.frombuffer(text.tobytes().replace(bytes([_UNUSED_BYTE]), b""), np.uint8)
        digits = between(text, "0", "9")
    digits[1:-1] |= (text[1:-1] == ord(".")) & digits[:-2] & digits[2:]
    return text, digits


def _tokens(text: Bytes) -> Tokens:
    text, starts, sizes = _cut(text)
    hashes, first = span_hashes(text, starts, sizes), text.take(starts)
    kinds = _KINDS.take(first)
    kinds[(kinds == _WORD) & (sizes == 1)] = Kind.LETTER
    known = _WORDS.find(hashes)
    commands = np.flatnonzero((text.take(starts - 1) == ord("\\")) & are_letters(first))
    kinds[commands] = Kind.COMMAND
    escaped = _WORDS.find(span_hashes(text, starts[commands] - 1, sizes[commands] + 1))
    known[commands] = np.where(escaped, escaped, known[commands])
    listed = np.flatnonzero(known > 0)
    hashes[listed], kinds[listed] = _WORD_HASHES[known[listed]], _WORD_KINDS[known[listed]]

    # A dash that joins a word to something is a hyphen.
    dashes = np.flatnonzero(first == ord("-"))
    before, after = ((kinds[at] == _WORD) | (kinds[at] == Kind.NUMERAL.value) for at in (dashes - 1, dashes + 1))
    before &= are_letters(text[starts[dashes] - 1])
    kinds[dashes[are_letters(text[starts[dashes] + 1]) & (before | (after & (sizes[dashes + 1] > 3)))]] = _SILENT

    # Only brackets round a sum or a list can change the meaning.
    ends = np.flatnonzero(kinds == _ROW_END)
    brackets = np.flatnonzero(kinds == Kind.BRACKET.value)
    opening, closing = partners(brackets, _OPENS[first[brackets]], ends)
    parts = np.flatnonzero((first == ord("+")) | (first == ord("-")) | (first == ord(",")))
    idle = parts.searchsorted(opening + 2) >= parts.searchsorted(closing)
    kinds[opening[idle]] = kinds[closing[idle]] = _SILENT

    # The stroke of a fraction stands after its numerator, which is a group, a command or one token.
    fractions = np.flatnonzero(hashes == _FRACTION)
    kinds[fractions] = _SILENT
    numerators = fractions + 1 + (first[fractions + 1] == ord("\\"))
    last = np.arange(len(kinds))
    last[opening] = closing
    strokes = last[numerators[kinds[numerators] != _ROW_END]] + 1
    hashes, kinds = np.insert(hashes, strokes, _STROKE), np.insert(kinds, strokes, Kind.OPERATOR.value)
    return Tokens(hashes, kinds, np.append(0, np.flatnonzero(kinds == _ROW_END))).where(kinds < _SILENT)


def _cut(text: Bytes) -> tuple[Bytes, Places, Places]:
    """The text in lower case, and the start and size of each word, number and sign in it."""
    text, digits = _plain_numbers(text)
    capitals = between(text, "A", "Z")
    text = text | capitals.view(np.uint8) * np.uint8(ord(" "))
    # Alphabets such as Cyrillic take two bytes a letter, and make words as Latin does.
    two_bytes = between(text, "\xc2", "\xdf")
    letters = are_letters(text) | two_bytes
    letters[1:] |= two_bytes[:-1]
    continues = between(text, "\x80", "\xbf")
    continues[1:] |= (letters[1:] & letters[:-1]) | (digits[1:] & digits[:-1])

    # A run of capitals names a figure, and two letters that are no word are a product.
    named = capitals[1:] & capitals[:-1]
    pairs = sparse_positions(letters[:-2] & ~continues[:-2] & continues[1:-1] & ~continues[2:])
    pairs = pairs[(text[pairs - 1] != ord("\\")) & ~two_bytes[pairs]]
    named[pairs[_WORDS.find(span_hashes(text, pairs, np.full(len(pairs), 2))) == 0]] = True
    continues[1:] &= ~named

    borders = np.flatnonzero(~continues)
    first = text.take(borders)
    wanted = np.flatnonzero((first != ord(" ")) & (first != ord("$")))
    starts = borders.take(wanted)
    return text, starts, borders.take(wanted + 1) - starts
