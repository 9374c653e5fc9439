"""Collecting scanned records, and spilling them as runs sorted by id."""

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, strings, take
from stream_curate.passes.job import Job
from stream_curate.runtime import allocators
from stream_curate.runtime.budget import CHUNK
from stream_curate.sort.runs import Rows, Run, RunWriter, joined, sort_order
from stream_curate.sort.texts import place_texts, slices_within, text_sizes
from stream_curate.units import Buffer


class RunBuffer:
    def __init__(self, job: Job) -> None:
        self.runs: list[Run] = []
        self._job = job
        self._text = np.empty(0, np.uint8)
        self._parts: list[Rows] = []
        self._size = self._count = self._width = 0

    def add(self, rows: Rows, text: Buffer) -> None:
        budget = self._job.budget
        fixed = 3 * (self._count + len(rows)) * max(self._width, rows.itemsize)  # With the copies that sorting makes.
        if self._size + len(text) + fixed > budget.run_bytes:
            self.spill()
        if len(text) > min(max(3 * CHUNK, budget.check_bytes), budget.run_bytes):
            self.spill()
            self._write(rows, np.frombuffer(text, np.uint8))
            return
        if not len(self._text):
            self._text = np.empty(budget.run_bytes, np.uint8)
        self._text[self._size : self._size + len(text)] = np.frombuffer(text, np.uint8)
        self._parts.append(rows)
        self._size, self._count, self._width = (
            self._size + len(text),
            self._count + len(rows),
            max(self._width, rows.itemsize),
        )

    def spill(self, release: bool = False) -> None:
        if self._parts:
            rows, text = joined(self._parts), self._text[: self._size]
            self._parts, self._size, self._count, self._width = [], 0, 0, 0
            self._write(rows, text)
            del rows, text
        if release:
            self._text = np.empty(0, np.uint8)
            allocators.release()

    def _write(self, rows: Rows, text: NDArray[np.uint8]) -> None:
        sizes, order = text_sizes(rows), sort_order(rows["key"])
        records = strings(np.append(0, sizes.cumsum()).astype(np.int32), text)
        rows = rows.take(order)
        place_texts(rows, 0)
        with RunWriter(self._job.scratch, rows.dtype) as writer:
            writer.add(rows)
            for part in slices_within(sizes[order], CHUNK):
                writer.add_text(data_of(take(records, order[part])).data)
        self.runs.append(writer.run())
