"""A row's layout, as a tree that looks like the row.

A dict is a struct, a list is a list, a string is the same in every row, and a `Cell` is filled from a column of the
kept records. The parquet, the JSONL, the card, `verify` and `explain` all walk this one tree.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Self, TypeAlias

from stream_curate.model.manifest import ColumnType
from stream_curate.model.presets import PLACEHOLDER, Preset


@dataclass(frozen=True)
class Cell:
    column: str
    meaning: str
    type: ColumnType = "string"
    around: tuple[str, ...] = ("", "")  # The column's text is put between each of these and the next.
    is_kept_field: bool = False  # Only those can be null.


class Part(Enum):
    """The parts of a row that depend on the recipe."""

    DATA_SOURCE = auto()
    MESSAGES = auto()
    INFO = auto()  # The index, the solution, the id and the kept fields.


Node: TypeAlias = "str | Cell | Part | list[Node] | dict[str, Node]"
Row: TypeAlias = "dict[str, Node]"
Path: TypeAlias = tuple[str | int, ...]

PROBLEM = Cell("problem", "the problem, in the prompt template")
ANSWER = Cell("answer", "the trimmed answer")
INDEX = Cell("index", "the position in its split, from 0", "integer")
SOLUTION = Cell("solution", "the solution as given")
ID = Cell("id", "the record's id")


def kept_column(name: str) -> str:
    """A kept field may be called `answer` too, so the columns of kept fields have a prefix."""
    return f"kept:{name}"


@dataclass(frozen=True)
class Layout:
    row: Row  # With no `Part` left in it.

    @classmethod
    def of(cls, row: Row, prompting: Preset, kept_fields: Mapping[str, ColumnType]) -> Self:
        system: list[Node] = [] if prompting.system is None else [{"role": "system", "content": prompting.system}]
        problem = replace(PROBLEM, around=tuple(prompting.template.split(PLACEHOLDER)))
        kept = {
            name: Cell(kept_column(name), "kept from the input", kind, is_kept_field=True)
            for name, kind in kept_fields.items()
        }
        parts: dict[Part, Node] = {
            Part.DATA_SOURCE: prompting.data_source,
            Part.MESSAGES: [*system, {"role": "user", "content": problem}],
            Part.INFO: {"index": INDEX, "solution": SOLUTION, "source_id": ID, **kept},
        }
        return cls(_mapped(row, lambda leaf: parts.get(leaf, leaf)))

    def as_written(self) -> "Layout":
        """For rows that are read back, whose prompts and labels have their surroundings already."""
        return Layout(_mapped(self.row, lambda leaf: replace(leaf, around=("", "")) if type(leaf) is Cell else leaf))

    @cached_property
    def leaves(self) -> dict[Path, str | Cell]:
        return dict(_leaves(self.row, ()))

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Where each column is in a row."""
        return {leaf.column: path for path, leaf in self.leaves.items() if isinstance(leaf, Cell)}

    def value(self, row: Mapping[str, Any], cell: Cell) -> Any:
        """From a row of the JSONL."""
        return reduce(getitem, self.paths[cell.column], row)  # type: ignore[arg-type]


def _mapped(node: Node, change: Any) -> Any:
    if isinstance(node, dict):
        return {key: _mapped(member, change) for key, member in node.items()}
    return [_mapped(item, change) for item in node] if isinstance(node, list) else change(node)


def _leaves(node: Any, path: Path) -> Iterator[tuple[Path, str | Cell]]:
    if isinstance(node, dict | list):
        for key, member in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(member, (*path, key))
    else:
        yield path, node
