"""From a batch to ids, problems, answers and solutions: rule 1."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from stream_curate.errors import CurateError, UsageError
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.presets import Wrappers, unwrap, wrappers
from stream_curate.model.reasons import MalformedError, Number, kind_of, sweep
from stream_curate.model.records import Records
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.judge import judge, too_large
from stream_curate.recipe import Reading, Recipe
from stream_curate.units import as_typed

# What public data sets call each field, likeliest first.
USUAL_NAMES = {
    "id": "id,extra_info.source_id,uid,uuid,unique_id,problem_id,question_id,source_id",
    "problem": "problem,question,prompt,messages,conversations,query,problem_statement,instruction,input",
    "answer": "answer,reward_model.ground_truth,final_answer,ground_truth,expected_answer,gt_answer,gt,target,label",
    "solution": "solution,extra_info.solution,generated_solution,reasoning,rationale,response",
}

_POSITIONS = (("idx",), ("index",), ("extra_info", "index"))  # Ids too, unless they are the numbers that we give.
_FIRST_FIELD = re.compile(rb'\s*(\{\s*"[^"]{1,200}"\s*:\s*(?:"[^"]{1,1024}"|[-0-9.]{1,300}))\s*[,}]')


def parse_paths(spec: str) -> tuple[FieldPath, ...]:
    """Read `a,b.c`. A name with dots may be a path or a key of its own, as flattened tables have."""
    names = [name.strip() for name in as_typed(spec).split(",")]
    if not all(names) or re.search(r'["\\\x00-\x1f]', spec):
        raise UsageError(f"{spec!r} is not a list of field names, such as problem or prompt,data.question.")
    return tuple(dict.fromkeys(path for name in names for path in (tuple(name.split(".")), (name,))))


def usual_paths(field: str) -> tuple[FieldPath, ...]:
    names = USUAL_NAMES[field]
    return parse_paths(f"{names},{names.title()},{names.upper()}")


@dataclass(frozen=True)
class Fields:
    """Where the four fields are, and how strictly to read them."""

    id: tuple[FieldPath, ...]
    problem: tuple[FieldPath, ...]
    answer: tuple[FieldPath, ...]
    solution: tuple[FieldPath, ...]
    numbered: bool
    refuse_own_ids: bool
    optional_solution: bool
    coerce_answers: bool
    wrappers: Wrappers
    limit: int

    @classmethod
    def of(cls, recipe: Recipe, reading: Reading | None = None) -> Self:
        """By the options of one input, or else by the recipe's own."""
        reading = reading or recipe
        refuse_own_ids = reading.number_records and bool(recipe.blocklists)
        return cls(
            id=parse_paths(reading.id_field) + (usual_paths("id") if refuse_own_ids else ()),
            problem=parse_paths(reading.problem_field),
            answer=parse_paths(reading.answer_field),
            solution=parse_paths(reading.solution_field),
            numbered=reading.number_records,
            refuse_own_ids=refuse_own_ids,
            optional_solution=reading.optional_solution,
            coerce_answers=reading.coerce_answers,
            wrappers=wrappers(recipe.prompting.template),
            limit=recipe.record_bytes,
        )

    @cached_property
    def paths(self) -> tuple[FieldPath, ...]:
        return (*self.id, *self.problem, *self.answer, *self.solution, *(_POSITIONS if self.refuse_own_ids else ()))


def extract(batch: Batch, fields: Fields, first_number: int = 0) -> Records:
    """`first_number` is the id of the first record, where records are numbered."""
    faults = batch.faults
    if fields.numbered:
        if fields.refuse_own_ids:
            _refuse_own_ids(batch, fields, first_number)
        keys, widths = integer_keys(first_number + np.arange(len(batch))), np.zeros(len(batch), np.int16)
    else:
        ids = batch.first_present(fields.id)
        for at in faults:
            ids[at] = _id_of_broken(batch.raw(at), fields)
        keys, widths = id_keys(ids, faults)

    problems = _column(batch, fields.problem, "problem", partial(_problem_of_chat, fields.wrappers))
    answers = _column(batch, fields.answer, "answer", answer_text if fields.coerce_answers else None)
    solutions = _column(batch, fields.solution, "solution", _empty_if_null if fields.optional_solution else None)
    for at in np.flatnonzero(problems.sizes == 0).tolist():
        faults.setdefault(at, "the problem is blank")
    if not batch.size:
        for at in np.flatnonzero(problems.sizes + answers.sizes + solutions.sizes > fields.limit).tolist():
            faults[at] = too_large(fields.limit)
    return Records(keys, widths, problems, answers, solutions, faults)


