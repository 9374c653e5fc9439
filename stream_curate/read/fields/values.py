"""From one value of a record to text: chats, joined fields, and labels that are numbers, lists or whole solutions."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from stream_curate.model.reasons import Number
from stream_curate.read.fields.printed import as_listed
from stream_curate.read.fields.selector import Joined
from stream_curate.text.boxes import boxes_in

USER, ASSISTANT, SYSTEM = ("user", "human"), ("assistant", "gpt", "model"), ("system", "developer")
BOX, MARK = "\\boxed", "####"

_HEADING = re.compile(r"[^\W\d_]{3}.*\n\s*\S")  # A word, with more lines below it.
_LARGEST_EXPONENT = 100  # Beyond it, a whole number is better left as it is written than spelled out.


def messages_of(chat: Any, roles: tuple[str, ...]) -> list[Any]:
    """The content of each message of those roles, if `chat` is a list of messages."""
    return [
        message.get("content") or message.get("value")
        for message in (chat if type(chat) is list else ())
        if type(message) is dict and (message.get("role") or message.get("from")) in roles
    ]


def user_message(chat: Any) -> str | None:
    """The text of the one user message in a chat."""
    found = messages_of(chat, USER)
    return _message_text(found[0]) if len(found) == 1 else None


def reply_in(chat: Any) -> str | None:
    """The text of the last assistant message in a chat."""
    found = messages_of(chat, ASSISTANT)
    return _message_text(found[-1]) if found else None


def _message_text(content: Any) -> str | None:
    if type(content) is list and all(type(part) is dict and type(part.get("text")) is str for part in content):
        return "".join(part["text"] for part in content)
    return content if type(content) is str else None


def joined_text(value: Any) -> Any:
    """Joined fields, or a list of strings, each on its own line. Anything else comes back as it is."""
    if type(value) is Joined:
        lines = [line for part in value for line in _lines_of(part)]
    elif type(value) is list and value:
        lines = value
    else:
        return value
    if not all(type(line) is str for line in lines):
        return value
    return "\n".join(filter(None, map(str.strip, lines)))


def _lines_of(part: Any) -> list[Any]:
    """The options of a question come as a list or as an object with a key for each letter, and can be numbers."""
    part = as_listed(part)
    if type(part) is dict:
        options = {key: answer_text(value) for key, value in part.items() if value is not None}
        return [f"{key}) {text}" if type(text) is str else text for key, text in options.items()]
    return list(map(answer_text, part if type(part) is list else [part]))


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
            if number.adjusted() < _LARGEST_EXPONENT and number == int(number):
                return str(int(number))
        return text
    return value


def unlisted(label: str) -> str:
    """The item of a one-item list that was printed as text."""
    items = as_listed(label)
    return items[0] if type(items) is list and len(items) == 1 else label


def final_answer(text: str) -> str:
    """The content of the last box, or else the line after the last `####`. Text with neither comes back as it is."""
    if BOX not in text:  # A solution with a box can also have `####`, as a Markdown heading.
        marked = text.rpartition(MARK)[2].lstrip()
        return marked.partition("\n")[0] if MARK in text and not _HEADING.match(marked) else text
    rest = text.rpartition(BOX)[2].lstrip()
    if rest.startswith("{"):
        return next(boxes_in(BOX + rest), text)
    return rest.partition("$")[0].partition("\n")[0].rstrip(". ")  # `$\boxed 2$` has no braces.
