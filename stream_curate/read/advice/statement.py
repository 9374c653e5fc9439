"""Finding the fields that hold a problem's statement: its question, and any story before it or options after it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from stream_curate.read.advice.sample import Field, Record, mostly, named, share
from stream_curate.read.batch import descend
from stream_curate.read.fields.selector import Selector
from stream_curate.read.fields.values import BOX, joined_text, user_message
from stream_curate.text.wrappers import is_only_instruction

_ASKING = "find|compute|calculate|determine|evaluate|solve|simplify|factor|expand|prove|what|how"
ASKS = re.compile(rf"[?？求]|\b(?:{_ASKING})\b", re.IGNORECASE)
# Such as "7", "2024-I-3", "test/algebra/12.json" and "Problem 3", but not "12-5" or "Factor 91".
TITLE = re.compile(
    r"\d+|(?=.{0,80}[A-Za-z_#]|\d{4}-)[\w./#:-]{1,80}"
    rf"|(?!(?i:{_ASKING})\b)(?=.{{0,80}}[A-Z])(?:(?:[A-Z][A-Za-z]*+|#?\d++[A-Z]?)[ ,:-]{{0,3}}+\b){{1,6}}",
    re.ASCII,
)
_DIGIT = re.compile(r"\d")
_PROSE = re.compile(r"[^\W\d_]{2,} [^\W\d_]{2,}|[\u4e00-\u9fff]{4}")
_OPTION_NAME = re.compile(r"(?:op|opt|option|choice|answer|ans)[ _-]?[a-j1-9]|[a-j]", re.I)
_LETTER_MARKS = [re.compile(rf"\b{letter} ?[).:}}\]]", re.IGNORECASE) for letter in "ab"]
_FEWEST_OPTION_FIELDS = 3
_START = 60  # Two texts count as the same statement if one holds this many characters from the start of the other.
_JUDGED = 30  # The records on which a slow test is tried.


@dataclass(frozen=True)
class Statement:
    story: list[Field]
    question: Field
    options: list[Field]  # What follows the question: one field that lists the options, or one for each.
    lettered: Sequence[Field] = ()  # The fields of options that the question lists itself.

    @property
    def fields(self) -> list[Field]:
        return [*self.story, self.question, *self.options]

    @property
    def spec(self) -> str:
        """The value of `--problem-field`. A join needs all its fields, so those that can be null get alternatives."""
        asked = [at for at, value in enumerate(self.question.values) if value is not None]

        def forms(fields: list[Field]) -> list[list[str]]:
            always = [field for field in fields if all(field.values[at] is not None for at in asked)]
            return [[field.name for field in each] for each in (fields, always)]

        joins = product(forms(self.story), [[self.question.name]], forms(self.options))
        spec = ",".join(dict.fromkeys("+".join((*story, *question, *options)) for story, question, options in joins))
        # Under the default name, only `+` asks for a list of lines to be joined.
        is_listed = any(type(value) is list and user_message(value) is None for value in self.question.present)
        return f"{spec}+" if spec == "problem" and is_listed else spec


def statements(records: list[Record], spec: str) -> list[Any]:
    """Each record's value under that option, with joins and lists as text."""
    return list(map(joined_text, Selector.parse(spec).values(lambda path: descend(records, path))))


def statement_among(fields: list[Field]) -> Statement | None:
    question = _question(fields)
    if question is None:
        return None
    others = [field for field in fields if field is not question]
    new = [field for field in others if not repeats(field, question)]
    # An Alpaca record gives its task as `instruction`, and what that works on as `input`.
    inputs = [field for field in new if field.path == (*question.path[:-1], "input") and field.texts]
    if question.words == ("instruction",) and inputs:
        return Statement([], question, inputs)
    story, options = [field for field in new if _is_story(field, question)], _options(others)
    if question.is_constant and not story and not options:  # What sets the problems apart must be somewhere.
        varied = [field for field in new if _could_be_given(field, question) and len(set(field.texts)) > 1]
        story = [field for field in varied if not field.rank("id") and not mostly(TITLE.fullmatch, field.texts)][:1]
    if _are_all_in(options, question):
        return Statement(story, question, [], lettered=options)
    return Statement(story, question, options)


