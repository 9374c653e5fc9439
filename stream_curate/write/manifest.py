"""Making the manifest of a build."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from stream_curate.errors import CurateError
from stream_curate.model.manifest import (
    Benchmark,
    BlocklistCounts,
    ColumnType,
    Doubts,
    EvalCounts,
    FileEntry,
    InputCounts,
    Manifest,
    Options,
    Overlap,
)
from stream_curate.read.inputs import InputSpec
from stream_curate.recipe import RESOURCES, Reading, Recipe, flags_of, listed
from stream_curate.rules.labels.scorers import scorer_for, source_warning
from stream_curate.rules.table import rules_of
from stream_curate.runtime.disk import Sealed
from stream_curate.units import as_typed, counted
from stream_curate.version import __version__
from stream_curate.write.tally import Tally

if TYPE_CHECKING:
    from stream_curate.read.evals import EvalSummary

_JSON_NOTE = "The kept field {} is JSON text, since its values are lists, objects, or of unlike types."
_MOST_CONFLICTS = 0.2  # Of an input. More than that is likelier a misread than a fact.
_FEWEST_CONFLICTS = 3  # A single pair in a tiny input is no such sign.


def describe(
    recipe: Recipe,
    specs: Sequence[InputSpec],
    *,
    blocklists: list[BlocklistCounts],
    evals: Sequence["EvalSummary"],
    benchmarks: list[Benchmark],
    columns: dict[str, ColumnType],
    tally: Tally,
    files: Mapping[str, Sealed],
    notes: list[str],
    warnings: list[str],
) -> Manifest:
    """Fails where no row was kept, since `datasets` cannot load an empty parquet file."""
    counts, prompting = tally.counts(), recipe.prompting
    if not counts.kept:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.rejected.items() if count)
        opening = f"no row was kept of {counted(counts.read, 'record')}{f' ({reasons})' if reasons else ''}"
        raise CurateError(f"{opening}. Check the inputs and the options.", *warnings[:5])
    inputs = [_input_counts(spec, tally, recipe.keep_source) for spec in specs]
    warnings = [*warnings, *filter(None, map(_conflict_warning, inputs))]
    # With benchmarks comes a reward function, which scores the training rows under any name.
    if recipe.trainer == "verl" and (scorer_for(prompting.data_source) or not benchmarks):
        warnings += filter(None, [source_warning(prompting.data_source, (prompting.system or "") + prompting.template)])
    # Release 0.2.0 knows one layout and one split. It can open any folder that has no more than that.
    is_plain = recipe.trainer == "verl" and not (columns or prompting.system or counts.validation or benchmarks)
    return Manifest(
        format_version=1 if is_plain else 2,
        counts=counts,
        files=list_files(files),
        inputs=inputs,
        blocklists=blocklists,
        evals=[
            EvalCounts(each.name, each.problems, tally.leaks[each.name], each.fields, each.commit) for each in evals
        ],
        benchmarks=benchmarks,
        rules=[rule.reason for rule in rules_of(recipe)],
        columns=columns,
        malformed_causes=_commonest_first(tally.causes),
        unfit_kinds=_commonest_first(tally.kinds),
        overlap=[Overlap(*pair, count) for pair, count in sorted(tally.overlap.items())],
        repeated_ids=tally.repeated_ids,
        doubts=Doubts(**tally.doubts),
        notes=[*notes, *(_JSON_NOTE.format(name) for name, kind in columns.items() if kind == "json")],
        warnings=warnings,
        options=_options(recipe),
        recipe={**_settings(recipe, Recipe), "input": _inputs(recipe)},
        versions={"stream-curate": __version__, "pyarrow": tally.pyarrow},
    )


def _input_counts(spec: InputSpec, tally: Tally, is_named: bool) -> InputCounts:
    counts, name = tally.counts(spec.number), spec.label if is_named else None
    return InputCounts(spec.source.name, counts.read, counts.kept, counts.rejected, name, spec.source.commit)


def _conflict_warning(counts: InputCounts) -> str | None:
    conflicts = counts.rejected["conflicting_answer"]
    if conflicts < _FEWEST_CONFLICTS or conflicts <= counts.read * _MOST_CONFLICTS:
        return None
    return (
        f"{conflicts:,} of the {counts.read:,} records of {counts.source} were rejected for conflicting answers. "
        "Check that --problem-field holds the whole problem. If copies spell one answer in several ways, "
        "--repair-answers or --near-duplicates may keep them."
    )


def _commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _settings(given: Reading, kind: type[Reading]) -> dict[str, Any]:
    """The options that can change a result, as a recipe file would have them."""
    settings: dict[str, Any] = {}
    for name, flag in flags_of(kind).items():
        if flag.group != RESOURCES and name != "overwrite" and (value := getattr(given, name)) is not None:
            if flag.repeats:
                value = list(map(as_typed, listed(value)))
            settings[name] = bool(value) if not flag.value else value if type(value) in (int, list) else as_typed(value)
    return settings


def _inputs(recipe: Recipe) -> list[dict[str, Any]]:
    """Each with only the options in which it differs from the recipe."""
    shared = _settings(recipe, Reading)
    return [
        {"path": as_typed(each.path)}
        | ({} if each.name is None else {"name": each.name})
        | {name: value for name, value in _settings(each, Reading).items() if value != shared.get(name)}
        for each in recipe.inputs
    ]


def _options(recipe: Recipe) -> Options:
    settings = dict.fromkeys(Options.__struct_fields__) | _settings(recipe, Recipe)
    settings |= {"data_source": recipe.prompting.data_source, "prompt_template": recipe.prompting.template}
    settings |= {"max_record_size": recipe.record_bytes, "shard_size": recipe.shard_bytes}
    return msgspec.convert(settings, Options)


def list_files(files: Mapping[str, Sealed]) -> dict[str, FileEntry]:
    return {as_typed(name): FileEntry(file.sha256, file.size) for name, file in files.items()}


def encode(manifest: Manifest) -> bytes:
    return json.dumps(msgspec.to_builtins(manifest), indent=2).encode() + b"\n"
