"""What one copy of a problem often has and another lacks: diagrams, links, options, a number and a credit.

Each pattern is tried only on the rows with a cue, which is a few bytes that every match of it has.
"""

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import data_of, matching, offsets_of, replaced, take
from stream_curate.model.vectors import sparse_positions
from stream_curate.text.spans import Bytes, Mask, Places, are_letters, between
from stream_curate.text.tokens import without

_PICTURES = r"(?s:\[asy\].*?\[/asy\]|\\begin\{tikzpicture\}.*?\\end\{tikzpicture\})|https?://[^\s\])]+"
_OPTION = r"(?:\bX[).:．、]|\{X\}|\( X \))"
_A_TO_D = "(?s:.+?)".join(_OPTION.replace("X", letter) for letter in "ABCD")
_OPTIONS = rf"(?:\\[a-z]+ ?\{{? ?)?[(（]?{_A_TO_D}[^\n]*(?:\n\W*(?:[a-z]+\W+)?E\W[^\n]*)?"
_NUMBER = r"^(?:(?:Problem|Question|Example|Exercise|Task) [0-9][0-9.]*[.:)]|[0-9]+(?:\.[0-9]+)?[.、．]\s)"
_REMARK = r"[.?:。？]\s*[(\[（][^()\[\]（）$\\=<>+?^]*[)\]）]\.?$"
_DIGIT_AFTER_NAME = np.array([5, 8, 9])  # Where the number stands after each of the names in `_NUMBER`.


def rows_with(texts: pa.StringArray, positions: Places) -> Places:
    """The rows that hold these ascending positions of the texts' bytes."""
    offsets = offsets_of(texts)
    rows = (offsets - offsets[0]).searchsorted(positions, "right") - 1
    found: Places = rows[np.diff(rows, prepend=-1) > 0]
    return found


def statements(problems: pa.StringArray) -> tuple[Places, pa.StringArray]:
    """The rows that may have extras, and those rows without them."""
    cues = [*_figure_cues(problems), *_credit_cues(problems)]
    rows = np.flatnonzero(np.bincount(np.concatenate(cues)))
    return rows, without_credits(without_figures(take(problems, rows)))


def without_figures(problems: pa.StringArray) -> pa.StringArray:
    """Leave out diagrams, links and lists of options."""
    pictures, options = _figure_cues(problems)
    return _without(_without(problems, pictures, _PICTURES), options, _OPTIONS)


def without_credits(problems: pa.StringArray) -> pa.StringArray:
    """Leave out an opening number such as `Problem 7.`, and a closing remark such as `(15 points)`."""
    numbered, closed = _credit_cues(problems)
    return _without(_without(problems, numbered, _NUMBER), closed, _REMARK)


def _figure_cues(problems: pa.StringArray) -> tuple[Places, Places]:
    data = data_of(problems)
    at = sparse_positions((data == ord("/")) | (data == ord("D")) | (data == ord("z")))
    before, here, after = (data.take(at + step, mode="clip") for step in (-1, 0, 1))
    picture = np.where(here == ord("/"), _among(before, "[:"), (here == ord("z")) & (before == ord("k")))
    option = (here == ord("D")) & ~are_letters(before) & (_among(after, ").:}．、") | (after == before))
    return rows_with(problems, at[picture]), rows_with(problems, at[option])


def _credit_cues(problems: pa.StringArray) -> tuple[Places, Places]:
    data, offsets = data_of(problems), offsets_of(problems)
    rows = np.flatnonzero(np.diff(offsets) > _DIGIT_AFTER_NAME[-1])
    starts, ends = offsets[rows] - offsets[0], offsets[rows + 1] - offsets[0] - 1
    numbered = between(data[starts], "0", "9")
    named = np.flatnonzero(_among(data[starts], "PQET"))
    numbered[named] = between(data[starts[named, np.newaxis] + _DIGIT_AFTER_NAME], "0", "9").any(axis=1)
    ends -= data[ends] == ord(".")
    return rows[numbered], rows[_among(data[ends], ")]）") & (data[ends - 1] != ord("\\"))]


def _among(data: Bytes, characters: str) -> Mask:
    """Whether each byte is one of those in the characters' UTF-8."""
    wanted = np.zeros(256, np.bool_)
    wanted[list(characters.encode())] = True
    return wanted.take(data)


def _without(texts: pa.StringArray, rows: Places, pattern: str) -> pa.StringArray:
    # Telling whether a text matches is much quicker than finding where.
    if len(rows) and len(rows := rows[matching(take(texts, rows), pattern)]):
        return replaced(texts, rows, without(take(texts, rows), pattern, " "))
    return texts