def _column(batch: Batch, paths: tuple[FieldPath, ...], name: str, convert: Callable[[Any], Any] | None) -> Strings:
    if not (found := batch.strings and batch.strings(paths, name != "solution")):
        return Strings.of(_texts(batch, paths, name, convert))
    texts, missing = found
    for at in missing if convert is not _empty_if_null else ():
        batch.faults.setdefault(at, _not_text(name, None))
    return texts


def read_problems(batch: Batch, paths: tuple[FieldPath, ...], known: Wrappers) -> list[bytes]:
    return _texts(batch, paths, "problem", partial(_problem_of_chat, known))


def _texts(batch: Batch, paths: tuple[FieldPath, ...], name: str, convert: Callable[[Any], Any] | None) -> list[bytes]:
    """A text column. `convert` gets a chance at whatever is not a string."""
    values = batch.first_present(paths)
    trim = name != "solution"
    if convert and values and type(values[0]) is not str:  # Likely none is: spare them an exception each.
        values = [value if type(value) is str else convert(value) for value in values]
    texts, others = sweep(map(str.encode, map(str.strip, values) if trim else values), (TypeError, UnicodeError), b"")
    for at in others:
        value = convert(values[at]) if convert else values[at]
        if type(value) is not str:
            batch.faults.setdefault(at, _not_text(name, value))
            continue
        try:
            texts[at] = (value.strip() if trim else value).encode()
        except UnicodeError:
            batch.faults.setdefault(at, f"the {name} holds a lone surrogate")
    return texts


def _not_text(name: str, value: object) -> str:
    return f"the {name} is {kind_of(value)}{_hint(name, value)}"


def _hint(name: str, value: object) -> str:
    if value is None:
        return "; see --optional-solution" if name == "solution" else ""
    if name == "answer" and type(answer_text(value)) is str:
        return ", not a string; see --coerce-answers"
    return (
        ", but no chat with exactly one user message" if (name, type(value)) == ("problem", list) else ", not a string"
    )


def user_message(chat: Any) -> str | None:
    """The text of the one user message in a list of chat messages."""
    found = []
    for message in chat if type(chat) is list else ():
        if type(message) is dict and (message.get("role") or message.get("from")) in ("user", "human"):
            found.append(message.get("content") or message.get("value"))
    if len(found) != 1:
        return None
    content = found[0]
    if type(content) is list and all(type(part) is dict and type(part.get("text")) is str for part in content):
        return "".join(part["text"] for part in content)
    return content if type(content) is str else None


def _problem_of_chat(known: Wrappers, value: Any) -> Any:
    message = user_message(value)
    return value if message is None else unwrap(message, known)


def _empty_if_null(value: Any) -> Any:
    return "" if value is None else value


def answer_text(value: Any) -> Any:
    """A number or a one-item list as text, with every digit. Anything else comes back as it is."""
    item = value[0] if type(value) is list and len(value) == 1 else value
    if type(item) in (str, int):
        return str(item)
    if type(item) is Number or (type(item) is float and math.isfinite(item)):
        text = item.text if type(item) is Number else repr(item)
        with suppress(ArithmeticError):  # An exponent beyond Decimal's range stays as written.
            number = Decimal(text)
            if not number.is_finite():
                return value
            if number.adjusted() < 100 and number == int(number):
                return str(int(number))
        return text
    return value


def _id_of_broken(raw: bytes, fields: Fields) -> Any:
    """Most broken lines still start with their id, by which `explain` can then find them."""
    if found := _FIRST_FIELD.match(raw):
        with suppress(MalformedError):
            ((name, value),) = judge(found[1] + b"}", len(raw) + 1).items()
            return value if (name,) in fields.id else None
    return None


def _refuse_own_ids(batch: Batch, fields: Fields, first_number: int) -> None:
    for path in (*fields.id, *_POSITIONS):
        values = enumerate(batch.column(path), first_number)
        if any(value is not None and (path in fields.id or value != number) for number, value in values):
            name = ".".join(path)
            raise CurateError(
                f"the records have ids of their own, in `{name}`, and a blocklist would mean those, "
                f"not the numbers that --number-records gives. Use --id-field {name} instead."
            )
