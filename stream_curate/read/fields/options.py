"""The reading options of one input, parsed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from stream_curate.errors import UsageError
from stream_curate.read.batch import FieldPath
from stream_curate.read.fields.kept import Kept
from stream_curate.read.fields.names import usual_paths
from stream_curate.read.fields.selector import Selector, parse_paths
from stream_curate.read.fields.where import Where
from stream_curate.recipe import Reading, Recipe

OWN_NAMES = ("index", "solution", "source_id")  # What `extra_info` holds in every row.
RECORD_NUMBER = "#"  # As the id field of numbered records, it says that a blocklist holds those numbers.
POSITIONS = (("idx",), ("index",), ("extra_info", "index"))  # These are ids too, unless they are our numbers.


@dataclass(frozen=True)
class Fields:
    """Where the fields of one input are, and how strictly to read them."""

    reading: Reading  # The options as they were given.
    id: tuple[FieldPath, ...]
    problem: Selector
    answer: Selector
    solution: Selector
    kept: tuple[Kept, ...]
    where: tuple[Where, ...]
    blocklisted: bool  # Whether the run has a blocklist.
    template: str  # Of the run's prompts.
    limit: int

    @classmethod
    def of(cls, recipe: Recipe, reading: Reading | None = None) -> Self:
        """By the options of one input, or else by the recipe's own."""
        reading = reading or recipe
        return cls._parse(reading, bool(recipe.blocklists), recipe.prompting.template, recipe.record_bytes)

    def by(self, reading: Reading) -> Self:
        """For the same run, by other options."""
        return self._parse(reading, self.blocklisted, self.template, self.limit)

    @classmethod
    def _parse(cls, reading: Reading, blocklisted: bool, template: str, limit: int) -> Self:
        return cls(
            reading=reading,
            id=parse_paths(reading.id_field),
            problem=Selector.parse(reading.problem_field),
            answer=Selector.parse(reading.answer_field),
            solution=Selector.parse(reading.solution_field),
            kept=tuple(map(Kept.parse, dict.fromkeys(reading.keep_field))),
            where=tuple(map(Where.parse, dict.fromkeys(reading.where))),
            blocklisted=blocklisted,
            template=template,
            limit=limit,
        )

    @property
    def numbered(self) -> bool:
        return self.reading.number_records

    @property
    def refuse_own_ids(self) -> bool:
        """A blocklist could mean the records' own ids or their numbers, and a wrong guess would be a leak."""
        return self.numbered and self.blocklisted and self.reading.id_field != RECORD_NUMBER

    @cached_property
    def own_id_paths(self) -> tuple[FieldPath, ...]:
        return (*self.id, *usual_paths("id"), *POSITIONS) if self.refuse_own_ids else ()

    @cached_property
    def paths(self) -> tuple[FieldPath, ...]:
        """All that a reader must fetch."""
        return tuple(dict.fromkeys((*self._main_paths, *self.side_paths)))

    @cached_property
    def text_paths(self) -> tuple[FieldPath, ...]:
        return (*self.problem.paths, *self.answer.paths, *self.solution.paths)

    @property
    def _main_paths(self) -> tuple[FieldPath, ...]:
        return (*self.id, *self.text_paths, *self.own_id_paths)

    @cached_property
    def side_paths(self) -> tuple[FieldPath, ...]:
        """Those that only kept fields and tests read. There a float need not keep every digit as it was written."""
        groups = *(kept.paths for kept in self.kept), *(test.paths for test in self.where)
        return tuple(path for paths in groups for path in paths if path not in self._main_paths)


def kept_names(recipe: Recipe) -> tuple[str, ...]:
    """The names that `--keep-field` adds to a row, in order. Inputs can share a name, but two fields of one cannot."""
    taken = {*OWN_NAMES, *(["source"] if recipe.keep_source else [])}
    names: dict[str, None] = {}
    for options in dict.fromkeys(tuple(reading.keep_field) for reading in recipe.inputs or [recipe]):
        own: dict[str, Kept] = {}
        for kept in map(Kept.parse, options):
            if kept.name in taken or own.setdefault(kept.name, kept).paths != kept.paths:
                owner = "which a row has already" if kept.name in taken else f"as does {own[kept.name].option}"
                raise UsageError(
                    f"--keep-field {kept.option} would write extra_info.{kept.name}, {owner}. "
                    f"Give it another name: --keep-field original_{kept.name}={kept.option.split('=', 1)[-1]}"
                )
        names |= dict.fromkeys(own)
    return tuple(names)
