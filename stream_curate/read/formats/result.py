"""The parquet of an earlier result, whose rows are read as the records that they were made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from stream_curate.model.layouts.layout import ANSWER, ID, PROBLEM, SOLUTION, Cell, Layout
from stream_curate.read.batch import WHOLE, Batch, FieldPath
from stream_curate.read.formats.base import Part, Request
from stream_curate.read.formats.parquet import Parquet
from stream_curate.read.streams import Content

_FIELDS = [cell.column for cell in (ID, PROBLEM, ANSWER, SOLUTION)]


class ResultRows(Parquet):
    """The four default fields are added to each row. Its own columns can still be named."""

    def __init__(self, layout: Layout) -> None:
        self._cells: dict[FieldPath, tuple[FieldPath, tuple[str, ...]]] = {
            (leaf.column,): (tuple(map(str, path)), leaf.around)
            for path, leaf in layout.leaves.items()
            if isinstance(leaf, Cell) and leaf.column in _FIELDS
        }

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        return cls(content.source.layout) if content.source.layout else None

    def decode(self, part: Part, request: Request) -> Iterator[Batch]:
        for batch in super().decode(part, replace(request, paths=self._stored(request.paths))):
            yield replace(batch, column=partial(self._column, batch), strings=None)

    def _stored(self, paths: Sequence[FieldPath]) -> list[FieldPath]:
        return [self._cells[path][0] if path in self._cells else path for path in paths]

    def _column(self, batch: Batch, path: FieldPath) -> list[Any]:
        if path == WHOLE:
            added = zip(*(self._column(batch, (field,)) for field in _FIELDS), strict=True)
            return [
                row | dict(zip(_FIELDS, it, strict=True)) for row, it in zip(batch.column(WHOLE), added, strict=True)
            ]
        if path not in self._cells:
            return batch.column(path)
        stored, around = self._cells[path]
        return [_between(around, text) if type(text) is str else text for text in batch.column(stored)]


def _between(around: tuple[str, ...], text: str) -> str:
    """What was put between the parts of a template, once or several times, to make `text`."""
    inner = text[len(around[0]) :][: (len(text) - sum(map(len, around))) // (len(around) - 1)]
    return inner if inner.join(around) == text else text
