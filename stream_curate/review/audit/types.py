"""The types that `datasets` gives to each file's columns, and whether they concatenate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pyarrow as pa

from stream_curate.review.audit.faults import Faults
from stream_curate.units import clipped

Column = tuple[str, ...]

_ITEM = "[]"
_JSON = "JSON of varying keys or types"  # What `datasets` falls back on. It concatenates only with itself.
_DATE = "timestamp[s]"
_KINDS = {type(None): "null", str: "string", int: "int64", float: "double", bool: "bool", list: "list", dict: "struct"}
_WIDER = {"int64": "double", _DATE: "string"}
_DATE_LIKE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")
_MOST_COLUMNS = 2000


def name_of(column: Column) -> str:
    return clipped(".".join(column).replace(f".{_ITEM}", _ITEM), 100)


def arrow_columns(fields: list[Any], within: Column = ()) -> Iterator[tuple[Column, str]]:
    for member in fields:
        yield from _arrow_column((*within, member.name), member.type)


def _arrow_column(column: Column, kind: pa.DataType) -> Iterator[tuple[Column, str]]:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    name = _JSON if str(kind) == "extension<arrow.json>" else _plain_name(kind)
    yield column, name
    if name == "struct":
        yield from arrow_columns([kind.field(at) for at in range(kind.num_fields)], column)
    elif name.endswith("list"):
        yield from _arrow_column((*column, _ITEM), kind.field(0).type)


def _plain_name(kind: pa.DataType) -> str:
    """Without the types of its members, which are columns of their own."""
    return f"extension {kind.extension_name}" if isinstance(kind, pa.BaseExtensionType) else str(kind).partition("<")[0]


def loads(kind: str) -> bool:
    """Whether `datasets` has a feature for this type."""
    return not kind.startswith(("map", "decimal32", "decimal64", "list_view", "large_list_view", "extension"))


def may_be_struct(kind: str) -> bool:
    return kind in ("struct", "null", _JSON)


def _kind_of(value: Any) -> str:
    if type(value) is str and _DATE_LIKE.fullmatch(value):
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return _DATE
    return "double" if type(value) is int and value >= 2**63 else _KINDS[type(value)]


@dataclass
class _Node:
    kind: str = "null"
    members: dict[str, "_Node"] = field(default_factory=dict)


class JsonTypes:
    """The types of one JSON file, as they are inferred from its start."""

    def __init__(self) -> None:
        self._root, self._size = _Node(), 0

    def learn(self, record: dict[str, Any]) -> None:
        self._learn_members(self._root, record)

    def misfit(self, record: dict[str, Any]) -> Column | None:
        """The first column of a later record that cannot be cast to the types that were learnt."""
        return self._misfit_members(self._root, record) if self._size < _MOST_COLUMNS else None

    def columns(self) -> Iterator[tuple[Column, str]]:
        return _columns_under(self._root, ())

    def _learn_members(self, node: _Node, values: dict[str, Any]) -> None:
        for key, value in values.items():
            if key not in node.members and self._size < _MOST_COLUMNS:
                node.members[key], self._size = _Node(), self._size + 1
            if value is not None and key in node.members:
                self._learn(node.members[key], value)

    def _learn(self, node: _Node, value: Any) -> None:
        kind, is_first = _kind_of(value), node.kind == "null"
        if is_first or _WIDER.get(node.kind) == kind:
            node.kind = kind
        ragged = kind == "struct" and not (value and (is_first or value.keys() == node.members.keys()))
        if ragged or node.kind not in (kind, _WIDER.get(kind)):
            node.kind, node.members = _JSON, {}
        elif kind == "struct":
            self._learn_members(node, value)
        elif kind == "list":
            for item in value or [None]:
                self._learn_members(node, {_ITEM: item})

    def _misfit_members(self, node: _Node, values: dict[str, Any]) -> Column | None:
        for key, value in values.items():
            below = self._misfit(node.members[key], value) if key in node.members else ()
            if below is not None:
                return (key, *below)
        return None

    def _misfit(self, node: _Node, value: Any) -> Column | None:
        if value is None or node.kind == _JSON:
            return None
        kind = _kind_of(value)
        if node.kind == kind == "struct":
            return self._misfit_members(node, value)
        if node.kind == kind == "list":
            return next(filter(None, (self._misfit_members(node, {_ITEM: item}) for item in value)), None)
        whole = node.kind == "int64" and type(value) is float and value.is_integer()
        spelt = node.kind == "string" and kind not in ("struct", "list")
        return None if whole or spelt or node.kind in (kind, _WIDER.get(kind)) else ()


def _columns_under(node: _Node, within: Column) -> Iterator[tuple[Column, str]]:
    for key, member in node.members.items():
        yield (*within, key), member.kind
        yield from _columns_under(member, (*within, key))


class Schemas:
    """For each column, its types over all the files."""

    def __init__(self) -> None:
        self._types: dict[Column, dict[str, tuple[int, str]]] = defaultdict(dict)  # How many files, and the first.

    def add(self, file: str, columns: dict[Column, str]) -> None:
        keys = defaultdict(list)
        for column in columns:
            keys[column[:-1]].append(column[-1])
        for column, kind in columns.items():
            # Structs are merged key by key, and a null takes any type, except within the items of a list.
            if kind == "null" and _ITEM not in column[:-1]:
                continue
            if kind == "struct" and _ITEM in column:
                kind = f"struct of {', '.join(sorted(keys[column]))}"
            if column in self._types or len(self._types) < _MOST_COLUMNS:
                files, first = self._types[column].get(kind, (0, file))
                self._types[column][kind] = files + 1, first

    def report(self, faults: Faults) -> None:
        for column, types in self._types.items():
            counts = [files for files, _ in types.values()]
            example = "; ".join(f"{kind} in {first}" for kind, (_, first) in types.items())
            detail = f"`{name_of(column)}` has types that do not concatenate"
            faults.add("types", detail, example, sum(counts) - max(counts))
