"""Where the records of one evaluation file hold their statements, and which forms of each are guarded."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stream_curate.model.presets import PLACEHOLDER
from stream_curate.read.advice.sample import Field, Record, fields_of, mostly, named
from stream_curate.read.advice.statement import ASKS, TITLE, Statement, repeats, statement_among, statements
from stream_curate.read.evals.labels import Labels, value_at
from stream_curate.read.evals.options import options_in, with_options
from stream_curate.read.evals.trimming import (
    earlier_turns,
    last_problem,
    without_answer_form,
    without_example_turns,
    without_solution,
)
from stream_curate.read.fields.values import joined_text, user_message
from stream_curate.recipe import Reading, Recipe
from stream_curate.text.wrappers import is_only_instruction, strip_wrapper

_MOST_LAYOUTS = 8  # A file can be several benchmarks put together, each with its own names.
_GIVENS = re.compile(r"\d\D{1,200}(?<![.,:])\d|\$(?=\S)[^$]{1,200}(?<=\S)\$(?!\d)|\\[(\[a-z]")
_POINTS_AT_OPTIONS = re.compile(r"\b(?:which|following|these|below|choose|select)\b|下列|以下|哪", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_SELF_CONTAINED = 120  # A question of so many characters is no stock phrase, even without numbers.


@dataclass(frozen=True)
class Found:
    statement: str
    other_forms: list[str]  # As a training set may have the same problem.
    labels: tuple[str, ...]


def is_no_problem(text: str) -> bool:
    return bool(TITLE.fullmatch(text)) or is_only_instruction(text)


@dataclass(frozen=True)
class _Layout:
    statement: Statement
    versions: list[Field]  # Other fields that state a problem: a translation, or the wording before a revision.
    labels: Labels


class Shape:
    """It is worked out from a sample, and again from any later record that it does not fit."""

    def __init__(self, sample: list[Record], recipe: Recipe) -> None:
        sample = list(map(without_example_turns, sample))
        self._recipe = recipe
        before, _, after = recipe.prompting.template.partition(PLACEHOLDER)
        self._template = before.strip(), after.strip()
        self._layouts: list[_Layout] = []
        self._used: dict[str, None] = {}
        self._learn(sample)
        # The option is meant for the inputs first, so here it can name a title or a stock instruction.
        asked = [text for value in statements(sample, recipe.problem_field) if (text := self._text(value))]
        fits = not mostly(is_no_problem, asked) and (len(asked) == 1 or len(set(asked)) > 1)
        self._named = recipe.problem_field if fits and recipe.problem_field != Reading().problem_field else None
        self._labels = Labels(sample, None, recipe)

    @property
    def fields_used(self) -> str:
        return ",".join(self._used or [layout.statement.spec for layout in self._layouts[:1]])

    def is_blank(self, record: Record) -> bool:
        values = [value_at(record, layout.statement.question) for layout in self._layouts]
        return {value.strip() if type(value) is str else bool(value) for value in values if value is not None} == {""}

    def read(self, record: Record) -> Found | None:
        earlier, record = earlier_turns(record), without_example_turns(record)
        found, layout = self._by_layouts(record)
        if found and not _stands_alone(found.statement):  # It may only follow up on the real problem.
            found.other_forms.extend(text for text in earlier[-1:] if not is_no_problem(text))
        named_text = self._text(statements([record], self._named)[0]) if self._named else ""
        if self._named and named_text and not (found and last_problem(named_text) in found.statement):
            self._used[self._named] = None
            others = [found.statement, *found.other_forms] if found else []
            others = [text for text in others if text not in named_text and not is_no_problem(text)]
            return Found(last_problem(named_text), [strip_wrapper(named_text), *others], self._labels.of(record, {}))
        if layout:
            self._used["+".join(field.name for field in layout.statement.fields if field.present)] = None
        return found

    def _by_layouts(self, record: Record) -> tuple[Found | None, _Layout | None]:
        """A title or an instruction is the statement only where the record has nothing better."""
        best: tuple[Found | None, _Layout | None] = None, None
        for layout in self._layouts:
            if found := _read(record, layout, self._text):
                if not is_no_problem(found.statement):
                    return found, layout
                best = best if best[0] else (found, layout)
        if len(self._layouts) < _MOST_LAYOUTS and (new := self._learn([record])):
            found = _read(record, new, self._text)
            # A field that is known only by its text cannot stand in for one that this record lacks.
            if (
                found
                and not is_no_problem(found.statement)
                and (new.statement.question.rank("problem") or ASKS.search(found.statement))
            ):
                return found, new
            self._layouts.pop()
        # A value that is no text may be the problem, damaged.
        values = (value_at(record, layout.statement.question) for layout in self._layouts)
        is_damaged = any(value is not None and type(value) is not str and not self._text(value) for value in values)
        return (None, None) if is_damaged else best

    def _text(self, value: Any) -> str:
        """Without the run's own template. Any other wrapper is still on, as it shows where worked examples end."""
        text, (before, after) = _as_written(value), self._template
        is_wrapped = text.startswith(before) and text.endswith(after)
        return (text.removeprefix(before).removesuffix(after).strip() if is_wrapped else "") or text

    def _learn(self, sample: list[Record]) -> _Layout | None:
        fields = fields_of(sample)
        statement = statement_among(fields)
        if statement is None:
            return None
        versions = [
            field
            for field in named("problem", fields)
            if field not in statement.fields
            and not (field.is_constant or field.rank("answer") or field.rank("solution"))
            and mostly(lambda value: type(value) is str or user_message(value), field.present)
            and not (mostly(is_no_problem, field.texts) or repeats(field, statement.question))
        ]
        self._layouts.append(_Layout(statement, versions, Labels(sample, statement, self._recipe)))
        return self._layouts[-1]


