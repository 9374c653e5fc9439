"""The lines of `rejects.jsonl`."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import choose, decimals, sizes_of, spread, take
from stream_curate.model.records import Extra
from stream_curate.model.verdicts import Evidence
from stream_curate.rules.table import MALFORMED, RULES
from stream_curate.write.jsonl import Part, Quoted, quoted
from stream_curate.write.kept_fields import value_as_json


@dataclass(frozen=True)
class Rejects:
    """Rejected records, as columns."""

    codes: NDArray[np.uint16]
    evidence: list[Evidence]  # Each distinct one once, and first an empty one.
    evidence_at: NDArray[np.intp]
    sources: list[str]  # Each once.
    source_at: NDArray[np.intp]
    lines: NDArray[np.int64]
    ids: pa.StringArray  # Empty where there is no usable one.
    cause_ids: pa.StringArray  # Empty where a line names no other record.
    problems: pa.StringArray
    answers: pa.StringArray
    solutions: pa.StringArray  # For a malformed record, the record as it was written.
    kept_fields: dict[str, Extra]


def rejects_as_json(rejects: Rejects) -> list[Part]:
    """A field that a kind of line lacks is an empty column there."""
    codes, evidence, evidence_at = rejects.codes, rejects.evidence, rejects.evidence_at
    is_sound = codes != MALFORMED
    has_id, has_cause = (_is_filled(ids) for ids in (rejects.ids, rejects.cause_ids))
    has_detail = np.array([each.detail is not None for each in evidence])[evidence_at]
    causes = np.where(has_cause, codes + 1, 0)

    def if_sound(texts: pa.StringArray) -> Quoted:
        return Quoted(texts if is_sound.all() else spread(take(texts, np.flatnonzero(is_sound)), is_sound))

    return [
        choose(_OPENINGS, 2 * codes + has_detail),
        choose([quoted(each.detail or "") for each in evidence], evidence_at),
        choose([b'","source":"%b","line":' % quoted(name) for name in rejects.sources], rejects.source_at),
        decimals(rejects.lines),
        choose([b"", b',"id":"'], has_id),
        Quoted(rejects.ids),
        choose([b',"raw":"', b'","raw":"', b'","problem":"'], has_id * 1 + is_sound),
        if_sound(rejects.problems),
        choose([b"", b'","answer":"'], is_sound),
        if_sound(rejects.answers),
        choose([b"", b'","solution":"'], is_sound),
        Quoted(rejects.solutions),
        choose(_BEFORE_CAUSE, causes),
        Quoted(rejects.cause_ids),
        choose(_AFTER_CAUSE, causes),
        choose(list(map(_members, evidence)), evidence_at),
        *_kept_fields(rejects.kept_fields),
        b"}\n",
    ]


_OPENINGS = [
    b'{"reason":"%b","detail":"%b' % (quoted(rule.reason), detail)
    for rule in RULES
    for detail in (quoted(rule.detail or rule.meaning), b"")
]
_BEFORE_CAUSE = [b'"', *(b'",%b"' % b"{".join(b'"%b":' % quoted(key) for key in rule.cause) for rule in RULES)]
_AFTER_CAUSE = [b"", *(b'"' + b"}" * (len(rule.cause) - 1) for rule in RULES)]


def _is_filled(texts: pa.StringArray) -> NDArray[np.bool_]:
    return sizes_of(texts) > 0


def _members(evidence: Evidence) -> bytes:
    members = msgspec.json.encode(msgspec.structs.replace(evidence, detail=None))[1:-1]
    return members and b"," + members


def _kept_fields(fields: dict[str, Extra]) -> list[Part]:
    parts: list[Part] = []
    for name, field in fields.items():
        parts += b'%b"%b":' % (b"," if parts else b',"extra_info":{', quoted(name)), *value_as_json(field)
    return [*parts, b"}"] if parts else []
