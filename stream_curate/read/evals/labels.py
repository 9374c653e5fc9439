"""The accepted answers of an evaluation record."""

import re
from string import ascii_uppercase
from typing import Any

from stream_curate.read.advice.label import has_mark
from stream_curate.read.advice.sample import SHORT, Field, Record, fields_of, mostly, named
from stream_curate.read.advice.statement import Statement, statements
from stream_curate.read.batch import descend
from stream_curate.read.evals.options import RIGHT_OPTION, Options, options_in
from stream_curate.read.fields.printed import as_listed
from stream_curate.read.fields.values import answer_text, final_answer, reply_in, unlisted
from stream_curate.recipe import Reading, Recipe
from stream_curate.rules.labels.markup import without_unit

_OPTION_LETTER = re.compile(r"\(([A-Za-z])\)|([A-Za-z])")
_LISTS_OPTIONS = re.compile(r"\b[Aa] ?\).*\b[Bb] ?\)", re.DOTALL)
_WRONG = {"incorrect", "wrong", "type", "model", "predicted", "generated"}
_LONGEST = 400  # A longer text is a worked solution.


def value_at(record: Record, field: Field) -> Any:
    return descend([record], field.path)[0]


class Labels:
    """A record's labels come from the first of the likely fields in which it has any."""

    def __init__(self, sample: list[Record], statement: Statement | None, recipe: Recipe) -> None:
        fields = fields_of(sample)
        taken = [field.path for field in statement.fields] if statement else []
        listings = [field.path for field in named("options", fields) if not field.rank("answer")]
        free = [field for field in fields if field.path not in taken and _WRONG.isdisjoint(field.words)]
        # In ARC, each option has a `label` of its own.
        free = [field for field in free if not any(field.path[: len(path)] == path for path in listings)]
        free = [field for field in free if not mostly(lambda value: type(value) is dict, field.present)]
        answers = [field for field in named("answer", free) if not mostly(_is_flag, field.present) or _is_sure(field)]
        answers.sort(
            key=lambda field: not (RIGHT_OPTION.fullmatch(field.path[-1]) or field.is_short or _has_marks(field))
        )
        solutions = [field for field in named("solution", free) if field.is_short or _has_marks(field)]
        self._answers = answers
        self._solutions = [*solutions, *(field for field in fields if any(map(reply_in, field.present)))]
        self._named = None if recipe.answer_field == Reading().answer_field else recipe.answer_field
        self._statement = statement
        # A whole number is a position only if it is one in every record. Otherwise it is the right option itself.
        self._are_positions = bool(statement and answers) and all(
            _is_position(value_at(record, answers[0]), options)
            for record in sample
            if statement and (options := options_in(record, statement)[0])
        )

    def of(self, record: Record, options: Options) -> tuple[str, ...]:
        values = [*(statements([record], self._named) if self._named else ())]
        values += [value_at(record, field) for field in self._answers]
        for value in values:
            if options and self._are_positions and _is_position(value, options):
                value = ascii_uppercase[int(value)]
            if labels := _labels(value):
                return tuple(dict.fromkeys(each for label in labels for each in self._forms(label, record, options)))
        for field in self._solutions:
            value = value_at(record, field)
            for text in value if type(value) is list and not reply_in(value) else [reply_in(value) or value]:
                if (has_mark(text) or len(str(text)) <= SHORT) and (labels := _labels(text)):
                    return tuple(labels)
        return ()

    def _forms(self, label: str, record: Record, options: Options) -> list[str]:
        """An option is answered by its letter or by its text."""
        letter = _OPTION_LETTER.fullmatch(label)
        if letter and (capital := letter[letter.lastindex or 0].upper()) in options:
            return [capital, options[capital]]
        if letter and (letter[1] or (self._statement and _LISTS_OPTIONS.match(options_in(record, self._statement)[1]))):
            return [label.strip("()"), f"({label.strip('()')})", label.strip("()").upper()]
        return [*(letter for letter, text in options.items() if text == label), label]


def _labels(value: Any) -> list[str]:
    """A list of texts gives the accepted answers, but a list of several numbers is one answer."""
    value = as_listed(value)
    if type(value) is list and len(value) > 1 and not any(type(item) is str for item in value):
        value = str([answer_text(item) for item in value]).replace("'", "")
    labels = []
    for item in value if type(value) is list else [value]:
        text = str(item) if type(item) is bool else answer_text(item)
        if type(text) is str:
            label = final_answer(unlisted(text.encode(errors="replace").decode())).strip()
            labels.append(without_unit(label))
    return [label for label in labels if 0 < len(label) <= _LONGEST]


def _is_position(value: Any, options: Options) -> bool:
    text = str(value)
    return text in map(str, range(len(options))) and (type(value) is int or text not in options.values())


def _is_flag(value: Any) -> bool:
    return type(value) is bool


def _is_sure(field: Field) -> bool:
    """`is_multiple_answer` is no answer, but `answer` itself can be true or false."""
    return len(field.words) == 1


def _has_marks(field: Field) -> bool:
    return any(map(has_mark, field.texts))
