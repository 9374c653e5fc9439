"""From a batch to records: rule 1, the kept fields and the tests."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stream_curate.errors import CurateError
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.records import Extra, Records
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import Batch, FieldPath, batch_of
from stream_curate.read.fields.kept import with_floats
from stream_curate.read.fields.options import POSITIONS, RECORD_NUMBER, Fields
from stream_curate.read.fields.problems import Unwrapper
from stream_curate.read.fields.salvage import salvage
from stream_curate.read.fields.selector import values_at
from stream_curate.read.fields.texts import answers_of, problems_of, solutions_of
from stream_curate.read.fields.where import HOLDS
from stream_curate.read.parsing import too_large


@dataclass(frozen=True, kw_only=True)
class Extracted(Records):
    """Records, with what was noticed while they were read."""

    unwrapper: Unwrapper
    outcomes: dict[str, int]  # For each `--where`, the best that it made of any record.


def extract(batch: Batch, fields: Fields, first_number: int = 0) -> Extracted:
    """`first_number` is the id of the first record, where records are numbered."""
    faults, unwrapper = dict(batch.faults), Unwrapper(fields.template)
    salvaged = {at: members for at in batch.faults if (members := salvage(batch.raw(at)))}
    broken = batch_of(list(salvaged.values()))

    if fields.numbered:
        _refuse_own_ids(batch, fields, first_number)
        keys, widths = integer_keys(first_number + np.arange(len(batch))), np.zeros(len(batch), np.int16)
    else:
        ids = list(values_at(batch.column, fields.id))
        for at, value in zip(salvaged, values_at(broken.column, fields.id), strict=True):
            ids[at] = value
        keys, widths = id_keys(ids, faults)

    problems = problems_of(batch, fields, unwrapper, faults)
    answers, solutions = answers_of(batch, fields, faults), solutions_of(batch, fields, faults)
    for at in np.flatnonzero(problems.sizes == 0).tolist():
        faults.setdefault(at, "the problem is blank")
    if salvaged:
        saved = problems_of(broken, fields, Unwrapper(fields.template), {})
        parts = (saved.data[start:stop] for start, stop in pairwise(saved.offsets.tolist()))
        problems = _replaced(problems, dict(zip(salvaged, parts, strict=True)))

    column = cache(lambda path: with_floats(batch.column(path)))
    extras = {kept.name: kept.read(batch, column) for kept in fields.kept}
    outcomes = {test.option: test.outcomes(values_at(column, test.paths)) for test in fields.where}
    unwanted = np.minimum.reduce(list(outcomes.values())) != HOLDS if outcomes else None
    best = {option: int(each.max(initial=0)) for option, each in outcomes.items()}
    records = Extracted(
        keys, widths, problems, answers, solutions, faults, extras, unwanted, unwrapper=unwrapper, outcomes=best
    )
    return records if batch.size else _within_limit(records, fields.limit)


def _within_limit(records: Extracted, limit: int) -> Extracted:
    """A record over the limit is malformed. It keeps only its problem, if that fits, to guard its copies."""
    columns = records.problems, records.answers, records.solutions, *(each.texts for each in records.extras.values())
    is_over = np.stack([texts.sizes for texts in columns]).sum(axis=0, dtype=np.int64) > limit
    if not is_over.any():
        return records

    def emptied(texts: Strings, where: NDArray[np.bool_] = is_over) -> Strings:
        return _replaced(texts, dict.fromkeys(np.flatnonzero(where).tolist(), np.zeros(0, np.uint8)))

    return replace(
        records,
        problems=emptied(records.problems, records.problems.sizes > limit),
        answers=emptied(records.answers),
        solutions=emptied(records.solutions),
        extras={name: Extra(each.kinds * ~is_over, emptied(each.texts)) for name, each in records.extras.items()},
        faults=records.faults | dict.fromkeys(np.flatnonzero(is_over).tolist(), too_large(limit)),
    )


def _replaced(texts: Strings, others: dict[int, NDArray[np.uint8]]) -> Strings:
    """As `arrays.replaced`, for the coordinator too, which does not load pyarrow."""
    parts: list[NDArray[np.uint8]] = []
    sizes, done = texts.sizes, texts.offsets[0]
    for at, text in sorted(others.items()):
        parts += texts.data[done : texts.offsets[at]], text
        sizes[at], done = len(text), texts.offsets[at + 1]
    return Strings(np.append(0, sizes.cumsum()).astype(np.int32), np.concatenate([*parts, texts.data[done:]]))


def _refuse_own_ids(batch: Batch, fields: Fields, first_number: int) -> None:
    for path in fields.own_id_paths:
        values = enumerate(batch.column(path), first_number)
        if any(value is not None and not _is_position(path, value, number) for number, value in values):
            raise own_ids_error(".".join(path))


def _is_position(path: FieldPath, value: object, number: int) -> bool:
    return path in POSITIONS and value in (number, str(number))


def own_ids_error(name: str) -> CurateError:
    return CurateError(
        f"the records have ids of their own, in `{name}`, and a blocklist would mean those, "
        f"not the numbers that --number-records gives. Use --id-field {name} instead. "
        f"If the list does hold those numbers, say so with --id-field '{RECORD_NUMBER}'."
    )
