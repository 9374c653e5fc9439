"""From a recipe's inputs to the files to read, each with its own way of being read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.read.fields import Fields
from stream_curate.read.sources import STDIN, Source, expand
from stream_curate.recipe import Input, Recipe
from stream_curate.units import as_typed


@dataclass(frozen=True)
class InputSpec:
    """One file of an input. It travels with each piece."""

    number: int  # Its place in reading order.
    source: Source
    fields: Fields
    label: str  # What `--keep-source` writes.
    input: Input


def find_inputs(recipe: Recipe, lists: Sequence[Source] = (), output: Path | None = None) -> list[InputSpec]:
    """`lists` are the run's blocklists and evaluation files."""
    list_identities = {source.identity for source in lists}
    specs: dict[tuple[int, int], InputSpec] = {}
    for given in recipe.inputs:
        fields = Fields.of(recipe, given)
        for source in expand(given.path, list_identities):
            if source.identity in specs:
                first = specs[source.identity].source.name
                raise CurateError(f"{first} and {source.name} are the same file. Give each input once.")
            if source.size is None and source.identity in list_identities:
                raise CurateError(f"{source.name} can be read only once. Save the list to a file, and name that.")
            if output and source.path != STDIN and Path(source.path).is_relative_to(output):
                raise CurateError(f"the input {source.name} is inside the output folder. Choose another -o.")
            label = Path(source.name).name if given.name is None else as_typed(given.name)
            specs[source.identity] = InputSpec(
                len(specs), replace(source, encoding=given.encoding), fields, label, given
            )
    return list(specs.values())
