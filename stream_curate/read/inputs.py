"""From a recipe's inputs to the files to read, each with its own way of being read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.read.fields import Fields
from stream_curate.read.sources import SILENT, STDIN, Identity, Source, expand
from stream_curate.recipe import Input, Recipe
from stream_curate.runtime.progress import Progress
from stream_curate.units import as_typed


@dataclass(frozen=True)
class InputSpec:
    """One file of an input. It travels with each piece."""

    number: int  # Its place in reading order.
    source: Source
    fields: Fields
    label: str  # What `--keep-source` writes.
    input: Input


def find_inputs(
    recipe: Recipe,
    lists: Sequence[Source] = (),
    output: Path | None = None,
    progress: Progress = SILENT,
    check_splits: bool = True,
) -> list[InputSpec]:
    """`lists` are the run's blocklists and evaluation files."""
    listed = {file.identity for source in lists for file in source.files}
    names: dict[Identity, str] = {}
    specs: list[InputSpec] = []
    for given in recipe.inputs:
        fields = Fields.of(recipe, given)
        for source in expand(given.path, progress, listed, check_splits):
            for file in source.files:
                if file.identity in names:
                    raise CurateError(
                        f"{names[file.identity]} and {file.name} are the same file. Give each input once."
                    )
                if file.size is None and file.identity in listed:
                    raise CurateError(f"{file.name} can be read only once. Save the list to a file, and name that.")
                if output and file.path != STDIN and Path(file.path).is_relative_to(output):
                    raise CurateError(f"the input {file.name} is inside the output folder. Choose another -o.")
                names[file.identity] = file.name
            label = Path(source.name).name or source.name if given.name is None else as_typed(given.name)
            specs.append(InputSpec(len(specs), replace(source, encoding=given.encoding), fields, label, given))
    return specs
