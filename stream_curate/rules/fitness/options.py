"""Problems that list options, or ask to pick from options that they lack."""

import re
from collections import defaultdict
from itertools import pairwise, takewhile

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import bytes_in, matching, take
from stream_curate.rules.fitness.row import Check, Row
from stream_curate.text.questions import requests

# `(A)`, `A.`, `A、`, `\textbf{(A) }`, `a)`, or a bare letter that starts a line.
_MARKER = re.compile(
    r"(?P<letter>[A-D]|[a-d](?= ?\)))(?<![A-Za-z_^'\\+=/-].)(?: ?[$}*]{0,2} ?(?P<close>[.)）\]:：、．])"
    r"|(?<=\n.) (?![=&:]))"
)
_OPENING = ("(", "（", "[", "( ")
_LINE_START = re.compile(r"(?:\n|<br ?/?>)[ *$(（-]{0,4}(?:\\[a-z]{4,6} ?\{\(?)?\Z")
_NAMES_A_THING = re.compile(
    r"(?:\b(?:points?|vertex|at|to|and|from|on|in|of|than|with|by|for|angle|triangle)|[a-zA-Z],|[、点和与]) ?\$?\Z"
    r"|[A-Za-z]\(\Z"
)
_QUESTION = re.compile(r"\b(?:what|which|how|who|find|determine|compute|calculate)\b|求|多少|谁")
_FEWEST_OPTIONS, _MOST_OPTIONS = 3, 10
_LONGEST_OPTION = 400  # Characters.
_LONGEST_SMALL_OPTION = 40  # Small letters also number the parts of a problem, which are longer.

_PICKING = re.compile(
    r"which (?:one |ones |\w{1,20} )?of (?:these|the (?:following|options|choices|statements))\b"
    r"|which (?:option|statement|answer choice)"
    r"|(?:of|among) the following\b[^.?]{0,150}(?:\bwhich\b|\bthe (?:ones? |true|false|(?:in)?correct))"
    r"|correct (?:option|statement|choice|conclusion|proposition)s? (?:is|are|among)"
    r"|(?:下列|以下|下面)[^。]{0,60}(?:的是|哪)"
)
_LIST_START = re.compile(r"[?？:：\n]|是")
_LIST_BREAK = re.compile(r"[,，;；、\n①-⑩]| or ")


def lists_options(row: Row) -> bool:
    """Look for A, B, C and so on in turn, all marked in one way."""
    text = row.text.replace("quad", "quad ")
    runs: dict[tuple[bool, str | None, bool], list[re.Match[str]]] = defaultdict(list)
    found = []
    for marker in _MARKER.finditer(text):
        letter = marker["letter"]
        style = (text.endswith(_OPENING, 0, marker.start()), marker["close"], letter.isupper())
        run, place = runs[style], "abcd".index(letter.lower())
        if place == 0:
            runs[style] = [marker]
        elif place == len(run) and marker.start() - run[-1].end() <= _LONGEST_OPTION:
            run.append(marker)
            if len(run) == 3:
                found.append(run)
    return any(_are_options(run, text) for run in found[-4:])


def _are_options(run: list[re.Match[str]], text: str) -> bool:
    befores = [text[max(0, marker.start() - 16) : marker.start()] for marker in run]
    on_own_lines = all(map(_LINE_START.search, befores[1:]))
    in_capitals = run[0]["letter"] == "A"
    if len(run) < 4 and not (in_capitals and (on_own_lines or befores[0].endswith(_OPENING))):
        return False
    items = [text[marker.end() : after.start()].lower() for marker, after in pairwise(run)]
    if not on_own_lines and (sum(map(bool, map(_NAMES_A_THING.search, befores))) > 1 or not all(map(str.strip, items))):
        return False  # These letters name points, events or people.
    if sum(map(requests, items)) > 1:
        return False  # They are the parts of a problem.
    # Conditions, and what A, B and C each said, come before the question. Options come after it.
    stem, rest = text[: run[0].start()].lower(), text[run[-1].end() :].lower()
    if in_capitals:
        return not _QUESTION.search(rest) or requests(stem)
    return max(map(len, items)) < _LONGEST_SMALL_OPTION and not requests(rest) and not stem.rstrip("( \n").endswith(":")


def _has_alternatives(row: Row) -> bool | None:
    """Say whether anything is there to pick from, or None if the problem does not ask to pick."""
    picking = _PICKING.search(row.lower)
    if picking is None:
        return None
    start = _LIST_START.search(row.lower, picking.start())
    listed = start is not None and len(_LIST_BREAK.findall(row.lower, start.start())) > 1
    return listed or row.has_drawing or lists_options(row)


def with_label_on_a_line(problems: pa.StringArray, answers: pa.StringArray) -> list[int]:
    """The cue for `ONE_A_LINE`: the rows that end in several lines, one of which is the label."""
    at = np.flatnonzero(matching(problems, rf"(\n[^\n]+){{{_FEWEST_OPTIONS}}}$"))
    rows = zip(at.tolist(), bytes_in(take(problems, at)), bytes_in(take(answers, at)), strict=True)
    return [position for position, problem, label in rows if b"\n%b\n" % label in problem + b"\n"]


def _label_is_a_closing_line(row: Row) -> bool:
    """Options that were joined from a list have no letters: they are the lines after the question."""
    lines = [line.strip() for line in row.text.rsplit("\n", _MOST_OPTIONS + 1)]
    closing = list(takewhile(lambda line: line and not requests(line), reversed(lines[1:])))
    is_data = lines[-len(closing) - 1].endswith((":", "："))  # As after "Find the median of these scores:".
    return not is_data and _FEWEST_OPTIONS <= len(closing) <= _MOST_OPTIONS and closing.count(row.label) == 1


def _marks(letter: str) -> str:
    capitals = ".|)|:|]| )|$.|$)|$:|}.|})|}:|}$.|**.|**:|、|．|）|："
    return "|".join(
        [*(letter + mark for mark in capitals.split("|")), f"\n{letter} ", f"{letter.lower()})", f"{letter.lower()} )"]
    )


_PICKING_CUES = (
    "hich of the|hich one|hich option|hich statement|hich answer|Of the following|, of the follow|mong the follow"
    "|correct option|correct statem|correct choice|correct conclus|correct proposi|下列|以下|下面",
)
ONE_A_LINE = Check("multiple_choice", _label_is_a_closing_line, ())
LETTERED = Check("multiple_choice", lists_options, tuple(map(_marks, "ABC")))
UNLETTERED = Check("multiple_choice", lambda row: _has_alternatives(row) is True, _PICKING_CUES)
MISSING = Check("missing_options", lambda row: _has_alternatives(row) is False, _PICKING_CUES)
