"""What one copy of a problem often has and another lacks: diagrams, links, options, a number and a credit.

Only the rows with a cue are looked at. A cue is a few bytes that every extra of its kind has.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import data_of, offsets_of, replaced, strings_of
from stream_curate.model.vectors import sparse_positions
from stream_curate.text.spans import Bytes, Mask, Places, are_letters, between

# A diagram is not sought past the start of another, which keeps the time linear.
_ASYMPTOTE = re.compile(r"\[asy\](?:[^\[]++|\[(?!/?asy\]))*+\[/asy\]")
_TIKZ = re.compile(r"\\begin\{tikzpicture\}(?:[^\\]++|\\(?!(?:begin|end)\{tikzpicture\}))*+\\end\{tikzpicture\}")
_LINK = re.compile(r"https?://[^\s\])]+")
_OPTIONS = [re.compile(rf"{letter}(?<![A-Za-z]{letter})(?:[).:．、）]| \))") for letter in "ABCD"]
_BEFORE_OPTIONS = re.compile(r"(?:\\[a-z]+ ?)?[{(（ ]*\Z")
_LONGEST_BEFORE_OPTIONS = 16
_AFTER_OPTIONS = re.compile(r".*(?:\n[\W_]{0,9}(?:[a-z]{1,9}\W{1,3})?E\W.*)?")
_NUMBER = re.compile(
    r"[#* ]{0,6}(?:(?:Problem|Question|Example|Exercise|Task|例题?) ?[0-9]++(?:\.[0-9]++)*+(?:[.:)．、]|(?=[*\n])"
    r"|(?<=[例题].)|(?<=[例题]..))"
    r"|[0-9]{1,3}(?:\.[0-9]+)?(?:[.)]\s|[、．](?![0-9])))\**"
)
_DIGIT_AFTER_NAME = np.array([5, 8, 9])  # Where the number stands after each of the names in `_NUMBER`.
_REMARK = r"[(\[（]([^()\[\]（）$\\=<>+?^]*)[)\]）]"
_OPENING_REMARK, _CLOSING_REMARK = re.compile(_REMARK), re.compile(rf"[.?:。？]\s*{_REMARK}\.?\Z")
# Any other remark may hold a given.
_CREDIT = re.compile(r"\d ?(?:points?|marks?|pts)\W*\Z|(?i:points:|source|proposed)|\d分\Z|\b(?:19|20)\d\d(?!\d)")
_WORD = re.compile(r"[^\W\d]{3}|分")
_LONGEST_REMARK = 160

Changes = dict[int, str]
"""New texts for some rows."""


def without_figures(problems: pa.StringArray) -> Changes:
    """Leave out diagrams, links and lists of options."""
    return _edited(problems, {}, _figure_cues(problems))


def without_credits(problems: pa.StringArray, earlier: Changes) -> Changes:
    """Also leave out an opening number such as `Problem 7.`, and a remark at either end such as `(15 points)`."""
    changes = {row: _without_closing_credit(_without_opening_credit(text.strip())) for row, text in earlier.items()}
    return _edited(problems, changes, _credit_cues(problems))


def changed(problems: pa.StringArray, changes: Changes) -> pa.StringArray:
    texts = strings_of([text.encode() for text in changes.values()])
    return replaced(problems, np.array(list(changes)), texts) if changes else problems


def rows_with(texts: pa.StringArray, positions: Places) -> Places:
    """The rows that hold these ascending positions of the texts' bytes."""
    offsets = offsets_of(texts)
    found = np.zeros(len(offsets) + 1, np.bool_)
    found[offsets.searchsorted(positions + offsets[0], "right")] = True
    return np.flatnonzero(found[1:])


def texts_at(texts: pa.StringArray, rows: Places) -> Iterator[tuple[int, str]]:
    """For a few rows this is quicker than a call to Arrow."""
    data, offsets = memoryview(texts.buffers()[2] or b""), offsets_of(texts)
    for row, start, end in zip(rows.tolist(), offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True):
        yield row, str(data[start:end], "utf-8")


Cues = Iterator[tuple[Places, Callable[[str], str]]]


