"""The problems, answers and solutions of a batch, as columns of UTF-8."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from stream_curate.model.reasons import kind_of, sweep
from stream_curate.model.vectors import Strings
from stream_curate.read.batch import Batch
from stream_curate.read.fields.options import Fields
from stream_curate.read.fields.problems import Unwrapper
from stream_curate.read.fields.selector import Joined, Selector
from stream_curate.read.fields.values import BOX, MARK, answer_text, final_answer, joined_text, reply_in, unlisted
from stream_curate.recipe import Reading

Convert = Callable[[Any], Any]  # It gets each value that is not a string, and gives back those that it cannot use.
Faults = dict[int, str]  # Each function adds to these the records whose text it leaves empty.

# Rule 1 wants a string under each field's default name. So a list is only joined, or taken for a chat with a reply,
# where an option names the field.


def problems_of(batch: Batch, fields: Fields, unwrapper: Unwrapper, faults: Faults) -> Strings:
    joins_lists = fields.reading.problem_field != Reading.problem_field
    convert = partial(unwrapper.problem_in, joins_lists=joins_lists)
    if not fields.reading.strip_wrappers:
        return _column(batch, fields.problem, "problem", convert, faults)

    def stripped(value: Any) -> Any:
        problem = convert(value)
        return unwrapper.bare(problem) if type(problem) is str else problem

    return Strings.of(_encoded(list(map(stripped, fields.problem.values(batch.column))), "problem", None, faults))


def answers_of(batch: Batch, fields: Fields, faults: Faults) -> Strings:
    reading = fields.reading

    def convert(value: Any) -> Any:
        value = answer_text(value) if reading.coerce_answers else value
        if type(value) is Joined:
            return joined_text(value)
        return value if type(value) is str or reading.answer_field == Reading.answer_field else reply_in(value) or value

    answers = _column(batch, fields.answer, "answer", convert, faults)
    if reading.coerce_answers:
        answers = _rewritten(answers, ["'", '"'], unlisted, faults)
    return _rewritten(answers, [BOX, MARK], final_answer, faults) if reading.extract_answers else answers


def solutions_of(batch: Batch, fields: Fields, faults: Faults) -> Strings:
    is_named, is_optional = fields.reading.solution_field != Reading.solution_field, fields.reading.optional_solution

    def convert(value: Any) -> Any:
        if value is None or (is_named and value == []):
            return "" if is_optional else value
        return reply_in(value) or joined_text(value) if is_named else value

    return _column(batch, fields.solution, "solution", convert, faults)


def _column(batch: Batch, selector: Selector, name: str, convert: Convert, faults: Faults) -> Strings:
    found = selector.is_plain and batch.strings and batch.strings(selector.paths, name != "solution")
    if not found:
        return Strings.of(_encoded(selector.values(batch.column), name, convert, faults))
    texts, missing = found
    for at in missing if convert(None) is None else ():
        faults.setdefault(at, _not_text(name, None))
    return texts


def _encoded(values: list[Any], name: str, convert: Convert | None, faults: Faults) -> list[bytes]:
    """All but a solution are trimmed."""
    trim = name != "solution"
    if convert and values and type(values[0]) is not str:  # Likely none is, so this spares them an exception each.
        values, convert = [value if type(value) is str else convert(value) for value in values], None
    texts, others = sweep(map(str.encode, map(str.strip, values) if trim else values), (TypeError, UnicodeError), b"")
    for at in others:
        value = convert(values[at]) if convert and type(values[at]) is not str else values[at]
        if type(value) is not str:
            faults.setdefault(at, _not_text(name, value))
            continue
        try:
            texts[at] = (value.strip() if trim else value).encode()
        except UnicodeError:
            faults.setdefault(at, f"the {name} holds a lone surrogate")
    return texts


def _rewritten(labels: Strings, signs: list[str], rewrite: Callable[[str], str], faults: Faults) -> Strings:
    """`rewrite` only changes a label that holds one of the signs, so a column without any is left alone."""
    data = labels.data.tobytes()
    if not any(sign.encode() in data for sign in signs):
        return labels
    texts = [rewrite(data[start:stop].decode()) for start, stop in pairwise(labels.offsets.tolist())]
    return Strings.of(_encoded(texts, "answer", None, faults))


def _not_text(name: str, value: object) -> str:
    if type(value) is Joined:
        return f"the {name} joins a field that is not text"
    if value is None:
        hint = "; see --optional-solution" if name == "solution" else ""
    elif name == "answer" and type(answer_text(value)) is str:
        hint = ", not a string; see --coerce-answers"
    elif name == "answer" and type(value) is list and type(answer_text(value[:1])) is str:
        hint = " of several items; --answer-field can name one, as in answer.0"
    elif name == "problem" and type(value) is list and type(joined_text(value)) is not str:
        hint = ", but no chat with exactly one user message"
    else:
        hint = ", not a string"
    return f"the {name} is {kind_of(value)}{hint}"
