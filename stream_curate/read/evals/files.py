"""From evaluation files to their problems, within the memory limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from stream_curate.errors import CurateError, UsageError
from stream_curate.model.evals import EvalProblem
from stream_curate.read.advice.sample import mostly
from stream_curate.read.evals.nesting import unnested
from stream_curate.read.evals.shape import Shape, is_no_problem
from stream_curate.read.evals.trimming import SharedMargins
from stream_curate.read.reader import Reader, WholeRecord
from stream_curate.read.sources import Source
from stream_curate.recipe import Recipe
from stream_curate.rules.leaks.memory import memory_needed
from stream_curate.runtime import budget
from stream_curate.units import MIB, show_size

_SAMPLE_RECORDS, _SAMPLE_BYTES = 200, 2 * MIB
_CHECK_EVERY = MIB  # The budget is asked again whenever the need has grown by this much.
_SHOWN = 80
_NAME_THE_FIELD = "Name the field that holds the problems with --problem-field, or rename it to problem."


@dataclass(frozen=True, slots=True)
class EvalRecord:
    row: int
    statement: str  # All that a model needs to answer, without any wrapper.
    labels: tuple[str, ...]  # The accepted answers.


@dataclass(frozen=True)
class EvalSummary:
    """What lets a user see that a file was read rightly."""

    name: str
    commit: str | None
    problems: int
    fields: str
    first_problem: str  # Its start, on one line. It must not get into a file that is published.


@dataclass
class EvalFile:
    name: str
    commit: str | None
    fields: str = ""  # Where the statements are, as `--problem-field` would say it.
    records: list[EvalRecord] = field(default_factory=list)
    problems: list[EvalProblem] = field(default_factory=list)  # Each form of each statement that is guarded.

    @property
    def summary(self) -> EvalSummary:
        return EvalSummary(self.name, self.commit, len(self.records), self.fields, _start_of(self.records[0]))


def _start_of(record: EvalRecord) -> str:
    return " ".join(record.statement[:_SHOWN].split()) + "..." * (len(record.statement) > _SHOWN)


def read_evals(sources: Sequence[Source], reader: Reader, recipe: Recipe) -> tuple[list[EvalFile], int]:
    """Return the files, and the memory that a process needs to look for their problems."""
    room = _Room(recipe)
    return [_read(source, reader, recipe, room) for source in sources], room.needed


class _Room:
    """Counts what all the files hold, and stops the reading before it takes more than `--memory`."""

    def __init__(self, recipe: Recipe) -> None:
        budget.plan(recipe, remote_workers=1)  # Other options can ask too much by themselves.
        self._recipe = recipe
        self._records = self._problems = self._text_bytes = self._checked = 0

    @property
    def needed(self) -> int:
        return memory_needed(self._problems, self._text_bytes)

    def take(self, texts: Sequence[str], labels: Sequence[str], file: str) -> None:
        self._records += 1
        self._problems += len(texts)
        self._text_bytes += sum(len(text.encode()) for text in (*texts, *labels))
        if self.needed < self._checked + _CHECK_EVERY:
            return
        self._checked = self.needed
        try:
            budget.plan(self._recipe, self.needed, remote_workers=1)
        except UsageError:
            raise CurateError(
                f"the evaluation problems are kept in memory, and {show_size(self._recipe.memory_bytes)} is full after "
                f"{self._records:,} of them, in the evaluation file {file}. Raise --memory, or give fewer."
            ) from None


def _read(source: Source, reader: Reader, recipe: Recipe, room: _Room) -> EvalFile:
    """A record that cannot be read is an error: its problem would go unguarded."""
    records = unnested(reader.records(source))
    sample = _first(records)
    shape = Shape([record.fields for record in sample if not record.fault], recipe)
    margins = SharedMargins.of([found.statement for record in sample if (found := shape.read(record.fields))])
    file = EvalFile(source.name, source.commit)
    for record in chain(sample, records):
        found = None if record.fault else shape.read(record.fields)
        if found is None and not shape.is_blank(record.fields):
            raise _unreadable(file, record, shape)
        if found:
            texts = list(dict.fromkeys((found.statement, margins.strip(found.statement), *found.other_forms)))
            room.take(texts, found.labels, file.name)
            label = found.labels[0] if found.labels else None
            file.records.append(EvalRecord(record.line, found.statement, found.labels))
            file.problems += [EvalProblem(file.name, record.line, text, label) for text in texts]
    file.fields = shape.fields_used
    _refuse_if_no_problems(file)
    return file


def _first(records: Iterator[WholeRecord]) -> list[WholeRecord]:
    """A pipe cannot be read twice, so the sample is drawn from the records themselves."""
    sample, size = [], 0
    for record in records:
        sample.append(record)
        size += len(repr(record.fields))
        if len(sample) == _SAMPLE_RECORDS or size > _SAMPLE_BYTES:
            break
    return sample


def _unreadable(file: EvalFile, record: WholeRecord, shape: Shape) -> CurateError:
    if record.fault or shape.fields_used:
        fault = record.fault or f"there is no problem in {shape.fields_used}"
        return CurateError(
            f"the evaluation file {file.name} cannot be read whole: at row {record.line:,}, {fault}. Mend it there."
        )
    names = ", ".join(name[:_SHOWN] for name in list(record.fields)[:10]) or "none"
    return CurateError(
        f"no problems were found in the evaluation file {file.name}. Its fields are: {names}. {_NAME_THE_FIELD}"
    )


def _refuse_if_no_problems(file: EvalFile) -> None:
    """Such a file would guard nothing, and the build would still call its rows safe."""
    if not file.records:
        cause = f"{file.fields} is blank in every record. {_NAME_THE_FIELD}" if file.fields else "it has no records."
        raise CurateError(f"no problems were found in the evaluation file {file.name}: {cause}")
    first = file.records[0]
    is_one_text = len(file.records) > 1 and all(record.statement == first.statement for record in file.records)
    is_one_problem = first.labels and all(record.labels == first.labels for record in file.records)
    if mostly(lambda record: is_no_problem(record.statement), file.records[:_SAMPLE_RECORDS]):
        found = "only titles or instructions, such as"
    elif is_one_text and not is_one_problem:
        found = "the same text in every record,"
    else:
        return
    raise CurateError(
        f"no problems were found in the evaluation file {file.name}: {file.fields} holds {found} "
        f"{_start_of(first)!r}. {_NAME_THE_FIELD}"
    )
