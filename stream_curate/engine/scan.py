"""Pass one, first step: read a piece of input, judge each record by itself, and spill runs sorted by id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_128_digest

from stream_curate.engine.job import Job
from stream_curate.engine.records import Text, place_texts, record_layout, slices_within, text_sizes
from stream_curate.engine.runs import Rows, Run, RunWriter, joined, sort_order
from stream_curate.read.batch import Batch
from stream_curate.read.fields import extract
from stream_curate.read.pieces import Piece
from stream_curate.read.streams import CHUNK
from stream_curate.rules import INVALID_ANSWERS, Reason

_INVALID_HASHES = np.frombuffer(b"".join(map(xxh3_64_digest, INVALID_ANSWERS)), np.uint64)


@dataclass(frozen=True)
class Scanned:
    piece: Piece
    lines: int
    runs: list[Run]


def scan(job: Job, piece: Piece) -> Scanned:
    buffer = _RunBuffer(job)
    lines = records = 0
    for batch in piece.batches(job.fields.paths, job.fields.limit):
        if len(batch):
            rows, text = _judge(job, batch, piece.first_number + records)
            rows["source"], rows["line"] = piece.source, lines + batch.lines
            buffer.add(rows, text)
        lines, records = lines + batch.span, records + len(batch)
    buffer.spill()
    return Scanned(piece, lines, buffer.runs)


def _judge(job: Job, batch: Batch, first_number: int) -> tuple[Rows, bytes]:
    """Rules 1 and 3, and what is needed later for the others. Returns the rows, and their texts end to end."""
    records = extract(batch, job.fields, first_number)
    problems, answers = records.problems, records.answers
    rows = np.zeros(len(batch), record_layout(records.keys.itemsize))
    rows["key"], rows["width"] = records.keys, records.widths
    rows["problem"] = np.frombuffer(b"".join(map(xxh3_128_digest, problems)), "S16")
    rows["answer"] = np.frombuffer(b"".join(map(xxh3_64_digest, answers)), np.uint64)

    reasons, notes = rows["reason"], {}
    reasons[np.isin(rows["answer"], _INVALID_HASHES)] = Reason.INVALID_ANSWER
    reasons[list(batch.faults)] = Reason.MALFORMED
    if job.screening:
        valid = np.flatnonzero(reasons == Reason.KEPT).tolist()
        found = job.screening.apply([problems[at] for at in valid], [answers[at] for at in valid], job.style)
        for position, reason, note in found:
            reasons[valid[position]], notes[valid[position]] = reason, note

    texts = [b""] * (3 * len(rows))
    texts[0::3], texts[1::3], texts[2::3] = problems, answers, records.solutions
    for at, detail in batch.faults.items():
        texts[3 * at : 3 * at + 3], notes[at] = (_as_utf8(batch.raw(at)), b"", b""), detail.encode()
    rows["sizes"][:, : Text.NOTE] = np.fromiter(map(len, texts), np.int64, len(texts)).reshape(-1, 3)
    for at, note in notes.items():
        texts[3 * at + 2] += note
        rows["sizes"][at, Text.NOTE] = len(note)
    return rows, b"".join(texts)


def _as_utf8(raw: bytes) -> bytes:
    return raw if raw.isascii() else raw.decode("utf-8", "backslashreplace").encode()


class _RunBuffer:
    def __init__(self, job: Job) -> None:
        self.runs: list[Run] = []
        self._job = job
        self._text = np.empty(job.budget.run_bytes, np.uint8)
        self._parts: list[Rows] = []
        self._size = self._count = self._width = 0

    def add(self, rows: Rows, text: bytes) -> None:
        fixed = 2 * (self._count + len(rows)) * max(self._width, rows.itemsize)  # Sorting copies the rows.
        if self._size + len(text) + fixed > len(self._text):
            self.spill()
        if len(text) > len(self._text):
            self._write(rows, np.frombuffer(text, np.uint8))
            return
        self._text[self._size : self._size + len(text)] = np.frombuffer(text, np.uint8)
        self._parts.append(rows)
        self._size, self._count, self._width = (
            self._size + len(text),
            self._count + len(rows),
            max(self._width, rows.itemsize),
        )

    def spill(self) -> None:
        if self._parts:
            rows, text = joined(self._parts), self._text[: self._size]
            self._parts, self._size, self._count, self._width = [], 0, 0, 0
            self._write(rows, text)

    def _write(self, rows: Rows, text: NDArray[np.uint8]) -> None:
        from stream_curate.write.arrays import data_of, strings, take  # The coordinator need not load pyarrow.

        sizes, order = text_sizes(rows), sort_order(rows["key"])
        records = strings(np.append(0, sizes.cumsum()).astype(np.int32), text)
        rows = rows.take(order)
        place_texts(rows, 0)
        with RunWriter(self._job.scratch, rows.dtype) as writer:
            writer.add(rows)
            for part in slices_within(sizes[order], CHUNK):
                writer.add_text(data_of(take(records, order[part])).data)
        self.runs.append(writer.run())
