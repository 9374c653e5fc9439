"""The columns of kept rows, and the lists of those that deserve a second look."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from stream_curate.model import arrays
from stream_curate.model.folder import NEAR_MATCHES, VALIDATION, WARNINGS
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM, SOLUTION, kept_column
from stream_curate.passes.corpus import Corpus
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View
from stream_curate.recipe import Recipe
from stream_curate.rules.labels.doubts import Doubt, decayed_escapes, doubtful_labels
from stream_curate.rules.labels.repairs import with_repairs
from stream_curate.rules.labels.scorers import scorer_for
from stream_curate.rules.prompts import without_own_instructions
from stream_curate.runtime.disk import Sink
from stream_curate.write.kept_fields import as_column
from stream_curate.write.rows import Kept
from stream_curate.write.tally import Sample, Tally

_SOURCE, _LINE = "source", "line"  # These columns are in no layout. They tell where a doubtful row came from.
_LINES_AT_ONCE = 2000  # Every label of a set may be doubtful, and a line is many times the size of its row.


@dataclass
class KeptRecords:
    """Makes the rows of one shard."""

    recipe: Recipe
    corpus: Corpus
    next_index: int
    is_validation: bool
    tally: Tally
    sinks: Mapping[str, Sink]

    def as_stored(self, view: View) -> Kept:
        rows, index = view.window.rows, self.next_index
        self.next_index += len(rows)
        for at in np.flatnonzero(rows["sizes"][:, Text.EVIDENCE]).tolist():
            self.tally.doubts["near_match"] += 1
            line = {**self._split, "index": index + at, **view.with_match(at)}
            self.sinks[NEAR_MATCHES].write(msgspec.json.encode(line) + b"\n")
        columns = {
            PROBLEM.column: view.texts[Text.PROBLEM],
            ANSWER.column: view.texts[Text.ANSWER],
            INDEX.column: arrays.integers(np.arange(index, self.next_index)),
            SOLUTION.column: view.texts[Text.SOLUTION],
            ID.column: arrays.id_texts(rows["key"], rows["width"]),
            _SOURCE: arrays.integers(rows["source"]),
            _LINE: arrays.integers(rows["line"]),
        }
        for name, field in view.kept_fields().items():
            columns[kept_column(name)] = as_column(field, self.corpus.kept_fields[name])
        return Kept(columns)

    def finish(self, rows: Kept, start_writing: Callable[[Kept], None]) -> None:
        """Change a group to what is written, and list its doubts. It is changed in place, so it is never held twice."""
        problems, instructed = without_own_instructions(rows.columns[PROBLEM.column], self.recipe.prompting)
        self.tally.doubts["own_instruction"] += instructed
        # Labels are judged beside their problems as given. If nothing changes, that can wait until the parquet is busy.
        if is_changed := instructed or self.recipe.repair_answers:
            self._check_labels(rows)
            rows.columns[PROBLEM.column] = problems
        start_writing(rows)
        if not is_changed:
            self._check_labels(rows)
        if self.is_validation:
            self.tally.validation += len(rows)
        else:
            for at, origin in enumerate(self._origins(rows, range(min(len(rows), self.tally.room_for("row"))))):
                prompt, answer = self.recipe.prompting.prompt(problems[at].as_py()), rows.columns[ANSWER.column][at]
                self.tally.keep_sample("row", {**origin, "prompt": prompt, "answer": answer.as_py()})

    def _check_labels(self, rows: Kept) -> None:
        problems, answers = rows.columns[PROBLEM.column], rows.columns[ANSWER.column]
        doubts = doubtful_labels(answers, scorer_for(self.recipe.prompting.data_source), problems)
        self._write_warnings(rows, sorted(doubts + decayed_escapes(problems), key=lambda doubt: doubt.position))
        if self.recipe.repair_answers:
            rows.columns[ANSWER.column] = with_repairs(answers, doubts)

    def _write_warnings(self, rows: Kept, doubts: list[Doubt]) -> None:
        first_index, repairing = rows.columns[INDEX.column][0].as_py(), self.recipe.repair_answers
        for start in range(0, len(doubts), _LINES_AT_ONCE):
            some, lines = doubts[start : start + _LINES_AT_ONCE], []
            at = [doubt.position for doubt in some]
            answers = _values(rows.columns[ANSWER.column], at)
            for doubt, origin, answer in zip(some, self._origins(rows, at), answers, strict=True):
                line = {"kind": doubt.kind, "detail": doubt.detail, "index": first_index + doubt.position, **origin}
                line["answer"] = answer
                self.tally.doubts[doubt.kind] += 1
                if doubt.repaired:
                    self.tally.doubts["repaired" if repairing else "repairable"] += 1
                    if repairing:
                        line["repaired"] = doubt.repaired
                self.tally.keep_sample(doubt.kind, line)
                lines.append(line | self._split)
            self.sinks[WARNINGS].write(msgspec.json.Encoder().encode_lines(lines))

    def _origins(self, rows: Kept, at: Sequence[int]) -> list[Sample]:
        columns = (_values(rows.columns[name], at) for name in (ID.column, _SOURCE, _LINE))
        return [
            {"id": id, "source": self.corpus.name_of(source), "line": line}
            for id, source, line in zip(*columns, strict=True)
        ]

    @property
    def _split(self) -> Sample:
        return {"split": VALIDATION} if self.is_validation else {}


def _values(column: pa.Array, at: Sequence[int]) -> list[Any]:
    return arrays.take(column, np.array(at, np.intp)).to_pylist()  # type: ignore[no-any-return]
