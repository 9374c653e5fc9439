"""`--benchmarks`: each evaluation file as rows for the trainer, with labels that can score."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np
import pyarrow as pa

from stream_curate.errors import CurateError
from stream_curate.model.arrays import integers, strings_of
from stream_curate.model.folder import benchmark_file
from stream_curate.model.layouts import layout_for
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM, SOLUTION, kept_column
from stream_curate.model.manifest import Benchmark, ColumnType
from stream_curate.read.evals import EvalFile, EvalRecord
from stream_curate.recipe import Recipe
from stream_curate.rules.labels.repairs import repaired_answers
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.runtime.disk import ScratchFile, Sealed, Sink, check_scratch_file, fresh_path
from stream_curate.write.groups import Groups
from stream_curate.write.kept_fields import ARROW_TYPES
from stream_curate.write.parquet import ParquetSink
from stream_curate.write.reward import OtherAnswers, scorer_of
from stream_curate.write.rows import Kept

_ENDINGS = re.compile(r"(?:\.[A-Za-z][A-Za-z0-9]{0,7})+$")
_SPLIT = re.compile(
    r"(?:test|validation|valid|val|dev|eval|train|data|dataset|main|default)?[-_\d]*(?:of[-_\d]+)?", re.I
)
_RESERVED = ("train", "validation", "all")  # The card loads each benchmark as a split beside these.
_LONGEST_NAME = 80
_POWER_OF_TEN = re.compile(r"(-?\d+(?:\.\d+)?)[eE]\+?(-?)0*(\d+)")
_MATH_DELIMITER = re.compile(r"(?<!\\)\$")
_BATCH = 1000


@dataclass(frozen=True)
class _Spooled:
    """A benchmark's records wait in scratch while the inputs are read."""

    entry: Benchmark
    path: str
    size: int
    crc: int

    def records(self) -> list[EvalRecord]:
        check_scratch_file(self.path, self.size, self.crc)
        return msgspec.msgpack.decode(Path(self.path).read_bytes(), type=list[EvalRecord])


@dataclass
class Benchmarks:
    """Made before any input is read, since a benchmark without labels is an error."""

    recipe: Recipe
    warnings: list[str] = field(default_factory=list)
    _spooled: list[_Spooled] = field(default_factory=list)

    @property
    def entries(self) -> list[Benchmark]:
        return [each.entry for each in self._spooled]

    def other_answers(self) -> OtherAnswers:
        """A row has one label, so `reward.py` holds the rest."""
        return {
            each.entry.name: {at: record.labels for at, record in enumerate(each.records()) if len(record.labels) > 1}
            for each in self._spooled
        }

    def write(self, staging: Path, kept_fields: Mapping[str, ColumnType]) -> dict[str, Sealed]:
        """The kept fields are null here. They make the schema that of the training files, so all load together."""
        files = {}
        for each in self._spooled:
            prompting = replace(self.recipe.prompting, data_source=each.entry.name)
            layout, records = layout_for(self.recipe.trainer, prompting, kept_fields), each.records()
            with Sink(fresh_path(staging, "part")) as sink:
                with ParquetSink(sink, layout) as parquet:
                    groups = Groups(layout, parquet.write)
                    for start in range(0, len(records), _BATCH):
                        groups.add(_rows(records[start : start + _BATCH], start, kept_fields))
                    groups.flush()
                    parquet.finish()
                files[benchmark_file(each.entry.name)] = sink.seal()
        return files


