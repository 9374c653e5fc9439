"""Pass one, first step: read a piece of input, check each record by itself, and spill runs sorted by id."""

from dataclasses import replace

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from stream_curate.model.arrays import as_arrow, as_numpy, bytes_in, concatenated, data_of, offsets_of
from stream_curate.model.records import Records, ValueKind
from stream_curate.model.verdicts import Evidence
from stream_curate.passes.job import Job
from stream_curate.passes.run_buffer import RunBuffer
from stream_curate.passes.scanned import Scanned
from stream_curate.passes.stored import NO_ANSWER, Text, needs_rough_keys, record_type
from stream_curate.passes.unchecked import Unchecked
from stream_curate.read.pieces import Piece
from stream_curate.rules.table import KEPT, REASONS, check_records
from stream_curate.runtime import allocators
from stream_curate.runtime.batches import Batches
from stream_curate.runtime.budget import CHUNK
from stream_curate.sort.runs import Rows
from stream_curate.text.exact import hashes_of_texts
from stream_curate.units import Buffer

_INVALID_ANSWER = REASONS.index("invalid_answer")


def scan(job: Job, piece: Piece) -> Scanned:
    buffer, scanned = RunBuffer(job), Scanned()

    def check(unchecked: Unchecked) -> None:
        rows, text = _stored(job, unchecked.records, unchecked.raw)
        rows["source"], rows["line"] = piece.spec.number, unchecked.lines
        for place, name in enumerate(job.kept_names):
            kinds = np.flatnonzero(np.bincount(rows["kinds"][rows["code"] == KEPT, place]))
            scanned.kinds.update((name, ValueKind(kind)) for kind in kinds.tolist())
        buffer.add(rows, text)

    batches = Batches(job.budget.check_bytes, check)
    for part in piece.read():
        batch = part.batch
        if huge := batch.size > 3 * CHUNK:  # One record, which Python may need ten times its size to handle.
            batches.flush()
            buffer.spill(release=True)
        if len(batch):
            scanned.intake.add(batch, part.records)
            raw = {at: _as_utf8(batch.raw(at)) for at in part.records.faults}
            batches.add(Unchecked(part.records, scanned.lines + batch.lines, raw))
            del raw
        scanned.lines += batch.span
        del batch, part
        if huge:
            allocators.release()
    batches.flush()
    buffer.spill()
    scanned.runs = buffer.runs
    return scanned


def _stored(job: Job, records: Records, raw: dict[int, bytes]) -> tuple[Rows, Buffer]:
    """The records' rows, and their texts end to end."""
    rows = np.zeros(len(records), record_type(records.keys.itemsize, len(job.kept_names), needs_rough_keys(job.recipe)))
    rows["key"], rows["width"] = records.keys, records.widths
    judged = _with_repaired_answers(job, records) if job.recipe.repair_answers else records
    rows["code"], evidence = check_records(judged, job.screening.setting)
    _hash_texts(job, judged, rows)

    columns = {Text.PROBLEM.value: records.problems, Text.ANSWER: records.answers, Text.SOLUTION: records.solutions}
    for place, name in enumerate(job.kept_names):
        if extra := records.extras.get(name):
            rows["kinds"][:, place], columns[len(Text) + place] = extra.kinds, extra.texts
    for text, column in columns.items():
        rows["sizes"][:, text] = column.sizes
    whole = concatenated(list(map(as_arrow, columns.values())))
    if not evidence:
        return rows, data_of(whole).data
    return rows, _with_evidence(rows, data_of(whole).data, offsets_of(whole), evidence, raw)


def _with_repaired_answers(job: Job, records: Records) -> Records:
    """The rules see repaired labels. The stored text stays as written, and is repaired again if its row is kept."""
    from stream_curate.rules.labels.repairs import repaired_answers
    from stream_curate.rules.labels.scorers import scorer_for

    scorer = scorer_for(job.recipe.prompting.data_source)
    answers = repaired_answers(as_arrow(records.answers), scorer, as_arrow(records.problems))
    return replace(records, answers=as_numpy(answers))


def _hash_texts(job: Job, records: Records, rows: Rows) -> None:
    problems, answers = as_arrow(records.problems), as_arrow(records.answers)
    rows["problem"] = hashes_of_texts(problems)
    if needs_rough_keys(job.recipe):
        from stream_curate.text.answers import value_hashes
        from stream_curate.text.hashing import top_half
        from stream_curate.text.keys import rough_keys

        rows["digits"], rows["numbers"] = rough_keys(problems)
        rows["answer"] = values = value_hashes(answers)
        has_answer = (records.answers.sizes > 0) & (rows["code"] != _INVALID_ANSWER)
        rows["value"] = np.where(has_answer, top_half(values), NO_ANSWER)
    if not job.recipe.near_duplicates:
        rows["answer"] = np.frombuffer(b"".join(map(xxh3_64_digest, bytes_in(answers))), np.uint64)


def _with_evidence(
    rows: Rows, texts: memoryview, starts: NDArray[np.int32], evidence: dict[int, Evidence], raw: dict[int, bytes]
) -> bytes:
    """Few records have evidence, so it is spliced in, which is quicker than joining one more column."""
    parts: list[Buffer] = []
    sizes, done = rows["sizes"], 0
    for at in sorted(evidence):
        problem, answer, solution = sizes[at, : Text.EVIDENCE].tolist()
        solution_start = starts.item(at) + problem + answer
        if at in raw:
            parts += texts[done:solution_start], raw[at]
            sizes[at, Text.SOLUTION] = len(raw[at])
        else:
            parts.append(texts[done : solution_start + solution])
        parts.append(encoded := msgspec.json.encode(evidence[at]))
        sizes[at, Text.EVIDENCE], done = len(encoded), solution_start + solution
    return b"".join([*parts, texts[done:]])


def _as_utf8(raw: bytes) -> bytes:
    """Bytes that are not UTF-8 are kept as Latin-1, which loses none of them."""
    try:
        raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1").encode()
    return raw
