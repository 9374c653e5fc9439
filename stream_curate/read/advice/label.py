"""Finding the fields that hold a record's label, its solution and its id."""

import re
from typing import Any

from stream_curate.model.ids import id_keys
from stream_curate.read.advice.sample import SHORT, Field, mostly, named, share
from stream_curate.read.advice.statement import Statement
from stream_curate.read.fields.options import POSITIONS
from stream_curate.read.fields.printed import as_listed
from stream_curate.read.fields.selector import Joined, option_at
from stream_curate.read.fields.values import answer_text, final_answer, joined_text, reply_in

_LETTERED = re.compile(r"\(?[Aa] ?[).:]")
_TOKEN = re.compile(r"\S{1,256}")
_COUNTING_WORDS = {"number", "num", "no", "row"}
_FEWEST_TO_TELL = 3  # Among fewer records, values can all differ by chance.
_MOSTLY_DISTINCT = 0.9


def label_among(fields: list[Field], statement: Statement | None, by_name_only: bool = False) -> str | None:
    """A named label that is short or marked, else a marked solution, else whatever is named or stands alone."""
    taken = statement.fields if statement else []
    free = [field for field in fields if field.present and field not in taken]
    answers, solutions = named("answer", free), named("solution", free)
    usable = [field for field in answers if mostly(_is_label, field.present)]
    common = [field for field in usable if len(field.present) * 2 > len(field.values)]
    for field in common:
        if (field.is_short or _is_marked(field)) and not (field.is_constant and _has_rival(field, common)):
            return _picked_option(field, statement) or _spec_of(field)
    chats = [field for field in fields if any(map(reply_in, field.present))]
    for field in (*solutions, *chats, *(() if by_name_only else free)):
        if _is_marked(field):
            return field.name if mostly(_written, field.present) else f"{field.name}+"
    short = [field for field in solutions if mostly(_is_label, field.present) and field.is_short]
    if fallbacks := [*short, *usable]:
        return _spec_of(fallbacks[0])
    replies = [field for field in chats if mostly(lambda chat: len(reply_in(chat) or "") <= SHORT, field.present)]
    others = [field for field in free if mostly(_is_label, field.present) and field.is_short and _is_unexplained(field)]
    guesses = replies or others
    return _spec_of(guesses[0]) if len(guesses) == 1 and not by_name_only else None


def _has_rival(field: Field, others: list[Field]) -> bool:
    """A field that is the same in every record is a placeholder, if a varied one is there too."""
    return len(field.texts) >= _FEWEST_TO_TELL and any(not other.is_constant for other in others)


def _is_unexplained(field: Field) -> bool:
    named_otherwise = field.describes or field.rank("id") or field.rank("problem") or _COUNTING_WORDS & {*field.words}
    return not named_otherwise and not field.is_constant


def _is_label(value: Any) -> bool:
    return type(answer_text(value)) is str or _repeats_one_item(value)


def _repeats_one_item(value: Any) -> bool:
    """A list of unlike items has no one label: taking the first would reward half an answer."""
    items = [answer_text(item) for item in value] if type(value) is list else []
    return all(type(item) is str for item in items) and len({item.strip() for item in items}) == 1


def _spec_of(field: Field) -> str:
    several = [value for value in field.present if type(value) is list and len(value) > 1 and not reply_in(value)]
    if not several or not all(map(_repeats_one_item, several)):
        return field.name
    return f"{field.name}.0" + f",{field.name}" * any(type(value) is not list for value in field.present)


def _written(value: Any) -> str | None:
    return value if type(value) is str else reply_in(value)


def has_mark(text: Any) -> bool:
    """Whether `--extract-answers` finds a label in it. The empty box of an instruction is none."""
    return type(text) is str and final_answer(text).strip("{} ") not in ("", text.strip("{} "))


def _is_marked(field: Field) -> bool:
    return share(lambda value: has_mark(_written(value) or joined_text(value)), field.present) >= 0.5


def _picked_option(label: Field, statement: Statement | None) -> str | None:
    """Where the options carry no letters, a letter or a position means nothing to a model: the label is the option."""
    if not statement or not (options := statement.options or statement.lettered):
        return None
    columns = [field.values for field in options]
    listings = list(map(as_listed, columns[0])) if len(columns) == 1 else list(map(Joined, zip(*columns, strict=True)))
    pairs = [(each, key) for each, key in zip(listings, label.text_by_record, strict=True) if each and key]
    if not pairs or not all(
        isinstance(each, list | Joined) and option_at(each, key) is not None for each, key in pairs
    ):
        return None
    is_lettered = mostly(
        lambda pair: (statement.lettered or _LETTERED.match(str(pair[0][0]))) and pair[1].isalpha(), pairs
    )
    is_an_option = all(key in map(answer_text, each) for each, key in pairs)
    return None if is_lettered or is_an_option else "+".join(field.name for field in options) + f"[{label.name}]"


def solution_among(fields: list[Field], statement: Statement | None, label: str | None) -> str | None:
    """A named solution, or else the text that the label is taken from."""
    taken = statement.fields if statement else []
    texts = [
        field for field in fields if field.texts and mostly(lambda value: type(value) in (str, list), field.present)
    ]
    found = [field for field in named("solution", texts) if field not in taken and not field.is_short]
    found += [field for field in fields if label in (field.name, f"{field.name}+") and _is_marked(field)]
    found += [field for field in named("solution", texts) if field not in taken and field.name != label]
    found += [field for field in named("solution", fields) if field.name == "extra_info.solution"]
    if not found:
        return None
    # Under the default name, only `+` asks for a list of steps to be joined.
    is_listed = found[0].name == "solution" and any(type(value) is list for value in found[0].present)
    return "solution+" if is_listed else found[0].name


def id_among(fields: list[Field]) -> str | None:
    """A field that is named as an id, and differs from record to record. `id` itself is trusted to repeat."""
    for field in named("id", fields):
        if _holds_ids(field) and not field.rank("answer") and (_is_distinct(field) or field.name == "id"):
            return field.name
    return None


def seeming_id(fields: list[Field], taken: set[str]) -> str | None:
    """Any field that a blocklist could mean. `taken` names those that are read as something else."""
    free = [field for field in fields if field.name not in taken and field.path not in POSITIONS and _holds_ids(field)]
    by_name = [field for field in named("id", free) if not field.is_constant]
    by_values = [
        field
        for field in free
        if len(field.texts) >= _FEWEST_TO_TELL
        and len(set(field.texts)) == len(field.texts)
        and all(type(value) in (str, int) for value in field.present)
        and all(map(_TOKEN.fullmatch, field.texts))
        and not (field.describes or field.rank("answer") or field.rank("solution"))
    ]
    return next((field.name for field in (*filter(_is_distinct, by_name), *by_name, *by_values)), None)


def _holds_ids(field: Field) -> bool:
    return mostly(bool, id_keys(field.values, {})[0].tolist())


def _is_distinct(field: Field) -> bool:
    return len(set(field.texts)) >= _MOSTLY_DISTINCT * len(field.texts)
