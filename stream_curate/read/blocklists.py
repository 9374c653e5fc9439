"""Reading the ids of a blocklist. One that is misread lets problems through, so any doubt is an error."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import numpy as np

from stream_curate.errors import CurateError
from stream_curate.ids import Keys, id_keys
from stream_curate.read import sniff
from stream_curate.read.batch import FieldPath, descend
from stream_curate.read.fields import Fields, usual_paths
from stream_curate.read.framing import line_blocks, lines_of, record_of
from stream_curate.read.judge import judge
from stream_curate.read.pieces import Cutter
from stream_curate.read.sources import Source
from stream_curate.read.streams import BOM, ChunkFile, Chunks, open_content, read_chunks
from stream_curate.rules import MalformedError, Number
from stream_curate.units import clipped

_PLAIN_FORMS = "Write one id a line, a JSON array of ids, or a table with a column named id."
_DECIMAL = re.compile(r"-?[0-9]+\.([0-9]*)(?:[eE]\+([0-9]{1,2}))?")
_JSON = re.compile(r'\{\s*"|\[\s*(["{0-9]|$)')
_SEVERAL = re.compile(r"-?[0-9]+(\s*[,;\t].*|( +-?[0-9]+)+)|.*[,;]")


class _UnclearError(Exception):
    pass


def read_blocklist(source: Source, cutter: Cutter, fields: Fields) -> Iterator[Keys]:
    values, seen = _values(source, cutter, fields), 0
    try:
        while batch := list(islice(values, 8192)):
            faults: dict[int, str] = {}
            keys, _ = id_keys(batch, faults)
            if faults:
                raise _UnclearError(f"in entry {seen + min(faults) + 1:,}, {faults[min(faults)]}")
            seen += len(batch)
            yield np.unique(keys)
    except UnicodeError:
        raise CurateError(f"the blocklist {source.name} is not UTF-8. Save it as UTF-8.") from None
    except (_UnclearError, MalformedError, csv.Error) as error:
        raise CurateError(f"the blocklist {source.name} cannot be read for certain: {error}. {_PLAIN_FORMS}") from None


def _values(source: Source, cutter: Cutter, fields: Fields) -> Iterator[Any]:
    with source.open() as file:
        content = open_content(read_chunks(file, source.name), source.name, None, cutter.window)
        if content.is_parquet:
            yield from _from_parquet(cutter.spool(content.chunks).path, source.name, fields)
            return
        sniff.refuse_foreign(content.head, source.name)
        start = sniff.start_of(content.head)
        if _is_record(start.partition(b"\n")[0], fields):
            yield from _from_records(content.chunks, fields)
        elif start.startswith((b"[", b"{")):
            yield from _from_json(content.chunks, fields)
        else:
            blocks = line_blocks((chunk.replace(b"\r", b"\n") for chunk in content.chunks), fields.limit)
            lines = (line.decode().removeprefix("\ufeff") for block in blocks for line in lines_of(block))
            yield from _from_text(lines, fields)


def _id_path(present: Iterable[FieldPath], fields: Fields) -> FieldPath | None:
    """The run's own id field, or else the one usual name for an id."""
    by_name = {".".join(path).strip().lower(): path for path in present}

    def among(paths: Iterable[FieldPath]) -> list[FieldPath]:
        return [by_name[name] for name in dict.fromkeys(".".join(path).lower() for path in paths) if name in by_name]

    own, usual = among([*fields.id, ("id",)]), among([*usual_paths("id"), ("ids",)])
    return own[0] if own else usual[0] if len(usual) == 1 else None


def _id_column(present: list[FieldPath], fields: Fields) -> FieldPath:
    if path := _id_path(present, fields):
        return path
    names = clipped(", ".join(".".join(path) for path in present), 200)
    raise _UnclearError(f"none of its fields ({names}) is clearly the id; --id-field can name it")


def _leaves(record: dict[str, Any]) -> list[FieldPath]:
    """The paths that could hold an id."""
    below = [(key, *path) for key, value in record.items() if type(value) is dict for path in _leaves(value)]
    return [(key,) for key, value in record.items() if type(value) not in (dict, list)] + below


def _is_record(line: bytes, fields: Fields) -> bool:
    try:
        return _id_path(_leaves(judge(line, fields.limit)), fields) is not None
    except MalformedError:  # Perhaps only longer than the head.
        return bool(re.match(rb'\{\s*"id"\s*:\s*["0-9-].{60000}', line))


def _from_records(chunks: Chunks, fields: Fields) -> Iterator[Any]:
    count, record, path = 0, {}, None
    for line in chain.from_iterable(map(lines_of, line_blocks(chunks, fields.limit))):
        if record_of(line).strip():
            count, record = count + 1, judge(record_of(line), fields.limit)
            path = path if path and descend([record], path) != [None] else _id_column(_leaves(record), fields)
            yield descend([record], path)[0]
    if count == 1 and any(type(value) is list and value and type(value[0]) is not dict for value in record.values()):
        raise _UnclearError("its one object has both an id and an array")


