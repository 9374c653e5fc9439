"""Labels that a correct response scores nothing against, and LaTeX commands that decayed into control characters.

Both checks run on every kept row, so whole columns are sifted first and Python sees only the suspects.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_numpy, kernel, matching
from stream_curate.rules.labels.markup import PLACEHOLDERS, SENTENCE, marked_result, markup_fault, without_markup
from stream_curate.rules.labels.numbers import OddNumber, odd_number, respell_number
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.text.escapes import DECAY_DETAILS, decayed_command, rows_with_suspect_controls

UNREWARDABLE_LABEL = "unrewardable_label"
DECAYED_ESCAPE = "decayed_escape"

_LONG_LABEL = 200

# These two are in RE2's syntax, and must match every short label with balanced braces in which `_read` finds anything.
_SUSPECT = "|".join(
    [
        r"[\x00-\x1f#]|(^|[^\\])[$%]|\\[\[\]()]|\\boxed|\\fbox|\.$|^(rac|ext)?\{",
        r"""[\x{2212}\x{ff0d}-\x{ff19}\x{3002}]|^\[['"]|\\\\[dtfsp]""",
        r"^-?(\\\$)?(0\d|\d+\.\d*0($|[\\^ ])|\d{1,3}(,|,\\! ?|\{,\}|\\,)\d\d\d)",
        rf"^\$?(\\text\{{ ?)?({PLACEHOLDERS})\.?\}}?$",
        SENTENCE,
    ]
)
_GSM8K_SUSPECT = r"\D|^0\d|^$"


@dataclass(frozen=True)
class Doubt:
    """A row that is kept, but that the user should know about."""

    position: int
    kind: str
    detail: str
    repaired: str | None
    may_match: bool = False  # Under another reading, such as a list for `15,450`, the label is right as it stands.


def doubtful_labels(answers: pa.StringArray, scorer: Scorer | None, problems: pa.StringArray) -> list[Doubt]:
    """Find the labels that `scorer` does not match with a correct answer written the usual way, by position.

    The problems say whether `049` is a digit string, `15,450` a list, or `14.0` the precision that was asked for.
    """
    if not len(answers):
        return []
    encoded = kernel("dictionary_encode", answers)
    readings = {}
    for code, label in _suspect_labels(encoded.dictionary, scorer):
        reading = _read_short(label, scorer) if len(label) <= _LONG_LABEL else _read(label, scorer)
        if reading.fault or reading.number:
            readings[code] = reading
    if not readings:
        return []

    codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(answers))
    wanted = np.zeros(len(encoded.dictionary), np.bool_)
    wanted[list(readings)] = True
    positions = np.flatnonzero(wanted.take(codes))
    doubts = []
    for position, code in zip(positions.tolist(), codes[positions].tolist(), strict=True):
        reading = readings[code]
        detail, repaired = reading.fault, reading.bare
        if reading.number:
            number = respell_number(reading.number, None if reading.is_quantity else problems[position].as_py())
            detail, repaired = detail or number.fault, number.text or reading.label
        if detail:
            repair = None if repaired == reading.label else repaired
            doubts.append(Doubt(position, UNREWARDABLE_LABEL, detail, repair, not (repair or reading.fault)))
    return doubts


def decayed_escapes(problems: pa.StringArray) -> list[Doubt]:
    r"""Find the problems where, say, `\frac` was once read as a form feed and `rac`. One doubt a row, by position."""
    if not len(problems):
        return []
    doubts, texts = [], as_numpy(problems)
    for position in sorted(set(rows_with_suspect_controls(texts.data, texts.offsets))):
        if command := decayed_command(problems[position].as_py()):
            doubts.append(Doubt(position, DECAYED_ESCAPE, DECAY_DETAILS[command[0]], None))
    return doubts


@dataclass(frozen=True)
class _Reading:
    """What can be said of a label without its problem."""

    label: str
    fault: str | None
    bare: str  # Without the markup, if that cures the fault; otherwise the label.
    number: OddNumber | None
    is_quantity: bool = False  # Whatever the problem says, the label is one number.


def _suspect_labels(labels: pa.StringArray, scorer: Scorer | None) -> Iterator[tuple[int, str]]:
    suspect = matching(labels, _GSM8K_SUSPECT if scorer is Scorer.GSM8K else _SUSPECT)
    texts = as_numpy(labels)
    text, offsets = texts.data, texts.offsets
    depth = np.zeros(len(text) + 1, np.int8)  # It may wrap round, but only in labels that are suspect for their length.
    np.subtract(text == ord("{"), text == ord("}"), out=depth[:-1], dtype=np.int8)
    unbalanced = np.add.reduceat(depth, offsets[:-1], dtype=np.int8) != 0
    positions = np.flatnonzero(suspect | unbalanced | (texts.sizes > _LONG_LABEL))
    view = text.data
    for position, start, end in zip(
        positions.tolist(), offsets[positions].tolist(), offsets[positions + 1].tolist(), strict=True
    ):
        yield position, str(view[start:end], "utf-8")


def _read(label: str, scorer: Scorer | None) -> _Reading:
    fault = markup_fault(label, scorer)
    bare = without_markup(label).strip()
    if not bare.strip("'\"") or markup_fault(bare, scorer):
        return _Reading(label, fault, label, None)
    # A label that is rewritten anyway takes its plainest form, which its copies are most likely to have too.
    judged_by = Scorer.BOXED if fault else scorer
    number = odd_number(bare, judged_by) if judged_by else None
    is_quantity = scorer is Scorer.GSM8K or marked_result(label) is not None
    return _Reading(label, fault, bare if fault else label, number, is_quantity)


_read_short = lru_cache(maxsize=4096)(_read)
