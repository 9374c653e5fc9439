"""The checks of `audit` that look at one row at a time."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from stream_curate.model.arrays import strings_of
from stream_curate.model.layouts import layout_for
from stream_curate.model.layouts.layout import ANSWER, PROBLEM
from stream_curate.model.reasons import INVALID_ANSWERS, Number, kind_of
from stream_curate.read.batch import Batch
from stream_curate.read.fields import answer_text, user_message
from stream_curate.recipe import Recipe
from stream_curate.review.audit.faults import Faults
from stream_curate.rules.labels.doubts import doubtful_labels
from stream_curate.rules.labels.scorers import Scorer, asks_for, scorer_for
from stream_curate.text.questions import sentences
from stream_curate.text.wrappers import is_only_instruction, strip_wrapper
from stream_curate.units import clipped

_PATHS = layout_for("verl", Recipe().prompting).paths
PROMPT, LABEL = (str(_PATHS[PROBLEM.column][0]),), tuple(map(str, _PATHS[ANSWER.column]))
NEEDED = (("data_source",), PROMPT, LABEL)

_UNFORMATTED = "\\boxed{{}}"
_EMPTY_BOX = re.compile(r"\\boxed\{+\}")
_MOST_NAMES = 20


@dataclass
class Profile:
    """What a build would make of one file."""

    rows: int = 0
    usable: int = 0
    can_be_read_again: bool = True
    needs_coercion: bool = False
    with_system: int = 0  # Usable rows with messages besides the user's.
    multi_turn: int = 0
    instructed: int = 0  # Usable rows with an instruction that a build would not remove.
    asking: Counter[Scorer] = field(
        default_factory=Counter
    )  # Of the rows with no scorer, those that ask for one's form.
    sources: Counter[str] = field(default_factory=Counter)  # Rows by their `data_source`, if it has a scorer.


class Inspector:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._dict_scores: dict[bool, tuple[int, str]] = {}  # Rows and an example, by whether the score is a dict.

    def inspect(self, batch: Batch, places: list[str], profile: Profile) -> None:
        labelled: dict[Scorer, list[tuple[bytes, bytes, str]]] = defaultdict(list)
        for at, (place, *values) in enumerate(zip(places, *map(batch.column, NEEDED), strict=True)):
            profile.rows += 1
            if at in batch.faults:
                continue
            for path, value in zip(NEEDED, values, strict=True):
                if value is None:
                    self._faults.add("columns", f"`{'.'.join(path)}` is missing or null", place)
            data_source, chat, label = values
            message = chat if type(chat) is str else user_message(chat)
            problem = chat if type(chat) is str else strip_wrapper(message or "")
            scorer = self._inspect_source(data_source, place, profile)
            self._inspect_prompt(chat, problem, scorer, place)
            _profile_row(profile, chat, message, problem, label)
            if message and not scorer:
                profile.asking.update(each for each in Scorer if asks_for(each, message))
            if type(label) is str:
                with suppress(UnicodeError):
                    if label.strip().encode() in INVALID_ANSWERS:
                        self._faults.add("labels", "the label is empty", place)
                    else:  # Where there is no scorer, judge by the one that a mended file would have.
                        labelled[scorer or Scorer.BOXED].append((label.encode(), problem.encode(), place))
            elif label is not None:
                profile.needs_coercion = True
                shown = label.text if type(label) is Number else label
                self._faults.add("labels", f"the label is {kind_of(label)}, not a string", f"{place}: {shown}")
        for scorer, rows in labelled.items():
            self._inspect_labels(scorer, rows)

    def finish(self) -> None:
        if len(self._dict_scores) > 1:
            detail = "one scorer returns a dict and another a number, which crashes verl's deprecated trainer"
            example = "; ".join(example for _, example in self._dict_scores.values())
            self._faults.add("mixed_scorers", detail, example, min(rows for rows, _ in self._dict_scores.values()))

    def _inspect_labels(self, scorer: Scorer, rows: list[tuple[bytes, bytes, str]]) -> None:
        labels, problems, places = zip(*rows, strict=True)
        for doubt in doubtful_labels(strings_of(labels), scorer, strings_of(problems)):
            detail = f"the label can never match: {doubt.detail}"
            example = f"{places[doubt.position]}: {labels[doubt.position].decode()}"
            if doubt.repaired is None:
                self._faults.add_unmendable(
                    "labels", f"{detail} (no repair is safe)", example, "Correct the label by hand."
                )
            else:
                self._faults.add("labels", detail, example)

    def _inspect_source(self, data_source: Any, place: str, profile: Profile) -> Scorer | None:
        scorer = scorer_for(data_source) if type(data_source) is str else None
        if scorer:
            rows, example = self._dict_scores.get(scorer is Scorer.ANSWER_LINE, (0, f"{data_source} in {place}"))
            self._dict_scores[scorer is Scorer.ANSWER_LINE] = rows + 1, example
            if data_source in profile.sources or len(profile.sources) < _MOST_NAMES:
                profile.sources[data_source] += 1
        elif data_source is not None:
            detail = "stock verl has no math scorer for the `data_source`"
            self._faults.add("data_source", detail, f"{place}: {data_source!r}")
        return scorer

    def _inspect_prompt(self, chat: Any, problem: str, scorer: Scorer | None, place: str) -> None:
        add = self._faults.add
        if chat is None:
            return
        if type(chat) is not list or not chat or not all(map(_is_message, chat)):
            add("prompt", "the prompt is not a list of messages with a role and content", place)
            return
        text = "\n".join(str(message["content"]) for message in chat)  # A system message may hold the instruction.
        if _UNFORMATTED in problem:
            detail = f"the prompt says {_UNFORMATTED}, in an instruction that a build cannot remove"
            self._faults.add_unmendable("prompt", detail, place, "Replace it with \\boxed{} in the file.")
        elif _UNFORMATTED in text:
            add("prompt", f"the prompt says {_UNFORMATTED}, a template that was never formatted", place)
        if scorer and not asks_for(scorer, text):
            detail = f"the prompt does not ask for what the scorer reads: {scorer.wants}"
            add("prompt", detail, f"{place}: {clipped(text, 120)}")


def _is_message(message: Any) -> bool:
    if type(message) is not dict or message.get("role") is None or "content" not in message:
        return False
    return message["content"] is not None or message["role"] == "assistant"  # Which may only call a tool.


def _profile_row(profile: Profile, chat: Any, message: str | None, problem: str, label: Any) -> None:
    messages = chat if type(chat) is list else []
    if message is None:
        profile.multi_turn += sum(type(each) is dict and each.get("role") == "user" for each in messages) > 1
    elif problem.strip() and type(answer_text(label)) is str:
        profile.usable += 1
        profile.with_system += len(messages) > 1
        if any(asks_for(scorer, problem) for scorer in Scorer):  # A build removes an instruction only at either end.
            profile.instructed += bool(_EMPTY_BOX.search(problem)) or any(map(is_only_instruction, sentences(problem)))
