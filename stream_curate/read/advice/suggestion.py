"""The options that read a sample, tried on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from stream_curate.model.ids import id_keys
from stream_curate.read.advice.label import has_mark, id_among, label_among, seeming_id, solution_among
from stream_curate.read.advice.sample import Field, Record, fields_of, mostly, share, text_of
from stream_curate.read.advice.statement import is_prose, repeats, statement_among
from stream_curate.read.batch import batch_of, descend
from stream_curate.read.fields import Extracted, Fields, extract
from stream_curate.read.fields.selector import Selector
from stream_curate.read.fields.values import answer_text, joined_text, reply_in, unlisted
from stream_curate.recipe import Reading
from stream_curate.text.wrappers import strip_wrapper

_ROLES = ("id", "problem", "answer", "solution")
_SWITCHES = ("number_records", "optional_solution", "coerce_answers", "extract_answers", "strip_wrappers")
_MOST_SHAPES = 4
_SHARE_WRAPPED = 0.2  # Fewer prompts with an instruction are an author's habit, and not the data set's template.
_SHARE_MARKED = 0.02  # A stray box in a label is for --repair-answers.
_NO_FIELD = "none"  # Named in place of a `solution` that is not text, so that the solution counts as missing.


@dataclass(frozen=True)
class Suggestion:
    reading: Reading
    trial: Extracted  # The sample, as those options read it.
    unknown: list[str]  # The roles for which no field will do.
    unused: list[Field]

    @property
    def sound(self) -> list[int]:
        return [at for at in range(len(self.trial)) if at not in self.trial.faults]

    @property
    def changes(self) -> dict[str, Any]:
        """The options that say where the fields are and how to read them, where they are not the default."""
        names = (*(f"{role}_field" for role in _ROLES), *_SWITCHES)
        return {name: value for name in names if (value := getattr(self.reading, name)) != getattr(Reading, name)}

    @property
    def words(self) -> list[str]:
        """The changes as the command's arguments."""
        return [
            word
            for name, value in self.changes.items()
            for word in (f"--{name.replace('_', '-')}", *([] if value is True else [value]))
        ]


def suggest(records: list[Record], fields: Fields, keep: bool = False) -> Suggestion:
    """Start from the options in `fields`. With `keep`, other records need those, so they are only added to."""
    given = fields.reading
    found: dict[str, list[str]] = {role: [] for role in _ROLES}
    left, reading = records, given
    for shape in range(_MOST_SHAPES):  # Records of another shape are left over, and get a turn of their own.
        for role, spec in _guesses(left, fields.blocklisted, by_name_only=keep or shape > 0):
            found[role] += [choice for choice in spec.split(",") if choice not in found[role]]
        specs: dict[str, Any] = {f"{role}_field": _merged(role, found[role], given, records, keep) for role in _ROLES}
        tried = _with_switches(_with_ids(replace(given, **specs), fields, records), records)
        unread = [records[at] for at in sorted(_trial(records, fields, tried).faults)]
        if shape and len(unread) >= len(left):
            break
        reading, left = tried, unread
        if not left:
            break
    read = fields.by(reading)
    unknown = [role for role in ("problem", "answer") if not _present(getattr(reading, f"{role}_field"), records)]
    used = {".".join(path) for path in (*read.id, *read.text_paths)}
    used -= {reading.id_field} if reading.number_records else set()
    return Suggestion(reading, _trial(records, fields, reading), unknown, _unused(fields_of(records), used))


def _trial(records: list[Record], fields: Fields, reading: Reading) -> Extracted:
    return extract(batch_of(records), replace(fields.by(reading), blocklisted=False))


def _guesses(records: list[Record], blocklisted: bool, by_name_only: bool) -> Iterator[tuple[str, str]]:
    fields = fields_of(records)
    statement = statement_among(fields)
    label = label_among(fields, statement, by_name_only)
    specs = {
        "problem": statement and statement.spec,
        "answer": label,
        "solution": solution_among(fields, statement, label),
    }
    taken = {".".join(path) for spec in specs.values() if spec for path in Selector.parse(spec).paths}
    specs["id"] = id_among(fields) or (seeming_id(fields, taken) if blocklisted else None)
    return ((role, spec) for role, spec in specs.items() if spec)


def _values(spec: str, records: list[Record]) -> list[Any]:
    return Selector.parse(spec).values(partial(descend, records))


def _present(spec: str, records: list[Record]) -> list[Any]:
    return [value for value in _values(spec, records) if value is not None]


def _merged(role: str, found: list[str], given: Reading, records: list[Record], keep: bool) -> str:
    """What the user named stays, since it may be there for other files: advice that dropped it would go in circles."""
    spec = getattr(given, f"{role}_field")
    is_named = spec != getattr(Reading, f"{role}_field")
    if not found:
        is_unusable = role == "solution" and any(type(joined_text(v)) is not str for v in _present(spec, records))
        return _NO_FIELD if is_unusable and not (keep or is_named) else spec
    own = spec.split(",") if keep or is_named else []
    # What other records need comes first, unless it would hide here what was found, or is only a part of that.
    present = _present(spec, records)
    is_hiding = bool(present) and not (is_named and mostly(text_of, present))
    is_part = any(name != choice and name in choice for name in own for choice in found)
    return ",".join(dict.fromkeys([*found, *own] if is_hiding or is_part else [*own, *found]))


def _with_ids(reading: Reading, fields: Fields, records: list[Record]) -> Reading:
    """Records are numbered if most have no id, or if the user asked for it and no blocklist could mean their ids."""
    given = fields.reading
    has_ids = mostly(bool, id_keys(_values(reading.id_field, records), {})[0].tolist())
    if has_ids and (fields.refuse_own_ids or not given.number_records):
        return replace(reading, number_records=False)
    return replace(reading, id_field=given.id_field, number_records=True)


def _with_switches(reading: Reading, records: list[Record]) -> Reading:
    answers = _present(reading.answer_field, records)
    labels = [reply_in(value) or (joined_text(value) if isinstance(value, tuple) else value) for value in answers]
    plain = [value for value in _present(reading.problem_field, records) if type(value) is str]
    return replace(
        reading,
        optional_solution=reading.optional_solution or None in _values(reading.solution_field, records),
        coerce_answers=reading.coerce_answers
        or any(type(text) is not str or unlisted(text) != text for text in labels),
        extract_answers=reading.extract_answers
        or share(lambda text: has_mark(answer_text(text)), labels) >= _SHARE_MARKED,
        strip_wrappers=reading.strip_wrappers
        or share(lambda text: strip_wrapper(text) != text.strip(), plain) >= _SHARE_WRAPPED,
    )


def _unused(fields: list[Field], used: set[str]) -> list[Field]:
    """Without the objects that only hold other fields, and the copies of what is read."""
    read = [field for field in fields if field.name in used and (is_prose(field) or not field.is_short)]
    free = [field for field in fields if field.name not in used and field.present]
    leaves = [field for field in free if field.texts or type(field.present[0]) is bool]
    return [field for field in leaves if field.is_short or not any(repeats(field, other) for other in read)]


def is_long_text(field: Field) -> bool:
    """Whether an unused field could be a part of the problem."""
    is_explained = field.describes or any(map(field.rank, ("id", "answer", "solution")))
    return is_prose(field) and not field.is_constant and not is_explained
