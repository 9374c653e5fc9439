"""The lines of `rejects.jsonl`."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import choose, decimals, id_texts, offsets_of, strings
from stream_curate.model.reasons import MEANINGS, Reason
from stream_curate.passes.corpus import Window
from stream_curate.sort.gather import text_column
from stream_curate.sort.texts import Text, Texts
from stream_curate.write.jsonl import Part, Quoted, quoted

# What a line looks like depends on its reason, and for rule 6 on which half applied.
_BLOCKLISTED_COPY = len(Reason)
_DETAILS: dict[int, str] = {
    **dict(MEANINGS.items()),
    Reason.MALFORMED: "",
    Reason.CONTAMINATED: "it matches an evaluation problem",
    _BLOCKLISTED_COPY: "a blocklisted record has the same problem",
}
_LABELS = [*(reason.label for reason in Reason), Reason.CONTAMINATED.label]
_OPENINGS = [f'{{"reason":"{label}","detail":"{_DETAILS.get(kind, "")}'.encode() for kind, label in enumerate(_LABELS)]


def _by_kind(usual: bytes, special: dict[int, bytes], kinds: NDArray[np.intp]) -> Part:
    choices = [special.get(kind, usual) for kind in range(len(_LABELS))]
    return choose(choices, kinds)


def rejects_as_json(window: Window, texts: Texts, at: NDArray[np.intp], name_of: Callable[[int], str]) -> list[Part]:
    """The rows of the window at `at`. A field that a kind of line lacks is an empty column there."""
    rows, causes = window.rows.take(at), window.causes.take(at)
    is_copy = (rows["reason"] == Reason.CONTAMINATED) & (window.own_reasons[at] != Reason.CONTAMINATED)
    kinds = np.where(is_copy, _BLOCKLISTED_COPY, rows["reason"])
    names_another = (kinds == Reason.DUPLICATE) | (kinds == _BLOCKLISTED_COPY)
    sources, source_places = np.unique(rows["source"], return_inverse=True)
    has_id = rows["key"] != b""

    def note_where(wanted: NDArray[np.bool_]) -> pa.StringArray:
        return only(wanted, text_column(texts, at[wanted], Text.NOTE))

    def only(wanted: NDArray[np.bool_], values: pa.StringArray) -> pa.StringArray:
        """`values` at the wanted rows and empty strings between, without a copy."""
        return strings(offsets_of(values)[np.append(0, wanted.cumsum())], values.buffers()[2] or b"")

    return [
        choose(_OPENINGS, kinds),
        Quoted(note_where(kinds == Reason.MALFORMED)),
        choose([b'","source":"%b","line":' % quoted(name_of(source)) for source in sources.tolist()], source_places),
        decimals(rows["line"]),
        choose([b"", b',"id":"'], has_id),
        Quoted(only(has_id, id_texts(rows["key"][has_id], rows["width"][has_id]))),
        choose([b',"raw":"', b'","raw":"', b'","problem":"'], has_id * 1 + (kinds != Reason.MALFORMED)),
        Quoted(text_column(texts, at, Text.PROBLEM)),
        _by_kind(b'","answer":"', {Reason.MALFORMED: b""}, kinds),
        Quoted(text_column(texts, at, Text.ANSWER)),
        _by_kind(b'","solution":"', {Reason.MALFORMED: b""}, kinds),
        Quoted(text_column(texts, at, Text.SOLUTION)),
        _by_kind(
            b'"',
            {
                Reason.DUPLICATE: b'","kept_id":"',
                Reason.CONTAMINATED: b'","match":',
                _BLOCKLISTED_COPY: b'","match":{"blocklisted_id":"',
            },
            kinds,
        ),
        Quoted(only(names_another, id_texts(causes["id"][names_another], causes["width"][names_another]))),
        note_where(kinds == Reason.CONTAMINATED),
        _by_kind(b"}\n", {Reason.DUPLICATE: b'"}\n', _BLOCKLISTED_COPY: b'"}}\n'}, kinds),
    ]