def _from_parquet(path: str, name: str, fields: Fields) -> Iterator[Any]:
    from stream_curate.read import parquet

    with parquet.open_parquet(path, name) as file:
        present = list(map(tuple, file.column_paths))
        groups = range(file.num_row_groups)
    column = _id_column(present, fields)
    for batch in parquet.read_batches(path, name, groups, [column]):
        yield from batch.column(column)


def _from_json(chunks: Chunks, fields: Fields) -> Iterator[Any]:
    """An array of ids or of records, alone or inside an object. Events, unlike `ijson.items`, take flat memory."""
    import ijson

    keys: list[str] = []  # For each open container, the current key.
    array_depth, arrays = 0, 0
    outer: list[FieldPath] = []
    record: dict[FieldPath, Any] = {}
    try:
        for event, value in ijson.basic_parse(io.BufferedReader(ChunkFile(_tame(chunks, fields.limit)))):
            if event == "map_key":
                keys[-1] = value
            elif event.startswith("start"):
                if event == "start_array" and len(keys) <= array_depth and array_depth:
                    raise _UnclearError("it holds arrays inside an array")
                keys.append("")
                if event == "start_array" and not array_depth:
                    array_depth, arrays = len(keys), arrays + 1
                if arrays > 1 or len(keys) > 200:
                    raise _UnclearError("it holds more than one array" if arrays > 1 else "it is nested too deep")
            elif event.startswith("end"):
                keys.pop()
                if array_depth and len(keys) == array_depth:
                    yield record[_id_column(list(record), fields)]
                    record = {}
                array_depth = array_depth if len(keys) >= array_depth else 0
            elif not array_depth:
                outer = [*outer[:200], tuple(keys)]
            elif len(keys) == array_depth:
                yield _scalar(value)
            elif len(record) < 1000:
                record[tuple(keys[array_depth:])] = _scalar(value)
    except ijson.JSONError as error:
        raise _UnclearError(f"it is neither valid JSON nor JSONL with ids ({str(error).splitlines()[0]})") from None
    if not arrays or _id_path(outer, fields):
        raise _UnclearError("its object has both an id and an array" if arrays else "its object holds no array")


def _scalar(value: Any) -> Any:
    return Number(str(value)) if type(value) is Decimal else value


def _tame(chunks: Chunks, limit: int) -> Chunks:
    """Keep from ijson what it cannot bear: a mark at the start, an integer that crashes it, an endless string."""
    tail, unbroken = b"", 0
    for at, chunk in enumerate(chunks):
        unbroken = 0 if b"," in chunk else unbroken + len(chunk)
        if unbroken > limit or re.search(rb"(?<![0-9])[0-9]{4000}", tail + chunk):
            raise _UnclearError("it holds a value far too long for an id")
        tail = (tail + chunk)[-4000:]
        yield chunk if at else chunk.removeprefix(BOM)


def _from_text(lines: Iterator[str], fields: Fields) -> Iterator[Any]:
    entries = (text for line in lines if (text := line.strip()) and text[0] != "#")
    first = next(entries, "")
    delimiter = max(",;\t", key=first.count)
    header: list[FieldPath] = [(name,) for name in next(csv.reader([first], delimiter=delimiter))]
    if path := _id_path(header, fields):
        column = header.index(path)
        for row in csv.reader(lines if len(header) > 1 else entries, delimiter=delimiter, strict=True):
            if "".join(row).strip() and not row[0].startswith("#"):
                if len(row) != len(header):
                    raise _UnclearError(f"a row has {len(row)} cells, but the header has {len(header)}")
                yield from _readings(row[column].strip())
    elif len(header) > 1 and not re.match(r"\S+\s+#", first):
        _id_column(header, fields)
    elif first:
        for text in chain([first], entries):
            if text.isascii() and text.isdigit() and len(text) < 19:
                yield int(text)
            elif text.startswith(("```", "//", "/*")):
                raise _UnclearError("it has a Markdown code fence, or a comment that does not start with #")
            elif _SEVERAL.fullmatch(text.partition("#")[0].strip()) or _JSON.match(text):
                raise _UnclearError(f"the line {clipped(text, 60)!r} seems to hold more than an id")
            else:
                yield from _readings(text)


def _readings(text: str) -> Iterator[str]:
    """Text cannot say whether `7.0`, `"7"` or `7 # why` is that very string or means 7. Block both."""
    yield text
    if found := re.fullmatch(r'"(.+)"|\'(.+)\'|(\S+)\s+#.*', text):
        yield from _readings(found[found.lastindex or 0])
    elif found := _DECIMAL.fullmatch(text):
        if int(found[2] or 0) > len(found[1]):
            raise _UnclearError(f"a spreadsheet seems to have rounded the id {text}")
        with suppress(ArithmeticError):
            if (number := Decimal(text)) == int(number):
                yield str(int(number))
