"""Labels that a correct response scores nothing against, and LaTeX commands that decayed into control characters.

Both checks run on every kept row, so whole columns are sifted first and Python sees only the suspects.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_numpy, kernel, take
from stream_curate.rules.labels.markup import marked_result, markup_fault, without_markup
from stream_curate.rules.labels.numbers import OddNumber, odd_number
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.rules.labels.sieve import LONG_LABEL, suspect_positions
from stream_curate.text.escapes import DECAY_DETAILS, decayed_command, rows_with_suspect_controls

UNREWARDABLE_LABEL = "unrewardable_label"
DECAYED_ESCAPE = "decayed_escape"


@dataclass(frozen=True, slots=True)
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
    suspects = suspect_positions(encoded.dictionary, scorer)
    for code, label in zip(suspects.tolist(), take(encoded.dictionary, suspects).to_pylist(), strict=True):
        reading = _read_short(label, scorer) if len(label) <= LONG_LABEL else _read(label, scorer)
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
            # Its patterns take a while to compile, and many sets have no such number.
            from stream_curate.rules.labels.respelling import respell_number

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


def _read(label: str, scorer: Scorer | None) -> _Reading:
    fault = markup_fault(label, scorer)
    bare = without_markup(label).strip()
    if not bare.strip("'\"") or markup_fault(bare, scorer):
        return _Reading(label, fault, label, None)
    # A label that is rewritten anyway takes its plainest form, which its copies are most likely to have too.
    judged_by = Scorer.BOXED if fault else scorer
    number = odd_number(bare, judged_by) if judged_by and len(bare) <= LONG_LABEL else None
    is_quantity = scorer is Scorer.GSM8K or marked_result(label) is not None
    return _Reading(label, fault, bare if fault else label, number, is_quantity)


_read_short = lru_cache(maxsize=4096)(_read)