def _read(record: Record, layout: _Layout, text_of: Callable[[Any], str]) -> Found | None:
    where = layout.statement
    written = value_at(record, where.question)
    question = last_problem(text_of(written))
    stories = [strip_wrapper(text_of(value_at(record, field))) for field in where.story]
    story = "\n".join(text for text in stories if text and text not in question)
    options, after = options_in(record, where)
    # One text can follow the question: the input that a task works on, or all the options written out.
    given, listed = ("", after) if any(field.rank("options") for field in where.options) else (after, "")
    versions = [last_problem(text_of(value_at(record, field))) for field in layout.versions]
    if not given and not ASKS.search(question):  # The first field can be the story, and a later one its question.
        given = next((text for text in versions if ASKS.search(text) and not _stands_alone(text)), "")
    stem = "\n".join(part for part in (story, question, given) if part and not is_only_instruction(part)) or question
    if not stem:
        return None
    labels = layout.labels.of(record, options)
    asked, is_confirmed = without_solution(stem, labels)
    needs_options = (options or listed) and _POINTS_AT_OPTIONS.search(stem) and not _stands_alone(stem)
    forms = [] if needs_options else [stem, asked, without_answer_form(asked)]
    if question != (whole := strip_wrapper(_as_written(written))):
        forms.append(whole)  # A row that equals the field goes, whatever we make of the field.
    if story and (_stands_alone(question) or (_DIGIT.search(question) and not _DIGIT.search(story))):
        forms.append(question)
    if given and (where.question.is_constant or _stands_alone(given)):
        forms.append(given)
    if story and ASKS.search(story) and not ASKS.search(question):
        forms.append(story)
    # Beside a story, a second field may hold only the closing question. Otherwise it is the whole problem again.
    forms += (text for text in versions if _stands_alone(text) or (ASKS.search(text) and not (story or given)))
    return Found(with_options(asked if is_confirmed else stem, options, listed), forms, labels)


def _as_written(value: Any) -> str:
    text = user_message(value) or joined_text(value)
    return text.encode(errors="replace").decode().strip() if type(text) is str else ""


def _stands_alone(text: str) -> bool:
    """Whether a part of a statement has givens of its own. "How much is left?" closes many innocent problems too."""
    return len(text) >= _SELF_CONTAINED or bool(_GIVENS.search(text))
