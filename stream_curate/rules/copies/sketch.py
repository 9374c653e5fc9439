"""Making the sketches of a batch of problems."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, offsets_of, take
from stream_curate.rules.copies import words
from stream_curate.rules.copies.layout import BIT_OF_WORD, SAMPLES, SKETCH
from stream_curate.sort.runs import Rows
from stream_curate.text.extras import changed, without_credits, without_figures
from stream_curate.text.hashing import bit_sets, mixed, row_sums, sequence_hashes, set_hashes, top_half
from stream_curate.text.spans import MIX, Hashes, Lexicon, Mask, Places, hashes_of
from stream_curate.text.tokens import Kind, Tokens, tokenize

_MEANINGS = {word: word for word in (*words.IDLE, *words.WORDING)} | {
    word: group[0] for group in words.SYNONYMS for word in group
}
_WORDS = Lexicon(list(_MEANINGS))
# These four are indexed by what `_WORDS.find` returns.
_MEANING = hashes_of(["", *_MEANINGS.values()])
_IS_IDLE = np.isin(["", *_MEANINGS], words.IDLE)
_IS_WORDING = np.isin(["", *_MEANINGS], words.WORDING)
_ALTERNATIVE = np.array([0, *(BIT_OF_WORD.get(word, 0) for word in _MEANINGS)], np.uint64)

_A, _PLUS, _MINUS, _TIMES, _OVER, _ZERO, _ONE, _TWO = hashes_of(["a", "+", "-", "*", "/", "0", "1", "2"])
_BLANK = MIX
_LETTER_BITS = 7
_BYTE_HASHES = mixed(np.array([byte * (byte > 127 or chr(byte).isalnum()) for byte in range(256)], np.uint64))


@dataclass(frozen=True)
class _Content:
    hashes: Hashes  # Synonyms have one.
    kinds: NDArray[np.uint8]
    rows: Places
    offsets: Places

    def where(self, keep: Mask) -> Self:
        at = np.flatnonzero(keep)
        return type(self)(self.hashes.take(at), self.kinds.take(at), self.rows.take(at), at.searchsorted(self.offsets))

    def are(self, *kinds: Kind) -> Mask:
        found: Mask = np.uint8(1) << self.kinds & sum(1 << kind for kind in kinds) > 0
        return found

    def in_order(self, hashes: Hashes) -> NDArray[np.uint32]:
        return top_half(sequence_hashes(hashes, self.offsets))


def sketches_of(problems: pa.StringArray) -> Rows:
    sketches = np.zeros(len(problems), SKETCH)
    if bare := without_figures(problems):
        at = np.array(list(bare))
        sketches["figure"][at] = _byte_sums(take(problems, at)) - _byte_sums(take(changed(problems, bare), at))
    content, joined = _read_wording(tokenize(changed(problems, without_credits(problems, bare))), sketches)

    sketches["content"] = sequence_hashes(content.hashes, content.offsets)
    blanked = np.where(content.are(Kind.NUMBER, Kind.NUMERAL, Kind.OPERATOR), _BLANK, content.hashes)
    sketches["shape"] = content.in_order(blanked)
    is_word = content.are(Kind.WORD)
    prose = content.where(is_word)
    sketches["prose"], sketches["word_count"] = prose.in_order(prose.hashes), np.diff(prose.offsets)
    _read_numbers(content.where(content.are(Kind.NUMBER, Kind.NUMERAL)), sketches)
    pairs, pair_rows = _read_formulas(content, joined, sketches)

    singles = content.where(content.are(Kind.WORD, Kind.NUMBER, Kind.NUMERAL, Kind.COMMAND))
    terms, rows = np.append(singles.hashes, pairs), np.append(singles.rows, pair_rows)
    sketches["terms"] = bit_sets(terms, rows, sketches["terms"].shape)
    for name in SAMPLES:
        terms = terms * MIX
        lowest = np.full(len(problems), ~np.uint64(0))
        np.minimum.at(lowest, rows, terms)
        sketches[name] = top_half(lowest)
    return sketches


def _read_wording(tokens: Tokens, sketches: Rows) -> tuple[_Content, Mask]:
    """Fill in the frames and choices. Returns the tokens that are left, and which directly follow the one before."""
    rows = np.repeat(np.arange(len(sketches)), np.diff(tokens.offsets))
    opens_row = np.diff(rows, prepend=-1) > 0
    hashes, kinds = tokens.hashes.copy(), tokens.kinds
    numbers = _WORDS.find(hashes)
    known = np.flatnonzero(numbers > 0)
    numbers = numbers[known]
    hashes[known] = _MEANING[numbers]
    naming = np.flatnonzero(_ALTERNATIVE[numbers] > 0)
    np.bitwise_or.at(sketches["choices"], rows[known[naming]], _ALTERNATIVE[numbers[naming]])

    is_wording, is_idle = np.zeros(len(rows), np.bool_), kinds == Kind.STOP.value
    is_wording[known], is_idle[known] = _IS_WORDING[numbers], _IS_IDLE[numbers]
    # An `a` with no formula beside it is the article.
    in_formula = (kinds != Kind.WORD.value) & (kinds != Kind.NUMERAL.value) & ~is_idle
    at = np.flatnonzero(hashes == _A)
    follows = in_formula[at - 1] & ~opens_row[at]
    leads = (in_formula & (kinds != Kind.NUMBER.value) & ~opens_row).take(at + 1, mode="wrap")
    is_idle[at[~follows & ~leads]] = True
    # A dash before a word is no minus sign.
    at = np.flatnonzero(hashes[:-1] == _MINUS)
    is_idle[at[(kinds[at + 1] == Kind.WORD.value) & ~opens_row[at + 1]]] = True

    is_content = ~(is_wording | is_idle)
    everything = _Content(hashes, kinds, rows, tokens.offsets)
    spoken = everything.where(~is_idle)
    is_blank = is_content[~is_idle]
    in_frame = ~(is_blank & np.roll(is_blank, 1)) | (np.diff(spoken.rows, prepend=-1) > 0)
    frame = spoken.where(in_frame)
    sketches["frame"] = frame.in_order(np.where(is_blank[in_frame], _BLANK, frame.hashes))
    return everything.where(is_content), (np.roll(is_content, 1) & ~opens_row)[is_content]


def _read_numbers(numbers: _Content, sketches: Rows) -> None:
    is_small = (numbers.hashes == _ZERO) | (numbers.hashes == _ONE) | (numbers.hashes == _TWO)
    givens = numbers.where(~is_small)
    sketches["givens"] = top_half(set_hashes(givens.hashes, givens.rows, len(sketches)))
    # `One` and `two` come and go with the wording.
    firm = numbers.where(~is_small | numbers.are(Kind.NUMBER))
    sketches["numbers"] = bit_sets(firm.hashes, firm.rows, sketches["numbers"].shape)


def _read_formulas(content: _Content, joined: Mask, sketches: Rows) -> tuple[Hashes, Places]:
    """Fill in what describes the formulas. Returns the pairs of neighbours in formulas, and their rows."""
    is_word = content.are(Kind.WORD)
    # Where a product's or a quotient's sign stands, or whether it does, depends on the notation.
    is_product = (content.hashes == _TIMES) & ~np.roll((content.hashes == _MINUS) & joined, -1)
    kept = ~(is_word | is_product | (content.hashes == _OVER))
    formulas = content.where(kept)
    is_letter = formulas.are(Kind.LETTER)
    letters, others = formulas.where(is_letter), formulas.where(~is_letter)
    sketches["lettering"], sketches["letter_count"] = letters.in_order(_first_places(letters)), np.diff(letters.offsets)
    quotients = row_sums((content.hashes == _OVER) * MIX, content.offsets)
    sketches["arithmetic"] = others.in_order(others.hashes) + top_half(quotients)
    sketches["arithmetic_count"] = np.diff(others.offsets)
    is_index = np.roll(content.are(Kind.LETTER), 1) & joined
    is_sign = (content.hashes == _PLUS) | (content.hashes == _MINUS)
    signed = content.where(is_sign | (content.are(Kind.NUMBER, Kind.NUMERAL) & ~is_index))
    sketches["signed_numbers"] = signed.in_order(signed.hashes)

    stretches = np.cumsum(is_word | ~joined)[kept]
    at = np.flatnonzero(~formulas.are(Kind.BRACKET, Kind.NUMERAL))
    paired = np.flatnonzero(np.diff(stretches[at]) == 0)
    left, right = at[paired], at[paired + 1]
    rows, is_operator = formulas.rows[left], formulas.are(Kind.OPERATOR)
    at = np.flatnonzero(is_operator[left] | is_operator[right])
    operations = _pairs(np.where(is_letter, _BLANK, formulas.hashes), left[at], right[at])
    sketches["operations"] = bit_sets(operations, rows[at], sketches["operations"].shape)
    return _pairs(formulas.hashes, left, right), rows


def _first_places(letters: _Content) -> Hashes:
    """For each letter, its first place among the letters of its row. Renaming the letters does not change that."""
    places = np.arange(len(letters.rows))
    slots = letters.rows << _LETTER_BITS | (letters.hashes >> np.uint64(64 - _LETTER_BITS)).view(np.intp)
    first = np.full(len(letters.offsets) << _LETTER_BITS, len(places))
    np.minimum.at(first, slots, places)
    found: Places = first[slots] - letters.offsets[letters.rows]
    return found.view(np.uint64)


def _pairs(hashes: Hashes, left: Places, right: Places) -> Hashes:
    return mixed(hashes[left] * MIX + hashes[right])


def _byte_sums(texts: pa.StringArray) -> Hashes:
    """A hash of each text's letters and digits, in any order, so that the hashes of its parts add up to it."""
    data, offsets = data_of(texts), offsets_of(texts).astype(np.intp)
    return row_sums(_BYTE_HASHES.take(data), offsets - offsets[0])
