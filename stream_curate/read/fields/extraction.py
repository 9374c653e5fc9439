"""From a batch to ids, problems, answers and solutions: rule 1."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from stream_curate.errors import CurateError
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.presets import Wrappers, unwrap
from stream_curate.model.reasons import kind_of, sweep
from stream_curate.model.records import Records
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import Batch, FieldPath, descend
from stream_curate.read.fields.options import POSITIONS, RECORD_NUMBER, Fields
from stream_curate.read.fields.salvage import salvage
from stream_curate.read.fields.selector import Column, Joined, Selector, values_at
from stream_curate.read.fields.values import (
    BOX,
    MARK,
    SYSTEM,
    answer_text,
    final_answer,
    joined_text,
    messages_of,
    reply_in,
    unlisted,
    user_message,
)
from stream_curate.read.fields.where import HOLDS
from stream_curate.read.judge import too_large

Convert = Callable[[Any], Any]  # It gets each value that is not a string, and gives back those that it cannot use.


@dataclass
class Chats:
    """Takes the problem out of a chat, and counts what it leaves behind."""

    known: Wrappers
    removed: Counter[str] = field(default_factory=Counter)  # The prompts that lost each wrapper.
    system_messages: int = 0

    def problem_in(self, value: Any) -> Any:
        message = user_message(value)
        if message is None:
            return value
        self.system_messages += len(value) > 1 and any(messages_of(value, SYSTEM))
        problem = unwrap(message, self.known).strip()
        if problem and len(problem) < len(message):
            before, _, after = message.partition(problem)
            self.removed.update(filter(None, {before.strip(), after.strip()}))
        return problem


@dataclass(frozen=True, kw_only=True)
class Extracted(Records):
    """Records, with what was noticed while they were read."""

    chats: Chats
    outcomes: dict[str, int]  # For each `--where`, the best that it made of any record.


def extract(batch: Batch, fields: Fields, first_number: int = 0) -> Extracted:
    """`first_number` is the id of the first record, where records are numbered."""
    faults, reading, chats = dict(batch.faults), fields.reading, Chats(fields.wrappers)
    broken = {at: members for at in faults if (members := salvage(batch.raw(at)))}
    mended = partial(_mended, batch, broken)

    if fields.numbered:
        _refuse_own_ids(batch, fields, first_number)
        keys, widths = integer_keys(first_number + np.arange(len(batch))), np.zeros(len(batch), np.int16)
    else:
        keys, widths = id_keys(values_at(mended, fields.id), faults)

    def texts(name: str, selector: Selector, column: Column, convert: Convert) -> Strings:
        found = selector.is_plain and batch.strings and batch.strings(selector.paths, name != "solution")
        if not found:
            return Strings.of(_encoded(selector.values(column), name, convert, faults))
        strings, missing = found
        for at in missing if convert(None) is None else ():
            faults.setdefault(at, _not_text(name, None))
        return strings

    # Under its default name a field must be a string, so there a list of strings is not joined.
    read_problem = partial(_problem, chats, reading.problem_field != "problem")
    read_solution = partial(_solution, reading.optional_solution, reading.solution_field != "solution")
    problems = texts("problem", fields.problem, batch.column, read_problem)
    answers = texts("answer", fields.answer, batch.column, partial(_answer, fields))
    answers = _rewritten(answers, fields, faults)
    solutions = texts("solution", fields.solution, batch.column, read_solution)
    if broken:
        saved = fields.problem.values(partial(descend, list(broken.values())))
        problems = _spliced(problems, dict(zip(broken, _encoded(saved, "problem", read_problem, {}), strict=True)))
    for at in np.flatnonzero(problems.sizes == 0).tolist():
        faults.setdefault(at, "the problem is blank")

    column = cache(batch.column)
    extras = {kept.name: kept.read(batch, column) for kept in fields.kept}
    outcomes = {test.option: test.outcomes(values_at(column, test.paths)) for test in fields.where}
    unwanted = np.minimum.reduce(list(outcomes.values())) != HOLDS if outcomes else None
    if not batch.size:
        sizes = sum(each.sizes for each in (problems, answers, solutions, *(e.texts for e in extras.values())))
        faults |= dict.fromkeys(np.flatnonzero(sizes > fields.limit).tolist(), too_large(fields.limit))
    best = {option: int(each.max(initial=0)) for option, each in outcomes.items()}
    batch.faults.update(faults)  # Until the scan takes them from the records.
    return Extracted(keys, widths, problems, answers, solutions, faults, extras, unwanted, chats=chats, outcomes=best)


def _mended(batch: Batch, broken: dict[int, dict[str, Any]], path: FieldPath) -> list[Any]:
    """A column, with what could be read of the broken lines."""
    values = list(batch.column(path)) if broken else batch.column(path)
    for at, value in zip(broken, descend(list(broken.values()), path), strict=True):
        values[at] = value
    return values


def _problem(chats: Chats, joins_lists: bool, value: Any) -> Any:
    if type(value) is Joined:
        return joined_text(Joined(map(chats.problem_in, value)))
    value = chats.problem_in(value)
    return joined_text(value) if joins_lists else value


def _answer(fields: Fields, value: Any) -> Any:
    value = answer_text(value) if fields.reading.coerce_answers else value
    if type(value) is Joined:
        return joined_text(value)
    return reply_in(value) or value if fields.reading.answer_field != "answer" else value


def _solution(optional: bool, joins_lists: bool, value: Any) -> Any:
    if value is None or (joins_lists and value == []):
        return "" if optional else value
    return reply_in(value) or joined_text(value) if joins_lists else value


def read_problems(batch: Batch, paths: tuple[FieldPath, ...], known: Wrappers) -> list[bytes]:
    return _encoded(values_at(batch.column, paths), "problem", Chats(known).problem_in, batch.faults)


def _encoded(values: list[Any], name: str, convert: Convert, faults: dict[int, str]) -> list[bytes]:
    """A column of text in UTF-8. Where a value is unusable it is empty, and `faults` says why."""
    trim = name != "solution"
    if values and type(values[0]) is not str:  # Likely none is, so this spares them an exception each.
        values = [value if type(value) is str else convert(value) for value in values]
        convert = _unchanged
    texts, others = sweep(map(str.encode, map(str.strip, values) if trim else values), (TypeError, UnicodeError), b"")
    for at in others:
        value = values[at] if type(values[at]) is str else convert(values[at])
        if type(value) is not str:
            faults.setdefault(at, _not_text(name, value))
            continue
        try:
            texts[at] = (value.strip() if trim else value).encode()
        except UnicodeError:
            faults.setdefault(at, f"the {name} holds a lone surrogate")
    return texts


def _unchanged(value: Any) -> Any:
    return value


def _rewritten(answers: Strings, fields: Fields, faults: dict[int, str]) -> Strings:
    """`--coerce-answers` and `--extract-answers`, on the labels that are text."""
    steps: list[tuple[Sequence[str], Callable[[str], str]]] = [
        *([(["["], unlisted)] if fields.reading.coerce_answers else []),
        *([([BOX, MARK], final_answer)] if fields.reading.extract_answers else []),
    ]
    for signs, rewrite in steps:
        data, ends = answers.data.tobytes(), answers.offsets.tolist()
        if any(sign.encode() in data for sign in signs):
            labels = [rewrite(data[start:stop].decode()) for start, stop in pairwise(ends)]
            answers = Strings.of(_encoded(labels, "answer", _unchanged, faults))
    return answers


def _spliced(texts: Strings, others: dict[int, bytes]) -> Strings:
    """With `others` put in at their positions, where `texts` is empty."""
    sizes, parts, done = texts.sizes, [], 0
    for at, text in sorted(others.items()):
        parts += [texts.data[done : texts.offsets[at]], np.frombuffer(text, np.uint8)]
        sizes[at], done = len(text), texts.offsets[at + 1]
    offsets = (texts.offsets[0] + np.append(0, sizes.cumsum())).astype(np.int32)
    return Strings(offsets, np.concatenate([*parts, texts.data[done:]]))


def _not_text(name: str, value: object) -> str:
    if type(value) is Joined:
        return f"the {name} joins a field that is not text"
    if value is None:
        hint = "; see --optional-solution" if name == "solution" else ""
    elif name == "answer" and type(answer_text(value)) is str:
        hint = ", not a string; see --coerce-answers"
    elif name == "problem" and type(value) is list and type(joined_text(value)) is not str:
        hint = ", but no chat with exactly one user message"
    else:
        hint = ", not a string"
    return f"the {name} is {kind_of(value)}{hint}"


def _refuse_own_ids(batch: Batch, fields: Fields, first_number: int) -> None:
    for path in fields.own_id_paths:
        values = enumerate(batch.column(path), first_number)
        if any(value is not None and (path not in POSITIONS or value != number) for number, value in values):
            raise own_ids_error(".".join(path))


def own_ids_error(name: str) -> CurateError:
    return CurateError(
        f"the records have ids of their own, in `{name}`, and a blocklist would mean those, "
        f"not the numbers that --number-records gives. Use --id-field {name} instead. "
        f"If the list does hold those numbers, say so with --id-field '{RECORD_NUMBER}'."
    )
