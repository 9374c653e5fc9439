"""The columns of a window's kept rows, and the lists of those that deserve a second look."""

from collections.abc import Mapping

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model import arrays
from stream_curate.model.folder import NEAR_MATCHES, VALIDATION, WARNINGS
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM, SOLUTION, kept_column
from stream_curate.passes.stored import Text
from stream_curate.passes.view import View
from stream_curate.rules.labels.doubts import decayed_escapes, doubtful_labels
from stream_curate.rules.labels.scorers import scorer_for
from stream_curate.rules.prompts import without_own_instructions
from stream_curate.runtime.disk import Sink
from stream_curate.write.kept_fields import as_column
from stream_curate.write.rows import Kept
from stream_curate.write.tally import Sample, Tally


def kept_rows(
    view: View, at: NDArray[np.intp], index: int, is_validation: bool, tally: Tally, sinks: Mapping[str, Sink]
) -> Kept:
    """The rows of the view at `at`, numbered from `index`."""
    split = {"split": VALIDATION} if is_validation else {}
    for position in np.flatnonzero(view.window.rows["sizes"][at, Text.EVIDENCE]).tolist():
        tally.doubts["near_match"] += 1
        line = {**split, "index": index + position, **view.with_match(at[position])}
        sinks[NEAR_MATCHES].write(msgspec.json.encode(line) + b"\n")

    problems = view.column(at, Text.PROBLEM)
    answers, lines = _checked_answers(view, at, problems, index, tally)
    sinks[WARNINGS].write(msgspec.json.Encoder().encode_lines([{**line, **split} for line in lines]))
    problems, instructed = without_own_instructions(problems, view.job.recipe.prompting)
    tally.doubts["own_instruction"] += instructed
    if is_validation:
        tally.validation += len(at)
    else:
        for position in range(min(len(at), tally.room_for("row"))):
            prompt = view.job.recipe.prompting.prompt(problems[position].as_py())
            row = {"prompt": prompt, "answer": answers[position].as_py()}
            tally.keep_sample("row", {**view.origins([at[position]])[0], **row})
    columns = {
        PROBLEM.column: problems,
        ANSWER.column: answers,
        INDEX.column: arrays.integers(np.arange(index, index + len(at))),
        SOLUTION.column: view.column(at, Text.SOLUTION),
        ID.column: view.ids(at),
    }
    for name, field in view.kept_fields(at).items():
        columns[kept_column(name)] = as_column(field, view.corpus.kept_fields[name])
    return Kept(columns)


def _checked_answers(
    view: View, at: NDArray[np.intp], problems: pa.StringArray, index: int, tally: Tally
) -> tuple[pa.StringArray, list[Sample]]:
    """The answers, repaired if that was asked for, and a line of the warnings for each doubt."""
    recipe, answers = view.job.recipe, view.column(at, Text.ANSWER)
    doubts = doubtful_labels(answers, scorer_for(recipe.prompting.data_source), problems)
    doubts = sorted(doubts + decayed_escapes(problems), key=lambda doubt: doubt.position)
    places = at[[doubt.position for doubt in doubts]]
    lines, repairs = [], {}
    for doubt, place, origin in zip(doubts, places.tolist(), view.origins(places), strict=True):
        line = {"kind": doubt.kind, "detail": doubt.detail, "index": index + doubt.position, **origin}
        line["answer"] = view.text(place, Text.ANSWER)
        tally.doubts[doubt.kind] += 1
        if doubt.repaired is not None:
            tally.doubts["repaired" if recipe.repair_answers else "repairable"] += 1
            if recipe.repair_answers:
                line["repaired"], repairs[doubt.position] = doubt.repaired, doubt.repaired.encode()
        tally.keep_sample(doubt.kind, line)
        lines.append(line)
    if repairs:
        answers = arrays.replaced(answers, np.array(list(repairs)), arrays.strings_of(list(repairs.values())))
    return answers, lines
