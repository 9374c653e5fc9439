"""Would verl, through `datasets`, load this file? It is far stricter than our own readers."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.model.reasons import cause_of, kind_of
from stream_curate.read.batch import Batch
from stream_curate.read.formats.json_array import JsonArray
from stream_curate.read.formats.jsonl import JsonLines
from stream_curate.read.formats.parquet import Parquet
from stream_curate.read.formats.parquet_file import open_parquet
from stream_curate.read.framing import lines_of
from stream_curate.read.pieces import Piece
from stream_curate.read.sources import Source
from stream_curate.read.streams import BOM
from stream_curate.review.audit.faults import Faults
from stream_curate.review.audit.rows import NEEDED
from stream_curate.review.audit.types import Column, JsonTypes, arrow_columns, loads, may_be_struct, name_of
from stream_curate.units import MIB

_TYPED_BYTES = 10 * MIB  # The lines that start within these fix the types of a JSONL file.
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_A_STRUCT = "`extra_info` is not a struct, so verl fails when it fetches the row"
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


class Loader:
    """Reads one file, and notes what would stop it from loading."""

    def __init__(self, source: Source, faults: Faults) -> None:
        self._source, self._faults = source, faults
        self._lines = self._bytes = 0
        self._started = False
        self._arrow: dict[Column, str] = {}
        self._json = JsonTypes()
        self._oddities: set[str] = set()  # Of the line being decoded.
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, parse_int=self._integer)

    def columns(self) -> dict[Column, str]:
        return self._arrow or dict(self._json.columns())

    def read(self, piece: Piece) -> Iterator[tuple[Batch, list[str]]]:
        """The batches of the file's next piece, each with the places of its rows."""
        if not isinstance(piece.format, JsonLines | JsonArray | Parquet):
            raise CurateError(f"{self._source.name} is {piece.format.name}, and verl takes only parquet and JSON.")
        is_parquet = isinstance(piece.format, Parquet)
        if not self._started:
            self._started = True
            if self._source.size is not None:  # A pipe has no name to judge.
                self._check_packaging(piece)
            if is_parquet:
                self._check_footer(piece)
        for batch in piece.batches(NEEDED):
            places = self._places(batch)
            if not is_parquet:
                self._check_block(batch.text, batch, places, isinstance(piece.format, JsonLines))
            yield batch, places

    def _places(self, batch: Batch) -> list[str]:
        before, self._lines = self._lines, self._lines + batch.span
        return [f"{self._source.name} row {line}" for line in (before + batch.lines).tolist()]

    def _check_packaging(self, piece: Piece) -> None:
        name, add = self._source.name, self._faults.add
        with self._source.open() as file:
            head = file.read(4)
        is_parquet = isinstance(piece.format, Parquet)
        if not name.endswith((".parquet", ".json", ".jsonl")):
            add("unreadable", "verl takes only names that end in .parquet, .json or .jsonl", name)
        elif name.endswith(".parquet") != is_parquet:
            add("unreadable", "the suffix does not match the content", f"{name}, which is {piece.format.name}")
        if is_parquet and head != b"PAR1":
            add("unreadable", "a parquet file that is compressed as a whole does not load", name)
        if head.startswith(_WIDE_MARKS):
            add("unreadable", "a file in UTF-16 or UTF-32 does not load", name)

    def _check_footer(self, piece: Piece) -> None:
        name, add = self._source.name, self._faults.add
        with open_parquet(piece.part.file.path, name) as file:
            self._arrow = dict(arrow_columns(list(file.schema_arrow)))
            rows, first_group = file.metadata.num_rows, file.metadata.row_group(0).num_rows
        if rows and not first_group:
            add("unreadable", "a parquet file whose first row group is empty does not load", name)
        for column, kind in self._arrow.items():
            if not loads(kind):
                add("unreadable", f"a column of type {kind} does not load", f"{name}: `{name_of(column)}`")
        if not may_be_struct(kind := self._arrow.get(("extra_info",), "null")):
            add("columns", _NOT_A_STRUCT, f"{name}: {kind}", rows)

    def _check_block(self, block: bytes, batch: Batch, places: list[str], is_jsonl: bool) -> None:
        add, lines = self._faults.add, lines_of(block)
        starts = list(accumulate(map(len, lines), initial=self._bytes))
        self._bytes = starts[-1]
        for at, (line, place) in enumerate(zip((batch.lines - 1).tolist(), places, strict=True)):
            if at in batch.faults:
                add("unreadable", cause_of(batch.faults[at]), place)
                continue
            if is_jsonl and starts[line] and lines[line].startswith(BOM):
                add("unreadable", "a line after the first starts with a byte-order mark", place)
            record = self._decode(batch.raw(at), place, is_jsonl)
            if type(extra := record.get("extra_info")) not in (dict, type(None)):
                add("columns", _NOT_A_STRUCT, f"{place}: {kind_of(extra)}")
            if not is_jsonl or starts[line] <= _TYPED_BYTES:
                self._json.learn(record)
            elif column := self._json.misfit(record):
                detail = "a column or key is new, or has a new type, after the first 10 MiB, which fix the types"
                add("unreadable", detail, f"{place}: `{name_of(column)}`")

    def _decode(self, raw: bytes, place: str, is_jsonl: bool) -> dict[str, Any]:
        self._oddities.clear()
        record: dict[str, Any] = self._decoder.decode(raw.decode())
        if _SURROGATE_ESCAPE.search(raw) and re.search("[\ud800-\udfff]", json.dumps(record, ensure_ascii=False)):
            self._faults.add("unreadable", "a string holds a lone surrogate", place)
        for detail in self._oddities if is_jsonl else ():  # An array goes through another parser first.
            self._faults.add("unreadable", detail, place)
        return record

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            self._oddities.add("an object repeats a key")
        return members

    def _integer(self, text: str) -> int:
        if not -(2**63) <= (value := int(text)) < 2**64:
            self._oddities.add("an integer does not fit in 64 bits")
        return value
