"""Kept records as the rows of a layout, in Arrow and in JSON, and back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_text, concatenated, constant, lists, take
from stream_curate.model.layouts.layout import Cell, Layout, Node
from stream_curate.write.jsonl import Part, Quoted, quoted
from stream_curate.write.kept_fields import ARROW_TYPES, nullable_as_json


@dataclass(frozen=True)
class Kept:
    """The columns that differ from row to row, by the names that a layout's cells use."""

    columns: dict[str, pa.Array]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns.values())

    def __getitem__(self, rows: slice) -> "Kept":
        return Kept({name: column[rows] for name, column in self.columns.items()})


def schema_of(layout: Layout) -> pa.Schema:
    return pa.schema(list(_type_of(layout.row)))


def _type_of(node: Node) -> pa.DataType:
    if isinstance(node, dict):
        return pa.struct([(key, _type_of(member)) for key, member in node.items()])
    if isinstance(node, list):
        return pa.list_(_type_of(node[0]))
    return ARROW_TYPES[node.type] if isinstance(node, Cell) else pa.string()


def as_table(rows: Kept, layout: Layout) -> pa.Table:
    return pa.Table.from_arrays([_as_arrow(node, rows) for node in layout.row.values()], names=list(layout.row))


def _as_arrow(node: Node, rows: Kept) -> pa.Array:
    count = len(rows)
    if isinstance(node, dict):
        return pa.StructArray.from_arrays([_as_arrow(member, rows) for member in node.values()], names=list(node))
    if isinstance(node, list):
        items = [_as_arrow(item, rows) for item in node]
        if len(items) > 1:  # Interleave them, so that each row's items lie together.
            items = [take(pa.concat_arrays(items), np.arange(len(node) * count).reshape(len(node), -1).T.ravel())]
        return lists(np.arange(count + 1, dtype=np.int32) * len(node), items[0])
    if not isinstance(node, Cell):
        # Only powers of two are made, so that batches of any length share a few arrays.
        return _repeated(node, 1 << count.bit_length())[:count]
    column = rows.columns[node.column]
    if node.around == ("", ""):
        return column
    return concatenated([part for text in node.around for part in (column, text.encode())][1:])


@lru_cache(maxsize=8)
def _repeated(text: str, count: int) -> pa.StringArray:
    return pa.repeat(constant(text.encode()), count)


def rows_in(batch: pa.RecordBatch, layout: Layout) -> Kept:
    """The columns of rows that were read back. They go with `layout.as_written()`, and lists must be of its length."""
    columns = {}
    for name, path in layout.paths.items():
        array, node = batch.to_struct_array(), layout.row
        for key in path:
            if isinstance(key, int):
                array = take(array.flatten(), np.arange(len(batch)) * len(node) + key)
            else:
                array = array.flatten()[array.type.get_field_index(key)]
            node = node[key]  # type: ignore[assignment, index]
        columns[name] = array
    return Kept(columns)


def as_json(rows: Kept, layout: Layout) -> list[Part]:
    parts: list[Part] = []
    for part in [*_as_json(layout.row, rows), b"\n"]:
        if isinstance(part, bytes) and parts and isinstance(parts[-1], bytes):
            parts[-1] += part
        else:
            parts.append(part)
    return parts


def _as_json(node: Node, rows: Kept) -> Iterator[Part]:
    if isinstance(node, dict):
        for at, (key, member) in enumerate(node.items()):
            yield b'%b"%b":' % (b"," if at else b"{", quoted(key))
            yield from _as_json(member, rows)
        yield b"}"
    elif isinstance(node, list):
        for at, item in enumerate(node):
            yield b"," if at else b"["
            yield from _as_json(item, rows)
        yield b"]"
    elif not isinstance(node, Cell):
        yield b'"%b"' % quoted(str(node))
    elif node.is_kept_field:
        yield from nullable_as_json(rows.columns[node.column])
    elif node.type == "integer":
        yield as_text(rows.columns[node.column])
    else:
        column = Quoted(rows.columns[node.column])
        yield b'"'
        yield from [part for text in node.around for part in (column, quoted(text))][1:]
        yield b'"'