def _edited(problems: pa.StringArray, changes: Changes, cues: Cues) -> Changes:
    for rows, edit in cues:
        for row, text in texts_at(problems, rows):
            if len(edited := edit(changes.get(row, text))) < len(text):
                changes[row] = edited
    return changes


def _figure_cues(problems: pa.StringArray) -> Cues:
    data = data_of(problems)
    at = sparse_positions((data == ord("/")) | (data == ord("D")) | (data == ord("z")))
    before, here, after = (data.take(at + step, mode="clip") for step in (-1, 0, 1))
    picture = np.where(here == ord("/"), _among(before, "[:"), (here == ord("z")) & (before == ord("k")))
    yield rows_with(problems, at[picture]), _without_pictures
    ends_option = _among(after, ").:．、）") | (data.take(at + 2, mode="clip") == ord(")"))
    yield rows_with(problems, at[(here == ord("D")) & ~are_letters(before) & ends_option]), _without_options


def _credit_cues(problems: pa.StringArray) -> Cues:
    data, offsets = data_of(problems), offsets_of(problems)
    rows = np.flatnonzero(np.diff(offsets) > _DIGIT_AFTER_NAME[-1])
    starts, ends = offsets[rows] - offsets[0], offsets[rows + 1] - offsets[0] - 1
    numbered = between(data[starts], "0", "9")
    at = np.flatnonzero(numbered)
    numbered[at] = _among(data[starts[at, np.newaxis] + np.arange(1, 4)], ".、．)").any(axis=1)
    named = np.flatnonzero(_among(data[starts], "PQET"))
    numbered[named] = between(data[starts[named, np.newaxis] + _DIGIT_AFTER_NAME], "0", "9").any(axis=1)
    yield rows[numbered | _among(data[starts], "([（#*") | _are_chinese_examples(data, starts)], _without_opening_credit
    ends -= data[ends] == ord(".")
    yield rows[_among(data[ends], ")]）") & (data[ends - 1] != ord("\\"))], _without_closing_credit


def _are_chinese_examples(data: Bytes, starts: Places) -> Mask:
    first, second, _ = "例".encode()
    found: Mask = (data[starts] == first) & (data[starts + 1] == second)
    return found


def _among(data: Bytes, characters: str) -> Mask:
    """Whether each byte is one of those in the characters' UTF-8."""
    return _bytes_of(characters).take(data)


@cache
def _bytes_of(characters: str) -> Mask:
    return np.isin(np.arange(256), list(characters.encode()))


def _without_pictures(text: str) -> str:
    for pattern, cue in ((_ASYMPTOTE, "[asy]"), (_TIKZ, "tikz"), (_LINK, "://")):
        if cue in text:
            text = pattern.sub(" ", text)
    return text


def _without_options(text: str) -> str:
    marks: list[re.Match[str]] = []
    for option in _OPTIONS:
        if not (mark := option.search(text, marks[-1].end() if marks else 0)):
            return text
        marks.append(mark)
    # A point's name can look like a mark. So the list starts at the last A before its B, and its marks must be alike.
    *_, first = _OPTIONS[0].finditer(text, marks[0].start(), marks[1].start())
    if len({mark[0][1:] for mark in (first, *marks[1:])}) > 1:
        return text
    before = _BEFORE_OPTIONS.search(text, max(0, first.start() - _LONGEST_BEFORE_OPTIONS), first.start())
    after = _AFTER_OPTIONS.match(text, marks[-1].end())
    return f"{text[: before.start()]} {text[after.end() :]}" if before and after else text


def _without_opening_credit(text: str) -> str:
    if number := _NUMBER.match(text):
        text = text[number.end() :].lstrip()
    remark = _OPENING_REMARK.match(text, 0, _LONGEST_REMARK)
    return text[remark.end() :] if remark and _is_credit(remark[1]) else text


def _without_closing_credit(text: str) -> str:
    remark = _CLOSING_REMARK.search(text, max(0, len(text) - _LONGEST_REMARK)) if text[-1:] in ")]）." else None
    return text[: remark.start() + 1] if remark and _is_credit(remark[1]) else text


def _is_credit(remark: str) -> bool:
    return bool(_CREDIT.search(remark) and _WORD.search(remark))
