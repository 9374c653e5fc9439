"""The options of a multiple-choice problem, where they have fields of their own."""

import re
from string import ascii_uppercase
from typing import Any

from xxhash import xxh3_64_intdigest

from stream_curate.read.advice.sample import Record
from stream_curate.read.advice.statement import Statement
from stream_curate.read.batch import descend
from stream_curate.read.fields.printed import as_listed
from stream_curate.read.fields.values import answer_text

Options = dict[str, str]  # Each option's text, by its letter.

RIGHT_OPTION = re.compile(r"correct[ _]answer", re.IGNORECASE)
_WRONG_OPTION = re.compile(r"(?:(?:incorrect|wrong)[ _]answers?|distractors?)[ _]?\d?", re.IGNORECASE)
_LETTER = re.compile(r"\(?([A-Za-z]) ?[).:] *")


def options_in(record: Record, where: Statement) -> tuple[Options, str]:
    """The options if they are listed one by one, and otherwise the text that follows the question."""
    values = [
        as_listed(value) for field in where.options if (value := descend([record], field.path)[0]) not in (None, "")
    ]
    if len(values) == 1 and type(values[0]) is str:
        return {}, values[0].strip()
    holder = descend([record], where.question.path[:-1])[0]
    texts = _texts(values) or _right_among_wrong(holder if type(holder) is dict else {})
    if len(texts) > len(ascii_uppercase):
        return {}, "\n".join(texts)
    letters = [_LETTER.match(text) for text in texts]
    if all(found and found[1].upper() == letter for found, letter in zip(letters, ascii_uppercase, strict=False)):
        texts = [_LETTER.sub("", text, count=1) for text in texts]
    return dict(zip(ascii_uppercase, texts, strict=False)), ""


def with_options(stem: str, options: Options, listed: str) -> str:
    return "\n".join(filter(None, [stem, listed, *(f"{letter}) {text}" for letter, text in options.items())]))


def _right_among_wrong(record: Record) -> list[str]:
    """Where the right option has its own field, as in GPQA, a hash orders them, so that its place says nothing."""
    wrong = _texts([value for name, value in record.items() if _WRONG_OPTION.fullmatch(name)])
    right = _texts([value for name, value in record.items() if RIGHT_OPTION.fullmatch(name)])
    texts = [*right, *wrong] if right and wrong else []
    return sorted(texts, key=lambda text: xxh3_64_intdigest("\n".join([text, *texts]).encode()))


def _texts(value: Any) -> list[str]:
    if type(value) is dict:
        return _texts(value.get("text", value.get("content", list(value.values()))))
    if type(value) is list:
        return [text for item in value for text in _texts(item)]
    text = answer_text(value)
    return [text.encode(errors="replace").decode().strip()] if type(text) is str else []
