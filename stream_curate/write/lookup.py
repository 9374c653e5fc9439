"""Finding records by id in a result's JSONL files. Each is in id order, so it is bisected."""

import json
import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from stream_curate.model.folder import SPLITS, data_files
from stream_curate.model.ids import id_key
from stream_curate.model.layouts import layout_of
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM, Cell, kept_column
from stream_curate.model.manifest import Manifest
from stream_curate.units import as_typed

Record = dict[str, Any]
IdOf = Callable[[Record], str | None]

_AFTER_ALL_KEYS = b"\xff"
_COMPARED = 2000  # Characters. The time to compare two texts grows with the square of their length.


class KeptRows:
    """The rows of both splits, in the same form whatever their layout."""

    def __init__(self, manifest: Manifest, paths: Mapping[str, Path]) -> None:
        """`paths` says where each JSONL file is, since the report reads them before they have their names."""
        self._layout, self._paths, self._fields = layout_of(manifest), paths, list(manifest.columns)
        self._splits = [data_files(manifest, ".jsonl", split) for split in SPLITS]
        self._first_key = cache(self._read_first_key)

    def with_key(self, key: bytes) -> Iterator[Record]:
        for shards in self._splits:
            first = max(0, bisect_left(shards, key, key=self._first_key) - 1)
            for name in shards[first : bisect_right(shards, key, key=self._first_key)]:
                yield from map(partial(self._record, name), lines_with_key(self._paths[name], key, self._id_of))

    def _id_of(self, row: Record) -> Any:
        return self._layout.value(row, ID)

    def _read_first_key(self, name: str) -> bytes:
        with self._paths[name].open("rb") as file:
            return _key_from(file, self._id_of, 0)

    def _record(self, name: str, row: Record) -> Record:
        record = {
            "status": "kept",
            "id": self._id_of(row),
            "index": self._layout.value(row, INDEX),
            "file": as_typed(name).removesuffix(".jsonl") + ".parquet",
            "prompt": self._layout.value(row, PROBLEM),
            "problem": self._bare(row, PROBLEM),
            "answer": self._bare(row, ANSWER),
        }
        fields = {field: self._layout.value(row, self._cell(kept_column(field))) for field in self._fields}
        return record | ({"extra_info": fields} if fields else {})

    def _cell(self, column: str) -> Any:
        return self._layout.leaves[self._layout.paths[column]]

    def _bare(self, row: Record, cell: Cell) -> str:
        """Without what the layout put around it. A template can hold the problem more than once."""
        text: str = self._layout.value(row, cell)
        around = self._cell(cell.column).around
        length = (len(text) - sum(map(len, around))) // (len(around) - 1)
        return text[len(around[0]) :][:length]


def most_like(problem: str, records: Iterable[Record]) -> Record | None:
    """Ids can repeat, so of the records with the id that a near-duplicate names, take the one that reads most alike."""
    from rapidfuzz.fuzz import token_sort_ratio

    start = problem[:_COMPARED]
    return max(records, key=lambda record: token_sort_ratio(start, record["problem"][:_COMPARED]), default=None)


def lines_with_key(path: Path, key: bytes, id_of: IdOf) -> Iterator[Record]:
    with path.open("rb") as file:
        offsets = range(os.fstat(file.fileno()).st_size)
        line = _first_line_from(file, bisect_left(offsets, key, key=partial(_key_from, file, id_of)))
        while line and _key_of(id_of(row := json.loads(line))) == key:
            yield row
            line = file.readline()


def _key_of(id: str | None) -> bytes:
    return b"" if id is None else id_key(id)


def _key_from(file: BinaryIO, id_of: IdOf, offset: int) -> bytes:
    line = _first_line_from(file, offset)
    return _key_of(id_of(json.loads(line))) if line else _AFTER_ALL_KEYS


def _first_line_from(file: BinaryIO, offset: int) -> bytes:
    file.seek(max(0, offset - 1))
    if offset:
        file.readline()
    return file.readline()
