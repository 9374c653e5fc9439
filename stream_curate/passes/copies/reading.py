"""Reading back the problems of some of the records. Only workers load this, since it needs pyarrow."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import sizes_of
from stream_curate.passes.stored import Text
from stream_curate.runtime.budget import Budget
from stream_curate.sort.gather import text_column
from stream_curate.sort.merge import Origins
from stream_curate.sort.runs import Rows, Run, joined, table
from stream_curate.sort.texts import TextReader, slices_within, text_sizes
from stream_curate.text.keys import spelling_hashes
from stream_curate.text.spans import CHUNK_BYTES

Picked = tuple[Rows, pa.StringArray]  # The caller's notes on some records, and their problems.
_ROW_OVERHEAD = 64  # A sketch takes room however short its problem is.


def read_problems(
    records: Sequence[Run], budget: Budget, rows: Rows, origins: Origins, at: NDArray[np.intp], notes: Rows
) -> Iterator[Picked]:
    """Of a window of the merged records, yield the problems `at` some ascending positions, which have `notes`."""
    reader = TextReader(records)
    # Reading the records in between too is quicker than seeking each one.
    for part in slices_within(text_sizes(rows), budget.text_bytes):
        first, last = at.searchsorted([part.start, part.stop])
        if first < last:
            part = slice(at[first], at[last - 1] + 1)
            problems = text_column(reader.read(rows[part], origins[part]), at[first:last] - part.start, Text.PROBLEM)
            yield notes[first:last], problems


def in_chunks(picked: Iterable[Picked]) -> Iterator[Picked]:
    """The same in batches of about one size: small ones would be slow, and large ones take much memory."""
    held: list[Picked] = []
    size = 0
    for notes, problems in picked:
        held.append((notes, problems))
        size += problems.nbytes + _ROW_OVERHEAD * len(problems)
        if size >= CHUNK_BYTES // 2:
            yield from _cut(held)
            held, size = [], 0
    if held:
        yield from _cut(held)


def _cut(held: list[Picked]) -> Iterator[Picked]:
    notes, problems = joined([notes for notes, _ in held]), pa.concat_arrays([problems for _, problems in held])
    for part in slices_within(sizes_of(problems) + _ROW_OVERHEAD, CHUNK_BYTES):
        yield notes[part], problems[part]


def respelled_hashes(
    records: Sequence[Run], budget: Budget, rows: Rows, origins: Origins, wanted: NDArray[np.bool_]
) -> NDArray[np.bytes_]:
    """The hash of each problem: of its spelling key where that is wanted, and otherwise of its text."""
    hashes: NDArray[np.bytes_] = rows["problem"].copy()
    at = np.flatnonzero(wanted)
    for notes, problems in in_chunks(read_problems(records, budget, rows, origins, at, table(at=at))):
        hashes[notes["at"]] = spelling_hashes(problems)
    return hashes
