"""The advice in an error or a warning: the options that would read the records at fault."""

import shlex
from contextlib import suppress

from stream_curate.model.reasons import MalformedError
from stream_curate.read.advice.sample import Record, fields_of
from stream_curate.read.advice.suggestion import Suggestion, is_long_text, suggest
from stream_curate.read.fields import Fields
from stream_curate.read.parsing import parse_record
from stream_curate.units import clipped

_FIELDS_SHOWN, _LONGEST_NAME = 30, 60


def advice_on_lines(sample: list[bytes], fields: Fields) -> list[str]:
    """For the malformed records of an input whose other records are sound."""
    records = []
    for raw in sample:
        with suppress(MalformedError):
            records.append(parse_record(raw, fields.limit))
    if not records or not (found := suggest(records, fields, keep=True)).sound:
        return []
    return _lines(found, fields, "them")


def advice_on(records: list[Record], fields: Fields, keep: bool) -> list[str]:
    """For an input that is all malformed. `keep` says that an earlier input was read by the same options."""
    if not (seen := fields_seen(records)):
        return []
    found = suggest(records, fields, keep)
    unknown = [f"Name the field that holds the {role} with --{role}-field." for role in found.unknown]
    return [f"Fields seen: {seen}.", *_lines(found, fields, "it"), *unknown]


def fields_seen(records: list[Record]) -> str:
    names = [field.name for field in fields_of(records) if not any(type(value) is dict for value in field.present)]
    return ", ".join(clipped(name, _LONGEST_NAME) for name in names[:_FIELDS_SHOWN])


def _lines(found: Suggestion, fields: Fields, them: str) -> list[str]:
    """The options come last, to be pasted. They are only offered if they were seen to help."""
    lines = ["For inputs of unlike shapes, `stream-curate inspect INPUT...` prints a recipe with options for each."]
    if found.reading == fields.reading or not (found.sound or found.unknown):
        return lines
    if long := [field.name for field in found.unused if is_long_text(field)]:
        joined = shlex.quote(f"{long[0]}+{found.reading.problem_field.split(',')[0]}")
        lines.append(
            f"The text in {', '.join(long[:3])} would go unused. If it is part of the problem, join it: "
            f"--problem-field {joined}."
        )
    sound, tried = len(found.sound), len(found.trial)
    read = them if sound == tried else f"{sound:,} of the {tried:,} records that were tried"
    opening = "Start with these options:" if found.unknown else f"These options would read {read}:"
    return [*lines, opening, f"  {shlex.join(found.words)}"]
