"""Pass one, first step: read a piece of input, judge each record by itself, and spill runs sorted by id."""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_128_digest

from stream_curate.model.arrays import as_arrow, bytes_in, concatenated, data_of, offsets_of, strings, take
from stream_curate.model.reasons import INVALID_ANSWERS, Reason
from stream_curate.model.records import Records
from stream_curate.passes.job import Job
from stream_curate.read.batch import Batch
from stream_curate.read.fields import extract
from stream_curate.read.pieces import Piece
from stream_curate.read.streams import CHUNK
from stream_curate.runtime import allocators
from stream_curate.sort.runs import Rows, Run, RunWriter, joined, sort_order
from stream_curate.sort.texts import Text, place_texts, record_layout, slices_within, text_sizes
from stream_curate.units import Buffer

_INVALID_HASHES = np.frombuffer(b"".join(map(xxh3_64_digest, INVALID_ANSWERS)), np.uint64)


def scan(job: Job, piece: Piece) -> tuple[int, list[Run]]:
    """Returns the number of lines in the piece, and its runs."""
    buffer = _RunBuffer(job)
    lines = records = 0
    for batch in piece.batches(job.fields.paths, job.fields.limit, in_columns=True):
        if huge := batch.size > 3 * CHUNK:  # One record, which Python may need ten times its size to handle.
            buffer.spill(release=True)
        if len(batch):
            buffer.add(*_judge(job, batch, piece, lines, records))
        lines, records = lines + batch.span, records + len(batch)
        del batch
        if huge:
            allocators.release()
    buffer.spill()
    return lines, buffer.runs


def _judge(job: Job, batch: Batch, piece: Piece, lines_before: int, records_before: int) -> tuple[Rows, Buffer]:
    """Rules 1 and 3, and what is needed later for the others. Returns the rows, and their texts end to end."""
    records = extract(batch, job.fields, piece.first_number + records_before)
    rows = np.zeros(len(batch), record_layout(records.keys.itemsize))
    rows["source"], rows["line"] = piece.source, lines_before + batch.lines
    rows["key"], rows["width"] = records.keys, records.widths
    notes = _compare_texts(job, records, rows, list(batch.faults))
    notes |= {at: detail.encode() for at, detail in batch.faults.items()}

    columns = records.problems, records.answers, records.solutions
    for text, column in enumerate(columns):
        rows["sizes"][:, text] = column.sizes
    whole = concatenated(list(map(as_arrow, columns)))
    offsets, data = offsets_of(whole), data_of(whole).data
    parts: list[Buffer] = []
    done = 0
    for at, note in sorted(notes.items()):
        if at in batch.faults:
            raw = _as_utf8(batch.raw(at))
            parts += data[done : offsets[at]], raw, note
            rows["sizes"][at] = len(raw), 0, 0, len(note)
        else:
            parts += data[done : offsets[at + 1]], note
            rows["sizes"][at, Text.NOTE] = len(note)
        done = offsets[at + 1]
    return rows, b"".join([*parts, data[done:]]) if notes else data


def _compare_texts(job: Job, records: Records, rows: Rows, malformed: list[int]) -> dict[int, bytes]:
    """Fill in the rows' hashes and reasons. Returns notes on those that resemble an evaluation problem."""
    problems, answers = bytes_in(as_arrow(records.problems)), bytes_in(as_arrow(records.answers))
    rows["problem"] = np.frombuffer(b"".join(map(xxh3_128_digest, problems)), "S16")
    rows["answer"] = hashes = np.frombuffer(b"".join(map(xxh3_64_digest, answers)), np.uint64)

    reasons, notes = rows["reason"], {}
    reasons[(hashes == _INVALID_HASHES[:, np.newaxis]).any(axis=0)] = Reason.INVALID_ANSWER
    reasons[malformed] = Reason.MALFORMED
    if job.screening:
        valid = np.flatnonzero(reasons == Reason.KEPT).tolist()
        found = job.screening.apply([problems[at] for at in valid], [answers[at] for at in valid], job.style)
        for position, reason, note in found:
            reasons[valid[position]], notes[valid[position]] = reason, note
    return notes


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

    def add(self, rows: Rows, text: Buffer) -> None:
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
        sizes, order = text_sizes(rows), sort_order(rows["key"])
        records = strings(np.append(0, sizes.cumsum()).astype(np.int32), text)
        rows = rows.take(order)
        place_texts(rows, 0)
        with RunWriter(self._job.scratch, rows.dtype) as writer:
            writer.add(rows)
            for part in slices_within(sizes[order], CHUNK):
                writer.add_text(data_of(take(records, order[part])).data)
        self.runs.append(writer.run())