def prepare_benchmarks(files: Sequence[EvalFile], recipe: Recipe, scratch: Path) -> Benchmarks:
    benchmarks = Benchmarks(recipe)
    for file, name in zip(files, _names(files, recipe), strict=True):
        unlabelled = [record.row for record in file.records if not record.labels]
        if len(unlabelled) == len(file.records):
            raise CurateError(
                f"--benchmarks needs labels, and none were found in the evaluation file {file.name}. "
                "Name their field with --answer-field, or leave out --benchmarks."
            )
        if unlabelled:
            benchmarks.warnings.append(
                f"{len(unlabelled):,} of the problems in {file.name} can never be rewarded in the benchmark {name}, "
                f"as they have no label. The first is at row {unlabelled[0]:,}."
            )
        with ScratchFile(fresh_path(scratch, "benchmark")) as spool:
            spool.write(msgspec.msgpack.encode(list(_scorable(file.records, scorer_of(recipe)))))
        entry = Benchmark(name, file.name, len(file.records))
        benchmarks._spooled.append(_Spooled(entry, str(spool.path), spool.size, spool.crc))
    return benchmarks


def _names(files: Sequence[EvalFile], recipe: Recipe) -> Iterator[str]:
    """Each can be a file's name on any system, a split's name in `datasets`, and a word in a shell."""
    paths = [PurePosixPath(file.name) for file in files]
    stems = [_ENDINGS.sub("", path.name) for path in paths]
    uses = Counter(stem.lower() for stem in stems)
    taken = {*_RESERVED, recipe.prompting.data_source.lower()}
    for path, stem in zip(paths, stems, strict=True):
        # A name such as `test.jsonl` says nothing, so its folder's goes before it.
        folders = [folder for folder in path.parent.parts if not _SPLIT.fullmatch(folder)]
        is_vague = uses[stem.lower()] > 1 or _SPLIT.fullmatch(stem)
        words = re.findall(r"[^\W_]+", " ".join([*(folders[-1:] if is_vague else ()), stem]))
        name = base = "_".join(words).encode()[:_LONGEST_NAME].decode(errors="ignore") or "benchmark"
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{base}_{number}"
        taken.add(name.lower())
        yield name


def _scorable(records: Sequence[EvalRecord], scorer: Scorer) -> Iterator[EvalRecord]:
    """The first label becomes one that scores, and the others are further ways to write a right answer."""
    for start in range(0, len(records), _BATCH):
        batch = records[start : start + _BATCH]
        labels = _texts([_typeset(label) for record in batch for label in record.labels])
        problems = _texts([record.statement for record in batch for _ in record.labels])
        # The problem can make `025` a string of digits. A benchmark also takes it for the number that it spells.
        as_asked = repaired_answers(labels, scorer, problems).to_pylist()
        as_counted = repaired_answers(labels, Scorer.BOXED, _texts(["How many?"] * len(labels))).to_pylist()
        pairs = zip(as_asked, as_counted, strict=True)
        for record in batch:
            accepted = [form for _ in record.labels for form in next(pairs)]
            yield replace(record, labels=tuple(dict.fromkeys((*accepted, *record.labels))))


def _typeset(label: str) -> str:
    """As a model writes it in a box: `4.5e33` as a power of ten, and `$1$, $2$` as one formula."""
    if found := _POWER_OF_TEN.fullmatch(label):
        return f"{found[1]} \\times 10^{{{found[2]}{found[3]}}}"
    bare, delimiters = _MATH_DELIMITER.subn("", label)
    return bare.strip() if delimiters > 1 and bare.strip() else label


def _rows(records: Sequence[EvalRecord], start: int, kept_fields: Mapping[str, ColumnType]) -> Kept:
    columns = {
        PROBLEM.column: _texts([record.statement for record in records]),
        ANSWER.column: _texts([record.labels[0] if record.labels else "" for record in records]),
        INDEX.column: integers(np.arange(start, start + len(records))),
        SOLUTION.column: _texts([""] * len(records)),
        ID.column: _texts([str(record.row) for record in records]),
    }
    nulls = {kept_column(name): pa.nulls(len(records), ARROW_TYPES[kind]) for name, kind in kept_fields.items()}
    return Kept(columns | nulls)


def _texts(texts: Sequence[str]) -> pa.StringArray:
    return strings_of([text.encode() for text in texts])
