"""Noticing early that an input is all malformed, and working out the options that would read it."""

import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.model.ids import id_keys
from stream_curate.model.reasons import MalformedError, cause_of
from stream_curate.read.batch import Batch, FieldPath, descend
from stream_curate.read.fields import USUAL_NAMES, Fields, answer_text, extract, user_message
from stream_curate.read.judge import judge
from stream_curate.read.sniff import refuse_wrapped
from stream_curate.units import KIB, clipped, counted

_HOPELESS = 1000
_FEW_RECORDS, _FEW_BYTES = 20, 64 * KIB
_SAMPLE_BYTES = 1024 * KIB


class Probation:
    """Watches the start of one input until a record in it is well formed."""

    def __init__(self, name: str, fields: Fields, whole_records: Callable[[], list[Any]] | None = None) -> None:
        self.passed = False
        self._name, self._fields, self._whole_records = name, fields, whole_records
        self._causes: Counter[str] = Counter()
        self._sample: list[bytes] = []
        self._bytes = 0

    def see(self, batch: Batch) -> None:
        faults = extract(replace(batch, strings=None), replace(self._fields, blocklisted=False)).faults
        self._bytes += batch.size
        for at in range(len(batch)):
            if at not in faults:
                self.passed = True
                return
            self._causes[cause_of(faults[at])] += 1
            if len(self._sample) < 200 and sum(map(len, self._sample)) < _SAMPLE_BYTES:
                self._sample.append(batch.raw(at))
            if self._causes.total() == _HOPELESS:
                raise CurateError(self._complaint(f"the first {_HOPELESS:,} records of {self._name} are all malformed"))

    def finish(self) -> str | None:
        """At the input's end: fail, or return a warning, unless it passed."""
        count = self._causes.total()
        if self.passed or not count:
            return None if self.passed else f"{self._name} holds no records."
        if count == 1:
            refuse_wrapped(self._sample[0][:_FEW_BYTES], self._name)
        complaint = self._complaint(f"{self._name} is all malformed ({counted(count, 'record')})")
        if count >= _FEW_RECORDS or self._bytes >= _FEW_BYTES:
            raise CurateError(complaint)
        return complaint

    def _complaint(self, opening: str) -> str:
        records = self._whole_records() if self._whole_records else []
        for raw in () if records else self._sample:
            with suppress(MalformedError):
                records.append(judge(raw, self._fields.limit))
        lines = [f"{opening}: {self._causes.most_common(1)[0][0]}."]
        if seen := _paths_seen(records):
            lines.append("Fields seen: " + ", ".join(clipped(".".join(path), 60) for path in seen[:30]))
            options, unknown = suggest_options(records, self._fields)
            if options:
                lines += [
                    "These options would read it:" if not unknown else "Start with these options:",
                    f"  {shlex.join(options)}",
                ]
            lines += [f"Name the field that holds the {field} with --{field}-field." for field in unknown]
        return "\n".join(lines)


def advice_on(sample: list[bytes], fields: Fields) -> list[str]:
    records = []
    for raw in sample:
        with suppress(MalformedError):
            records.append(judge(raw, fields.limit))
    options, unknown = suggest_options(records, fields)
    return ["These options would read it:", f"  {shlex.join(options)}"] if records and options and not unknown else []


def _paths_seen(records: list[Any]) -> list[FieldPath]:
    return list(dict.fromkeys(path for record in records for path in _paths_in(record)))[:200]


def _paths_in(record: dict[str, Any], within: FieldPath = ()) -> list[FieldPath]:
    paths = []
    for key, value in record.items():
        nested = type(value) is dict and len(within) < 2
        paths += _paths_in(value, (*within, key)) if nested else [(*within, key)]
    return paths


def suggest_options(records: list[Any], fields: Fields) -> tuple[list[str], list[str]]:
    """The options that read `records`, and the fields for which nothing seen will do."""
    usable: dict[str, Callable[[Any], bool]] = {
        "id": lambda value: bool(id_keys([value], {})[0][0]),
        "problem": lambda value: type(value) is str or user_message(value) is not None,
        "answer": lambda value: type(answer_text(value)) is str,
        "solution": lambda value: type(value) is str,
    }
    seen = _paths_seen(records)
    options: list[str] = []
    values: dict[str, list[Any]] = {}
    numbering = fields.numbered
    for field, fits in usable.items():
        chosen: list[str] = []
        column: list[Any] = [None] * len(records)
        for path in [*getattr(fields, field), *_lookalikes(field, seen)]:
            pairs = zip(column, descend(records, path), strict=True)
            filled = [new if old is None and fits(new) else old for old, new in pairs]
            if filled.count(None) < column.count(None):
                chosen.append(".".join(path))
                column = filled
        values[field] = column
        numbering |= field == "id" and 2 * column.count(None) > len(column)
        if chosen and chosen != [field] and not (field == "id" and numbering):
            options += [f"--{field}-field", ",".join(chosen)]
    if numbering:
        options.append("--number-records")
    if fields.reading.optional_solution or None in values["solution"]:
        options.append("--optional-solution")
    if fields.reading.coerce_answers or any(type(value) not in (str, type(None)) for value in values["answer"]):
        options.append("--coerce-answers")
    return options, [field for field in ("problem", "answer") if values[field].count(None) == len(records)]


def _lookalikes(field: str, seen: list[FieldPath]) -> list[FieldPath]:
    """Usual names in any letter case: first as whole paths, then at the end of a path."""

    def plain(name: str) -> str:
        return name.lower().replace("_", "").replace(" ", "").replace("-", "")

    names = [plain(name) for name in USUAL_NAMES[field].split(",")]
    whole = [path for name in names for path in seen if plain(".".join(path)) == name]
    return whole + [path for name in names for path in seen if plain(path[-1]) == name]
