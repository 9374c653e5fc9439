"""The checks of `audit` that look at one file or one row at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import pyarrow as pa

from stream_curate.presets import unwrap
from stream_curate.read import parquet
from stream_curate.read.batch import Batch
from stream_curate.read.fields import Fields, user_message
from stream_curate.read.judge import judge
from stream_curate.read.pieces import Container, Piece
from stream_curate.review.findings import Findings
from stream_curate.rules import Number, cause_of, kind_of
from stream_curate.screen.labels import doubtful_labels
from stream_curate.screen.scorers import Scorer, asks_for, scorer_for
from stream_curate.units import clipped
from stream_curate.write.arrays import strings_of

_NEEDED = (("data_source",), ("prompt",), ("reward_model", "ground_truth"))
_JSON_TYPES = {
    str: "string",
    int: "int64",
    float: "double",
    Number: "double",
    bool: "bool",
    list: "list",
    dict: "struct",
}
_MOST_COLUMNS = 2000


class Inspector:
    def __init__(self, findings: Findings, fields: Fields) -> None:
        self.rows = 0
        self.needs_coercion = False
        self.sample: list[Any] = []  # A whole record from each of the first files.
        self._findings, self._limit, self._wrappers = findings, fields.limit, fields.wrappers
        self._types: dict[str, dict[str, str]] = defaultdict(dict)  # For each column, its types and where each is.
        self._dict_scores: dict[bool, tuple[int, str]] = {}  # Rows and an example, by whether the score is a dict.

    def inspect(self, name: str, pieces: Iterator[Piece]) -> Iterator[Piece]:
        """Look at each piece of one file on its way to the scan."""
        rows_before, lines = self.rows, 0
        for piece in pieces:
            is_parquet = piece.container is Container.PARQUET
            if is_parquet and not lines:
                self._inspect_footer(piece)
            for batch in piece.batches(_NEEDED, self._limit):
                places = [f"{name} row {line}" for line in (lines + batch.lines).tolist()]
                if not is_parquet:
                    self._inspect_json(batch, places, wants_sample=not lines)
                self._inspect_rows(batch, places)
                self.rows, lines = self.rows + len(batch), lines + batch.span
            yield piece
        if self.rows == rows_before:
            self._findings.add("unreadable", "a file with no rows does not load", name)

    def finish(self) -> None:
        for column, types in self._types.items():
            if len(types) > 1:
                example = "; ".join(f"{kind} in {place}" for kind, place in types.items())
                self._findings.add("types", f"`{column}` has types that do not concatenate", example)
        if len(self._dict_scores) > 1:
            detail = "one scorer returns a dict and another a number, which crashes validation"
            example = "; ".join(example for _, example in self._dict_scores.values())
            self._findings.add("mixed_scorers", detail, example, min(rows for rows, _ in self._dict_scores.values()))

    def _inspect_footer(self, piece: Piece) -> None:
        with parquet.open_parquet(piece.path, piece.name) as file:
            for field in file.schema_arrow:
                self._see_arrow_type(field.name, field.type, piece.name)
            rows, first_group = file.metadata.num_rows, file.metadata.row_group(0).num_rows
        if rows and not first_group:
            self._findings.add("unreadable", "a parquet file whose first row group is empty does not load", piece.name)
        if rows and len(self.sample) < 200:
            self.sample += parquet.first_records(piece.path, piece.name)[:1]

    def _see_arrow_type(self, column: str, kind: pa.DataType, place: str) -> None:
        name = str(kind).partition("<")[0]
        if pa.types.is_dictionary(kind):
            self._see_arrow_type(column, kind.value_type, place)
        elif name != "null":
            self._types[column].setdefault(name, place)
            for field in map(kind.field, range(kind.num_fields)):
                self._see_arrow_type(column + (f".{field.name}" if name == "struct" else "[]"), field.type, place)

    def _inspect_json(self, batch: Batch, places: list[str], wants_sample: bool) -> None:
        for at, place in enumerate(places):
            if at in batch.faults:
                continue
            try:
                record = msgspec.json.decode(batch.raw(at))
            except (ValueError, msgspec.MsgspecError):  # NaN, which loads, or a lone surrogate, which does not.
                record = judge(batch.raw(at), self._limit)
                if re.search("[\ud800-\udfff]", json.dumps(record, ensure_ascii=False, default=str)):
                    batch.faults[at] = "a string holds a lone surrogate"
            for key, value in record.items():
                self._see_json_type(key, value, place)
            if wants_sample and len(self.sample) < 200:
                self.sample.append(record)
                wants_sample = False

    def _see_json_type(self, column: str, value: Any, place: str) -> None:
        if value is not None and len(self._types) < _MOST_COLUMNS:
            self._types[column].setdefault(_JSON_TYPES[type(value)], place)
            if type(value) is dict:
                for key, member in value.items():
                    self._see_json_type(f"{column}.{key}", member, place)
            elif type(value) is list:
                for item in value:
                    self._see_json_type(f"{column}[]", item, place)

    def _inspect_rows(self, batch: Batch, places: list[str]) -> None:
        add = self._findings.add
        labelled: dict[Scorer, list[tuple[bytes, bytes, str]]] = defaultdict(list)
        for at, (place, *values) in enumerate(zip(places, *map(batch.column, _NEEDED), strict=True)):
            if at in batch.faults:
                add("unreadable", cause_of(batch.faults[at]), place)
                continue
            for path, value in zip(_NEEDED, values, strict=True):
                if value is None:
                    add("columns", f"`{'.'.join(path)}` is missing or null", place)
            data_source, chat, label = values
            scorer = self._inspect_source(data_source, place)
            self._inspect_prompt(chat, scorer, place)
            if type(label) is str:
                # Where there is no scorer, judge by the one that a mended file would have.
                with suppress(UnicodeError):
                    problem = unwrap(user_message(chat) or "", self._wrappers)
                    labelled[scorer or Scorer.BOXED].append((label.encode(), problem.encode(), place))
            elif label is not None:
                self.needs_coercion = True
                shown = label.text if type(label) is Number else label
                add("labels", f"the label is {kind_of(label)}, not a string", f"{place}: {shown}")
        for scorer, rows in labelled.items():
            labels, problems, label_places = zip(*rows, strict=True)
            for doubt in doubtful_labels(strings_of(labels), scorer, strings_of(problems)):
                by_hand = "" if doubt.repaired is not None else " (no repair is safe: correct it by hand)"
                example = f"{label_places[doubt.position]}: {labels[doubt.position].decode()}"
                add("labels", f"the label can never match: {doubt.detail}{by_hand}", example)

    def _inspect_source(self, data_source: Any, place: str) -> Scorer | None:
        scorer = scorer_for(data_source) if type(data_source) is str else None
        if scorer:
            rows, example = self._dict_scores.get(scorer is Scorer.ANSWER_LINE, (0, f"{data_source} in {place}"))
            self._dict_scores[scorer is Scorer.ANSWER_LINE] = rows + 1, example
        elif data_source is not None:
            detail = "stock verl has no math scorer for the `data_source`, and fails at the first reward"
            self._findings.add("data_source", detail, f"{place}: {data_source!r}")
        return scorer

    def _inspect_prompt(self, chat: Any, scorer: Scorer | None, place: str) -> None:
        if chat is None:
            return
        if (
            type(chat) is not list
            or not chat
            or not all(type(m) is dict and {"role", "content"} <= set(m) for m in chat)
        ):
            self._findings.add("prompt", "the prompt is not a list of messages with a role and content", place)
            return
        text = "\n".join(str(message["content"]) for message in chat)  # A system message may hold the instruction.
        if "\\boxed{{}}" in text:
            self._findings.add("prompt", "the prompt says \\boxed{{}}, a template that was never formatted", place)
        if scorer and not asks_for(scorer, text):
            detail = f"the prompt does not ask for what the scorer reads: {scorer.wants}"
            self._findings.add("prompt", detail, f"{place}: {clipped(text, 120)}")