def _question(fields: list[Field]) -> Field | None:
    """By its name, unless its values are titles or stock phrases and another field has real statements."""
    texts = [
        field for field in fields if field.texts and mostly(lambda value: type(value) in (str, list), field.present)
    ]
    known = [field for field in named("problem", texts) if not _is_reply(field)]
    unknown = [field for field in texts if not (field in known or field.describes or _is_reply(field))]
    unknown = [field for field in unknown if not field.rank("options") and not field.rank("id")]
    unknown.sort(key=lambda field: -round(share(ASKS.search, field.texts), 1))
    real = [field for field in (*known, *unknown) if _holds_statements(field)]
    # Problems from one template can share their question, and differ only in the story.
    varied = [field for field in real if not field.is_constant or (field in known and ASKS.search(field.texts[0]))]
    common = [field for field in varied if len(field.texts) * 2 > len(field.values)]
    return next(iter(common or varied or real or known), None)


def _is_reply(field: Field) -> bool:
    """`question_answer` and `solution_text` are no problems."""
    return bool(field.rank("answer") or field.rank("solution"))


def _holds_statements(field: Field) -> bool:
    texts = field.texts[:_JUDGED]
    if mostly(TITLE.fullmatch, texts) or mostly(is_only_instruction, texts):
        return False
    return bool(field.rank("problem")) or mostly(ASKS.search, texts) or is_prose(field)


def is_prose(field: Field) -> bool:
    return mostly(_PROSE.search, field.texts) and not mostly(TITLE.fullmatch, field.texts)


def repeats(field: Field, question: Field) -> bool:
    """Whether one of them repeats the other, as a copy with a wrapper does."""
    pairs = [pair for pair in zip(field.text_by_record, question.text_by_record, strict=True) if all(pair)]
    return mostly(lambda pair: str(pair[0])[:_START] in str(pair[1]) or str(pair[1])[:_START] in str(pair[0]), pairs)


def _could_be_given(field: Field, question: Field) -> bool:
    is_text = all(type(value) is str or (type(value) is list and not user_message(value)) for value in field.present)
    is_explained = _is_reply(field) or field.describes or field.rank("options")
    return is_text and not is_explained and len(field.path) == len(question.path)


def _is_story(field: Field, question: Field) -> bool:
    """By its name, or because it is prose that gives the numbers which the question lacks."""
    if not _could_be_given(field, question):
        return False
    if field.rank("story"):
        return not (mostly(TITLE.fullmatch, field.texts) or mostly(is_only_instruction, field.texts[:_JUDGED]))
    gives = is_prose(field) and mostly(_DIGIT.search, field.texts) and not field.is_constant
    concludes = mostly(lambda text: BOX in text or "=" in text or "?" in text, field.texts)
    return gives and not concludes and not mostly(_DIGIT.search, question.texts)


def _options(others: list[Field]) -> list[Field]:
    each = [field for field in others if _OPTION_NAME.fullmatch(field.path[-1]) and field.texts]
    listings = [field for field in others if field.rank("options") and field not in each and _lists_options(field)]
    if listings:
        # ARC has an object with the texts in one list and their letters in another.
        members = [field for field in others if field.path == (*listings[0].path, "text")]
        return members or listings[:1]
    return each if len(each) >= _FEWEST_OPTION_FIELDS else []


def _lists_options(field: Field) -> bool:
    if field.rank("answer") and field.words[0] != "answer":  # `answer_choices` lists them, `correct_option` does not.
        return False
    return all(type(value) in (list, dict) or (type(value) is str and " " in value) for value in field.present)


def _are_all_in(options: list[Field], question: Field) -> bool:
    """Whether the question lists the options already, with their letters. Short ones can be in it by chance."""
    rows = zip(question.text_by_record, *(field.text_by_record for field in options), strict=True)
    pairs = [(asked, "\n".join(filter(None, texts))) for asked, *texts in rows if asked and any(texts)]

    def lists(asked: str, listing: str) -> bool:
        return all(mark.search(asked) for mark in _LETTER_MARKS) and all(line in asked for line in listing.splitlines())

    return mostly(lambda pair: lists(*pair), pairs)
