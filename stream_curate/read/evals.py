"""Reading evaluation problems, whatever their fields are called."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.model.evals import EvalProblem
from stream_curate.model.presets import Wrappers, unwrap
from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.cutter import Cutter
from stream_curate.read.fields import Fields, answer_text, read_problems, usual_paths
from stream_curate.read.sources import Source
from stream_curate.text.margins import is_only_instruction, without_shared_margins
from stream_curate.units import show_size

# "2024-I-3", "test/algebra/12.json", "Problem 3".
_LABEL = re.compile(r"[\w./#:-]{1,80}|(?:(?:[A-Z][A-Za-z]*|#?\d+[A-Z]?)[ ,:-]{0,3}+\b){1,6}", re.ASCII)


def read_eval(source: Source, cutter: Cutter, fields: Fields, most_bytes: int) -> list[EvalProblem]:
    """A record that cannot be read is an error: its problem would go unguarded."""
    problem_paths = tuple(dict.fromkeys((*fields.problem, *usual_paths("problem"))))
    answer_paths = (*usual_paths("answer"), *fields.answer)
    records: list[tuple[int, list[str], str | None]] = []
    lines, size = 0, 0
    first_fault = ""
    for piece in cutter.cut(source):
        for batch in piece.batches((*problem_paths, *answer_paths), fields.limit):
            candidates = _candidates(batch, problem_paths, fields.wrappers)
            rows = (lines + batch.lines).tolist()
            lines += batch.span
            if batch.faults and not first_fault:
                first_fault = f"at row {rows[min(batch.faults)]:,}, {batch.faults[min(batch.faults)]}"
            for row, texts, answer in zip(
                rows, candidates, map(_answer, batch.first_present(answer_paths)), strict=True
            ):
                if texts:
                    records.append((row, texts, answer))
                    size += sum(len(text.encode()) for text in texts) + len(answer or "")
            if size > most_bytes:
                raise CurateError(
                    f"the evaluation file {source.name} holds over {show_size(most_bytes)} of problems, and they "
                    "are kept in memory. Raise --memory."
                )
    if not records:
        raise CurateError(
            f"no problems were found in the evaluation file {source.name}{f' ({first_fault})' if first_fault else ''}. "
            "Its records need a field named problem, question or prompt, or the one that --problem-field names."
        )
    if first_fault:
        raise CurateError(f"the evaluation file {source.name} cannot be read whole: {first_fault}. Mend it there.")
    uses = Counter(text for _, texts, _ in records for text in texts)
    chosen = [(row, text, answer) for row, texts, answer in records for text in _choose(texts, uses, len(records))]
    bare = without_shared_margins([text for _, text, _ in chosen])
    return [EvalProblem(source.name, row, text, answer) for (row, _, answer), text in zip(chosen, bare, strict=True)]


def _candidates(batch: Batch, paths: tuple[FieldPath, ...], known: Wrappers) -> list[list[str]]:
    """Each record's distinct texts, likeliest first. A record with none gets a fault, unless its problem is blank."""
    found: list[list[str]] = [[] for _ in range(len(batch))]
    for path in paths:
        if batch.column(path).count(None) < len(batch):
            for texts, raw in zip(found, read_problems(replace(batch, faults={}), (path,), known), strict=True):
                text = unwrap(raw.decode(), known).strip() or raw.decode()
                if text and text not in texts:
                    texts.append(text)
    trial = replace(batch, faults={})
    read_problems(trial, paths, known)
    for at, fault in trial.faults.items():
        # The field at fault may hold the problem itself, if no other does.
        if all(map(_is_no_problem, found[at])):
            batch.faults.setdefault(at, fault)
    return found


def _choose(texts: list[str], uses: Counter[str], records: int) -> list[str]:
    """The text that is a record's problem, and any other that may as well be."""
    if len(texts) == 1:
        return texts
    texts = [text for text in texts if not _is_no_problem(text)] or texts

    def is_stock(text: str) -> bool:
        everywhere = uses[text] > records / 2
        return any(uses[text] >= 2 * uses[other] and (everywhere or len(text) < len(other)) for other in texts)

    first, *others = [text for text in texts if not is_stock(text)]
    return [first, *[text for text in others if len(text) > len(first) and first not in text][:1]]


def _is_no_problem(text: str) -> bool:
    return bool(_LABEL.fullmatch(text)) or is_only_instruction(text)


def _answer(value: Any) -> str | None:
    parts = [answer_text(item) for item in (value if type(value) is list else [value])]
    return ", ".join(parts) if parts and all(type(part) is str for part in parts) else None
