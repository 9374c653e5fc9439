"""A sample of records, seen field by field."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from stream_curate.read.batch import FieldPath, descend
from stream_curate.read.fields.names import TELLING_WORDS, USUAL_NAMES, words_in
from stream_curate.read.fields.selector import is_nameable
from stream_curate.read.fields.values import ASSISTANT, USER, answer_text, joined_text, messages_of, user_message

T = TypeVar("T")
Record = dict[str, Any]

SHORT = 80  # In characters. Labels, ids and categories are mostly shorter, and problems and solutions longer.
_MOST_FIELDS, _DEEPEST, _ITEMS_LOOKED_INTO = 200, 4, 3
_LONGEST_NAME = 100
_REACH = 2000  # A long text is judged by this many characters at each end.
_USUAL = {role: [words_in(name) for name in names.split(",")] for role, names in USUAL_NAMES.items()}
_TELLING = {role: words.split() for role, words in TELLING_WORDS.items()}
_GENERIC_KEYS = {"value", "content"}  # Such a member takes its meaning from the object that holds it.


def share(test: Callable[[T], Any], values: Sequence[T]) -> float:
    return sum(bool(test(value)) for value in values) / max(1, len(values))


def mostly(test: Callable[[T], Any], values: Sequence[T]) -> bool:
    return share(test, values) > 0.5


def text_of(value: Any) -> str | None:
    """What a value would be as a problem or a label, if anything."""
    text = user_message(value) or joined_text(answer_text(value))
    if type(text) is not str:
        return None
    return (text if len(text) <= 2 * _REACH else text[:_REACH] + text[-_REACH:]).strip()


@dataclass(frozen=True, eq=False)
class Field:
    path: FieldPath
    values: list[Any]  # One for each record.

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @cached_property
    def present(self) -> list[Any]:
        return [value for value in self.values if value is not None and value != "" and value != []]

    @cached_property
    def text_by_record(self) -> list[str | None]:
        return list(map(text_of, self.values))

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, self.text_by_record))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Those of its own name, without the names of the objects that it is in."""
        keys = [key for key in ".".join(self.path).split(".") if not key.isdecimal()] or [""]
        return words_in(keys[-2] if keys[-1] in _GENERIC_KEYS and len(keys) > 1 else keys[-1])

    @property
    def is_short(self) -> bool:
        return mostly(lambda text: len(text) <= SHORT, self.texts)

    @property
    def is_constant(self) -> bool:
        return len(self.texts) > 1 and len(set(self.texts)) == 1

    @property
    def describes(self) -> bool:
        """Whether its name says that it is a fact about the record, such as its level."""
        return not set(self.words).isdisjoint(_TELLING["about"]) and not any(map(self._has_usual_name, _USUAL))

    def _has_usual_name(self, role: str) -> bool:
        return self.words in _USUAL[role] or words_in(self.name) in _USUAL[role]

    def rank(self, role: str) -> tuple[int, ...] | None:
        """How well its name fits a role, where lower is better. It is None if the name does not fit at all."""
        for tier, words in enumerate((words_in(self.name), self.words)):
            if words in _USUAL.get(role, ()):
                return tier, _USUAL[role].index(words), len(self.path)
        if role != "id" and (self.describes or (self.rank("id") and "key" not in self.words)):  # As in `answerKey`.
            return None
        # `question_id` is an id, but `id_of_question` is rare. A lone letter tells something only as the whole name.
        words = self.words[-1:] if role == "id" else self.words
        found = [at for at, word in enumerate(_TELLING[role]) if word in words and (len(word) > 1 or len(words) == 1)]
        return (2, found[0], len(self.words), len(self.path)) if found else None


def named(role: str, fields: Iterable[Field]) -> list[Field]:
    """The fields whose names fit the role, the best first."""
    return sorted((field for field in fields if field.rank(role)), key=lambda field: field.rank(role) or ())


def fields_of(records: list[Record]) -> list[Field]:
    """Every field that an option can name, in the order of the records. Objects are listed before their members."""
    paths: dict[FieldPath, None] = {}
    for record in records:
        paths |= dict.fromkeys(islice(_paths_in(record, ()), _MOST_FIELDS))
        if len(paths) >= _MOST_FIELDS:
            break
    return [Field(path, descend(records, path)) for path in paths]


def _paths_in(value: Any, within: FieldPath) -> Iterator[FieldPath]:
    if type(value) is list:
        # Of a chat only the extra members count, such as a label beside the assistant's message.
        said = ("role", "from", *_GENERIC_KEYS) if messages_of(value, USER + ASSISTANT) else ()
        items = [(str(at), item) for at, item in enumerate(value[:_ITEMS_LOOKED_INTO]) if type(item) is dict]
        for at, item in items:
            yield from _paths_in({key: item[key] for key in item if key not in said}, (*within, at))
    for key, member in value.items() if type(value) is dict and len(within) < _DEEPEST else ():
        if is_nameable(key) and len(key) <= _LONGEST_NAME:
            yield (*within, key)
            yield from () if "." in key else _paths_in(member, (*within, key))
