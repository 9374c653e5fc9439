"""Looking at the start of an input before its pieces go to the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from stream_curate.read.advice.first_look import FirstLook
from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.inputs import InputSpec
from stream_curate.read.pieces import Piece
from stream_curate.read.reader import first_records
from stream_curate.units import KIB

_GLANCE = 8 * KIB  # Read at a time. The first record is nearly always enough.


def checked(spec: InputSpec, pieces: Iterator[Piece], warnings: list[str]) -> Iterator[Piece]:
    """The same pieces. They are held back, and read here, until a record is well formed."""
    held: list[Piece] = []

    def whole_records() -> list[Any]:
        sample = first_records(batch for piece in held for batch in _glance(piece, [WHOLE]))
        return [record.fields for record in sample if not record.fault]

    look = FirstLook(spec.source.name, spec.fields, whole_records, is_first=spec.number == 0)
    while not look.passed and (piece := next(pieces, None)):
        held.append(piece)
        _watch(look, piece)
    warnings += filter(None, [look.finish()])
    yield from held
    yield from pieces


def _watch(look: FirstLook, piece: Piece) -> None:
    for batch in _glance(piece, piece.spec.fields.paths):
        look.see(batch)
        if look.passed:
            return


def _glance(piece: Piece, paths: Sequence[FieldPath]) -> Iterator[Batch]:
    sizes = replace(piece.sizes, chunk_bytes=min(piece.sizes.chunk_bytes, _GLANCE))
    return replace(piece, sizes=sizes).batches(paths)
