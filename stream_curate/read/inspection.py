"""Working out how to read each input, for `inspect`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.model.ids import is_integer
from stream_curate.model.reasons import cause_of
from stream_curate.model.vectors import Strings
from stream_curate.read.advice.messages import fields_seen
from stream_curate.read.advice.sample import SHORT, Record, fields_of
from stream_curate.read.advice.suggestion import Suggestion, is_long_text, suggest
from stream_curate.read.fields import Fields
from stream_curate.read.inputs import InputSpec
from stream_curate.read.reader import Reader

_SAMPLE_RECORDS = 1000  # For each input. The files of a folder share them.
_FEWEST_FROM_A_FILE = 20
_MOST_FILES_POOLED = 10  # Of further files, only the names of the fields are compared.


@dataclass(frozen=True)
class Finding:
    """How to read a file, or a folder of like files."""

    path: str
    fault: str | None = None  # Why it cannot be read, if so.
    options: dict[str, Any] = field(default_factory=dict)
    problem: str = ""  # The first, as those options read it.
    label: str = ""
    remarks: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # Short fields that could be kept.
    ids: tuple[bytes, ...] = ()  # The keys of those that were sampled, unless the records are numbered.
    has_integer_ids: bool = False


def findings_on(specs: Sequence[InputSpec], reader: Reader) -> list[Finding]:
    by_input = groupby(specs, lambda spec: spec.input)
    return _with_distinct_ids([each for _, files in by_input for each in _findings_on_input(list(files), reader)])


def _findings_on_input(files: list[InputSpec], reader: Reader) -> Iterator[Finding]:
    """Files with the same fields are judged together, since one small file says little."""
    most = max(_FEWEST_FROM_A_FILE, _SAMPLE_RECORDS // len(files))
    pools: dict[frozenset[str], list[Record]] = {}
    pooled: Counter[frozenset[str]] = Counter()
    shapes: list[frozenset[str] | str] = []  # For each file, its fields or else its fault.
    for spec in files:
        try:
            records = _sample(spec, reader, most)
        except CurateError as error:
            shapes.append(" ".join(error.lines))
            continue
        shape = frozenset(each.name for each in fields_of(records))
        shapes.append(shape)
        pooled[shape] += 1
        if pooled[shape] <= _MOST_FILES_POOLED:
            pools.setdefault(shape, []).extend(records)
    found = {shape: _finding(records, files[0].fields) for shape, records in pools.items()}
    each_file = [Finding("", shape) if isinstance(shape, str) else found[shape] for shape in shapes]
    if all(each.options == each_file[0].options and not each.fault for each in each_file):
        ids = tuple(key for each in found.values() for key in each.ids)
        yield replace(each_file[0], path=files[0].input.path, ids=ids)
        return
    for spec, each in zip(files, each_file, strict=True):
        if not each.fault:  # Its comments should quote its own first problem.
            each = _finding(_sample(spec, reader, most), spec.fields, each.options)
        yield replace(each, path=spec.source.name)


def _sample(spec: InputSpec, reader: Reader, most: int) -> list[Record]:
    sample = reader.sample(spec.source, most)
    records = [record.fields for record in sample if not record.fault]
    if not records:
        why = f"is all malformed: {cause_of(sample[0].fault or '')}" if sample else "holds no records"
        raise CurateError(f"{spec.source.name} {why}. Mend it, or leave it out.")
    return records


def _finding(records: list[Record], fields: Fields, known: dict[str, Any] | None = None) -> Finding:
    found = suggest(records, fields.by(replace(fields.reading, **known or {})))
    if found.unknown or not found.sound:
        missing = " or the ".join(found.unknown or ["problem"])
        fault = f"no field seems to hold the {missing}. Name it in the recipe. Fields seen: {fields_seen(records)}."
        return Finding("", fault, found.changes)
    trial, first = found.trial, found.sound[0]
    ids = trial.keys[[] if found.reading.number_records else found.sound]
    return Finding(
        path="",
        options=found.changes,
        problem=_text_at(trial.problems, first),
        label=_text_at(trial.answers, first),
        remarks=tuple(_remarks(found)),
        others=tuple(each.name for each in found.unused if each.is_short or not each.texts),
        ids=tuple(ids.tolist()),
        has_integer_ids=bool(is_integer(ids).any()),
    )


def _remarks(found: Suggestion) -> Iterator[str]:
    trial = found.trial
    if trial.faults:
        cause = Counter(map(cause_of, trial.faults.values())).most_common(1)[0][0]
        yield f"{len(trial.faults):,} of the {len(trial):,} records that were tried are malformed: {cause}."
    if long := int((trial.answers.sizes[found.sound] > 2 * SHORT).sum()):
        yield f"{long:,} of the {len(trial):,} labels tried are long. drop_unfit rejects those that cannot score."
    if unused := [each.name for each in found.unused if is_long_text(each)]:
        yield f"The text in {', '.join(unused[:3])} is unused. If it is part of the problem, join it with +."


def _with_distinct_ids(findings: list[Finding]) -> list[Finding]:
    """Number the records of an input whose ids repeat, or could be those of another input."""
    uses = Counter(key for each in findings for key in each.ids)
    # Only the start of each input was seen, so any two runs of integers may overlap further on.
    counting = sum(not each.fault and (each.has_integer_ids or not each.ids) for each in findings)

    def settled(each: Finding) -> Finding:
        if not any(uses[key] > 1 for key in each.ids) and not (each.has_integer_ids and counting > 1):
            return each
        options = {name: value for name, value in each.options.items() if name != "id_field"}
        own = each.options.get("id_field", "id")
        why = "repeat" if len(set(each.ids)) < len(each.ids) else "could collide with those of another input"
        remarks = (*each.remarks, f"Its ids, in {own}, {why}, so its records are numbered.")
        return replace(each, options=options | {"number_records": True}, remarks=remarks, others=(own, *each.others))

    return list(map(settled, findings))


def _text_at(texts: Strings, at: int) -> str:
    return texts.data[texts.offsets[at] : texts.offsets[at + 1]].tobytes().decode()
