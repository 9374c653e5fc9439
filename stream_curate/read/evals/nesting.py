"""Benchmarks that are published as one JSON object, with all their problems inside it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from stream_curate.read.advice.sample import Record, fields_of, named
from stream_curate.read.reader import WholeRecord


def unnested(records: Iterator[WholeRecord]) -> Iterator[WholeRecord]:
    """A record with several problems gives one for each. If it is the whole file, their rows are their places in it."""
    first = list(islice(records, 2))
    is_whole_file = len(first) == 1
    for record in chain(first, records):
        inner = _members(record.fields) or (_rows_of_columns(record.fields) if is_whole_file else [])
        for number, fields in enumerate(inner or [record.fields], 1):
            yield replace(record, line=number if inner and is_whole_file else record.line, fields=fields)


def _members(record: Record) -> list[Record]:
    """As in BBH's list of `examples`, or an object with a key for each id. The texts beside them go with each."""
    found: list[Record] = []
    for group in (record, *record.values()):
        members = _items(group)
        if len(members) > 1 and all(type(member) is dict and "role" not in member for member in members):
            found += members if all(map(_has_problem, members[:2])) else []
    if not found:
        return []
    texts = {name: value for name, value in record.items() if type(value) is str}
    if _has_problem(texts):  # The record has a problem of its own, and the members are its parts or its variants.
        return [record, *found]
    return [texts | member for member in found]


def _rows_of_columns(record: Record) -> list[Record]:
    """As pandas writes a table by default."""
    columns = [_items(value) for value in record.values()]
    if len({len(column) for column in columns}) > 1 or not columns or len(columns[0]) < 2:
        return []
    rows = [dict(zip(record, row, strict=True)) for row in zip(*columns, strict=True)]
    return rows if _has_problem(rows[0]) else []


def _items(value: Any) -> list[Any]:
    return list(value.values()) if type(value) is dict else value if type(value) is list else []


def _has_problem(record: Record) -> bool:
    """A name as vague as `text` does not count, since options and messages have it too."""
    fields = [field for field in named("problem", fields_of([record])) if field.texts and len(field.path) == 1]
    return any(field.words[-1] not in ("text", "content", "value") for field in fields)
