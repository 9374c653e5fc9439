"""Looking at the start of an input before its pieces go to the workers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.read.advice.first_look import FirstLook
from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.bulk import Omitted
from stream_curate.read.formats.csv_table import Csv
from stream_curate.read.inputs import InputSpec
from stream_curate.read.pieces import Piece
from stream_curate.read.reader import SAMPLE_RECORDS, WholeRecord, first_records
from stream_curate.read.sniff import refuse_wrapped
from stream_curate.read.streams import HEAD_BYTES
from stream_curate.units import KIB

_GLANCE = 8 * KIB  # Read at a time. The first record is nearly always enough.
_NO_INPUT = "If it is no input, leave it out; if it is a list of ids, give it a --blocklist of its own."
_STARTS_NESTED = re.compile(rb'\s*\{\s*"[^"]*"\s*:\s*[\[{]')
_NUMBERED_ROWS = re.compile(_STARTS_NESTED.pattern + rb'\s*"[0-9]+"\s*:')


def checked(spec: InputSpec, pieces: Iterator[Piece], warnings: list[str]) -> Iterator[Piece]:
    """The same pieces. They are held back, and read here, until a record is well formed."""
    held: list[Piece] = []

    def sample(most: int = SAMPLE_RECORDS) -> list[WholeRecord]:
        return first_records((batch for piece in held for batch in _glance(piece, [WHOLE])), most)

    def whole_records() -> list[Any]:
        return [record.fields for record in sample() if not record.fault]

    look = FirstLook(spec.source.name, spec.fields, whole_records, is_first=spec.number == 0)
    seen = _Seen()
    while not look.passed and (piece := next(pieces, None)):
        held.append(piece)
        _watch(look, seen, piece)
    if seen.records == 1 and not look.passed:
        refuse_wrapped(seen.first, spec.source.name)
    if seen.records == 1 and _STARTS_NESTED.match(seen.first) and _is_table(sample(1)[0], seen.first):
        held += islice(pieces, 1)
        if sum(len(batch) for piece in held for batch in islice(_glance(piece, spec.fields.paths), 2)) == 1:
            raise CurateError(
                f"{spec.source.name} is one JSON object that holds a whole table, as pandas writes by default. "
                'Save it with `to_json(FILE, orient="records", lines=True)`, or as parquet.'
            )
    # What has no JSON object at all is no stray shard. It may be a blocklist that lacks its option.
    lacks_objects = seen.first and (not seen.objects or isinstance(held[0].format, Csv))
    try:
        warnings += filter(None, [look.finish(may_be_stray=not lacks_objects)])
    except CurateError as error:
        if lacks_objects:  # Its advice, which can end in a command, stays last.
            raise CurateError(f"{error.lines[0]} {_NO_INPUT}", *error.lines[1:]) from None
        raise
    yield from held
    yield from pieces


def _is_table(record: WholeRecord, start: bytes) -> bool:
    """Whether its fields are columns of one length. Of an oversized record, only the start can tell."""
    if record.fault:
        return bool(_NUMBERED_ROWS.match(start))
    columns = [value for value in record.fields.values() if type(value) is not Omitted]
    lengths = {len(column) if type(column) in (list, dict) else 0 for column in columns}
    return len(record.fields) > 1 and len(lengths) <= 1 and min(lengths, default=2) > 1


@dataclass
class _Seen:
    records: int = 0
    objects: int = 0  # Whatever their fields.
    first: bytes = b""  # The start of the first record, if the input is text.


def _watch(look: FirstLook, seen: _Seen, piece: Piece) -> None:
    for batch in filter(len, _glance(piece, piece.spec.fields.paths)):
        if batch.text and not seen.records:
            seen.first = batch.raw(0)[:HEAD_BYTES]
        seen.records += len(batch)
        seen.objects += len(batch) - len(batch.faults)
        look.see(batch)
        if look.passed:
            return


def _glance(piece: Piece, paths: Sequence[FieldPath]) -> Iterator[Batch]:
    sizes = replace(piece.sizes, chunk_bytes=min(piece.sizes.chunk_bytes, _GLANCE))
    return replace(piece, sizes=sizes).batches(paths)
