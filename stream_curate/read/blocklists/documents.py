"""Blocklists as JSONL, or as one JSON document."""

import io
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any

from stream_curate.model.reasons import MAX_DEPTH, MalformedError, Number
from stream_curate.read.batch import FieldPath
from stream_curate.read.blocklists.columns import UnclearError, find_id, require_id
from stream_curate.read.fields import Fields
from stream_curate.read.framing import line_blocks, lines_of, record_of
from stream_curate.read.parsing import parse_record
from stream_curate.read.streams import BOM, ChunkFile, Chunks

Events = Iterator[tuple[str, Any]]

_LONG_RECORD = re.compile(rb'\{\s*"id"\s*:\s*["0-9-].{60000}')
_LONG_INTEGER = re.compile(rb"(?<![0-9])[0-9]{4000}")
_BOTH = "an object has both an id and an array that could hold ids"
_MOST_FIELDS = 1000

_id_among = lru_cache(maxsize=64)(require_id)


def is_record(line: bytes, fields: Fields) -> bool:
    """The line may be cut short, where it is longer than the part of the file that was looked at."""
    try:
        return find_id(scalars_of(parse_record(line, fields.limit)), fields) is not None
    except MalformedError:
        return bool(_LONG_RECORD.match(line))


def from_records(chunks: Chunks, fields: Fields) -> Iterator[Any]:
    count, arrays = 0, {}
    for line in chain.from_iterable(map(lines_of, line_blocks(chunks, fields.limit))):
        if record_of(line).strip():
            record = parse_record(record_of(line), fields.limit)
            count, arrays = count + 1, {key: value for key, value in record.items() if type(value) is list and value}
            if any(key.lower().endswith("ids") for key in arrays):
                raise UnclearError(_BOTH)
            scalars = scalars_of(record)
            yield scalars[_id_among(tuple(scalars), fields)]
    # One line is as much a document as a record.
    if count == 1 and any(type(item) is not dict or find_id(scalars_of(item), fields) for item, *_ in arrays.values()):
        raise UnclearError(_BOTH)


def scalars_of(record: dict[str, Any]) -> dict[FieldPath, Any]:
    """The values that could be an id, by path."""
    found: dict[FieldPath, Any] = {}
    for key, value in record.items():
        if type(value) is dict:
            found |= {(key, *path): member for path, member in scalars_of(value).items()}
        elif value is not None and type(value) is not list:
            found[key,] = value
    return found


def from_document(chunks: Chunks, fields: Fields) -> Iterator[Any]:
    """An array of ids or of records, alone or inside an object. Events, unlike `ijson.items`, take flat memory."""
    import ijson

    events: Events = ijson.basic_parse(io.BufferedReader(ChunkFile(_safe_for_ijson(chunks, fields.limit))))
    arrays = 0
    beside: list[FieldPath] = []
    try:
        for path, kind, _ in _members(events, *next(events)):
            if kind == "start_array":
                arrays += 1
                if arrays > 1:
                    raise UnclearError("it holds more than one array")
                yield from _items(events, fields)
            elif len(beside) < _MOST_FIELDS:
                beside.append(path)
        next(events, None)  # Fails if anything follows.
    except (ijson.JSONError, ArithmeticError) as error:
        raise UnclearError(f"it is neither valid JSON nor JSONL with ids ({str(error).splitlines()[0]})") from None
    if not arrays:
        raise UnclearError("its object holds no array")
    if find_id(beside, fields):
        raise UnclearError(_BOTH)


def _members(events: Events, kind: str, value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str, Any]]:
    """Walk through objects to their scalars and arrays. The caller must take each array's events."""
    if kind != "start_map":
        yield path, kind, Number(str(value)) if type(value) is Decimal else value
    elif len(path) > MAX_DEPTH:
        raise UnclearError("it is nested too deep")
    else:
        while (key := next(events))[0] == "map_key":
            yield from _members(events, *next(events), (*path, key[1]))


def _items(events: Events, fields: Fields) -> Iterator[Any]:
    while (event := next(events))[0] != "end_array":
        if event[0] == "start_array":
            raise UnclearError("it holds arrays inside an array")
        scalars: dict[FieldPath, Any] = {}
        for path, kind, value in _members(events, *event):
            if kind == "start_array":
                _skip_array(events)
            elif (value is not None or not path) and len(scalars) < _MOST_FIELDS:
                scalars[path] = value
        yield scalars[_id_among(tuple(scalars), fields) if event[0] == "start_map" else ()]


def _skip_array(events: Events) -> None:
    depth = 1
    while depth:
        depth += {"start_array": 1, "end_array": -1}.get(next(events)[0], 0)


def _safe_for_ijson(chunks: Chunks, limit: int) -> Chunks:
    """Keep from ijson what it cannot bear: a mark at the start, an integer that crashes it, an endless string."""
    tail, unbroken = b"", 0
    for at, chunk in enumerate(chunks):
        unbroken = 0 if b"," in chunk else unbroken + len(chunk)
        if unbroken > limit or _LONG_INTEGER.search(tail + chunk):
            raise UnclearError("it holds a value far too long for an id")
        tail = (tail + chunk)[-4000:]
        yield chunk if at else chunk.removeprefix(BOM)
