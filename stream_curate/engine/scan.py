"""Pass one, first step: read a piece of input, judge each record by itself, and spill runs sorted by id."""

from dataclasses import dataclass
from itertools import compress, count

import numpy as np
from xxhash import xxh3_64_digest, xxh3_128_digest

from stream_curate.engine.job import Job
from stream_curate.engine.records import place_texts, record_layout, slices_within, text_sizes
from stream_curate.engine.runs import Rows, Run, RunWriter, joined, sort_order
from stream_curate.read.batch import Batch
from stream_curate.read.fields import extract
from stream_curate.read.pieces import Piece
from stream_curate.read.streams import CHUNK
from stream_curate.rules import INVALID_ANSWERS, Reason

_PYTHON_OVERHEAD = 72  # For each record's text: a bytes object, and pointers to it.


@dataclass(frozen=True)
class Scanned:
    piece: Piece
    lines: int
    runs: list[Run]


def scan(job: Job, piece: Piece) -> Scanned:
    runs: list[Run] = []
    parts: list[Rows] = []
    texts: list[bytes] = []
    lines = records = text_size = row_size = 0
    for batch in piece.batches(job.fields.paths, job.fields.limit):
        if len(batch):
            rows, batch_texts = _judge(job, batch, piece.first_number + records)
            rows["source"], rows["line"] = piece.source, lines + batch.lines
            size, row_size = int(text_sizes(rows).sum()), max(row_size, rows.itemsize)
            held = text_size + size + (len(texts) + len(rows)) * (2 * row_size + _PYTHON_OVERHEAD)
            if parts and held > job.budget.run_bytes:
                runs.append(_spill(job, parts, texts))
                parts, texts, text_size, row_size = [], [], 0, rows.itemsize
            parts.append(rows)
            texts += batch_texts
            text_size += size
        lines, records = lines + batch.span, records + len(batch)
    return Scanned(piece, lines, [*runs, _spill(job, parts, texts)] if parts else runs)


def _judge(job: Job, batch: Batch, first_number: int) -> tuple[Rows, list[bytes]]:
    """Rules 1 and 3, and what is needed later for the others. Returns the rows, and each one's texts joined."""
    records = extract(batch, job.fields, first_number)
    problems, answers, solutions = records.problems, records.answers, records.solutions
    rows = np.zeros(len(batch), record_layout(records.keys.itemsize))
    rows["key"], rows["width"] = records.keys, records.widths
    rows["problem"] = np.frombuffer(b"".join(map(xxh3_128_digest, problems)), "S16")
    rows["answer"] = np.frombuffer(b"".join(map(xxh3_64_digest, answers)), np.uint64)

    reasons, notes = rows["reason"], {}
    reasons[list(compress(count(), map(INVALID_ANSWERS.__contains__, answers)))] = Reason.INVALID_ANSWER
    reasons[list(batch.faults)] = Reason.MALFORMED
    if job.screening:
        valid = np.flatnonzero(reasons == Reason.KEPT).tolist()
        found = job.screening.apply([problems[at] for at in valid], [answers[at] for at in valid], job.style)
        for position, reason, note in found:
            reasons[valid[position]], notes[valid[position]] = reason, note
    for at, detail in batch.faults.items():
        problems[at], answers[at], solutions[at], notes[at] = _as_utf8(batch.raw(at)), b"", b"", detail.encode()

    sizes = rows["sizes"]
    for place, column in enumerate((problems, answers, solutions)):
        sizes[:, place] = np.fromiter(map(len, column), np.uint32, len(column))
    texts = list(map(b"".join, zip(problems, answers, solutions, strict=True)))
    for at, note in notes.items():
        texts[at] += note
        sizes[at, -1] = len(note)
    return rows, texts


def _as_utf8(raw: bytes) -> bytes:
    return raw if raw.isascii() else raw.decode("utf-8", "backslashreplace").encode()


def _spill(job: Job, parts: list[Rows], texts: list[bytes]) -> Run:
    rows = joined(parts)
    parts.clear()
    order = sort_order(rows["key"])
    rows = rows.take(order)
    place_texts(rows, 0)
    with RunWriter(job.scratch, rows.dtype) as writer:
        writer.add(rows)
        for part in slices_within(text_sizes(rows), CHUNK):
            writer.add_text(b"".join(map(texts.__getitem__, order[part].tolist())))
    return writer.run()
