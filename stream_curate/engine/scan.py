"""Pass one, first step: read a piece of input, judge each record by itself, and spill runs sorted by id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_128_digest

from stream_curate import allocators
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
        if huge := batch.size > 3 * CHUNK:  # One record, which Python may need ten times its size to handle.
            buffer.spill(release=True)
        if len(batch):
            buffer.add(*_judge(job, batch, piece, lines, records))
        lines, records = lines + batch.span, records + len(batch)
        del batch
        if huge:
            allocators.release()
    buffer.spill()
    return Scanned(piece, lines, buffer.runs)


def _judge(job: Job, batch: Batch, piece: Piece, lines_before: int, records_before: int) -> tuple[Rows, bytes]:
    """Rules 1 and 3, and what is needed later for the others. Returns the rows, and their texts end to end."""
    records = extract(batch, job.fields, piece.first_number + records_before)
    problems, answers = records.problems, records.answers
    rows = np.zeros(len(batch), record_layout(records.keys.itemsize))
    rows["source"], rows["line"] = piece.source, lines_before + batch.lines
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
    """Bytes that are not UTF-8 are kept as Latin-1, which loses none of them."""
    try:
        raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1").encode()
    return raw


class _RunBuffer:
    def __init__(self, job: Job) -> None:
        self.runs: list[Run] = []
        self._job = job
        self._text = np.empty(0, np.uint8)
        self._parts: list[Rows] = []
        self._size = self._count = self._width = 0

    def add(self, rows: Rows, text: bytes) -> None:
        fixed = 3 * (self._count + len(rows)) * max(self._width, rows.itemsize)  # With the copies that sorting makes.
        if self._size + len(text) + fixed > self._job.budget.run_bytes:
            self.spill()
        if len(text) > min(3 * CHUNK, self._job.budget.run_bytes):
            self.spill()
            self._write(rows, np.frombuffer(text, np.uint8))
            return
        if not len(self._text):
            self._text = np.empty(self._job.budget.run_bytes, np.uint8)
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
