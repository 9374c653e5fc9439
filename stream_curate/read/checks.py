"""Looking at the start of an input before its pieces go to the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from stream_curate.read.advice import Probation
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

    probation = Probation(spec.source.name, spec.fields, whole_records)
    while not probation.passed and (piece := next(pieces, None)):
        held.append(piece)
        _watch(probation, piece)
    warnings += filter(None, [probation.finish()])
    yield from held
    yield from pieces


def _watch(probation: Probation, piece: Piece) -> None:
    for batch in _glance(piece, piece.spec.fields.paths):
        probation.see(batch)
        if probation.passed:
            return


def _glance(piece: Piece, paths: Sequence[FieldPath]) -> Iterator[Batch]:
    sizes = replace(piece.sizes, chunk_bytes=min(piece.sizes.chunk_bytes, _GLANCE))
    return replace(piece, sizes=sizes).batches(paths)
