"""Reading evaluation problems, whatever their fields are called."""

from typing import Any

from stream_curate.errors import CurateError
from stream_curate.read.fields import Fields, answer_text, read_problems, usual_paths
from stream_curate.read.pieces import Cutter
from stream_curate.read.sources import Source
from stream_curate.screen.leaks import EvalProblem
from stream_curate.units import show_size


def read_eval(source: Source, cutter: Cutter, fields: Fields, most_bytes: int) -> list[EvalProblem]:
    """A record that cannot be read is an error: its problem would go unguarded."""
    problem_paths = (*usual_paths("problem"), *fields.problem)
    answer_paths = (*usual_paths("answer"), *fields.answer)
    problems: list[EvalProblem] = []
    lines, size = 0, 0
    first_fault = ""
    for piece in cutter.cut(source):
        for batch in piece.batches((*problem_paths, *answer_paths), fields.limit):
            texts = read_problems(batch, problem_paths, fields.wrappers)
            rows = (lines + batch.lines).tolist()
            lines += batch.span
            if batch.faults and not first_fault:
                first_fault = f"at row {rows[min(batch.faults)]:,}, {batch.faults[min(batch.faults)]}"
            for row, text, answer in zip(rows, texts, batch.first_present(answer_paths), strict=True):
                if text:
                    problems.append(EvalProblem(source.name, row, text.decode(), _answer(answer)))
                    size += len(text) + len(problems[-1].answer or "")
            if size > most_bytes:
                raise CurateError(
                    f"the evaluation file {source.name} holds over {show_size(most_bytes)} of problems, and they "
                    "are kept in memory. Raise --memory."
                )
    if not problems:
        raise CurateError(
            f"no problems were found in the evaluation file {source.name}{f' ({first_fault})' if first_fault else ''}. "
            "Its records need a field named problem, question or prompt, or the one that --problem-field names."
        )
    if first_fault:
        raise CurateError(f"the evaluation file {source.name} cannot be read whole: {first_fault}. Mend it there.")
    return problems


def _answer(value: Any) -> str | None:
    parts = [answer_text(item) for item in (value if type(value) is list else [value])]
    return ", ".join(parts) if parts and all(type(part) is str for part in parts) else None
