"""The row that each trainer reads."""

from collections.abc import Mapping

from stream_curate.errors import UsageError
from stream_curate.model.layouts import openrlhf, slime, trl, verl
from stream_curate.model.layouts.layout import Layout, Row
from stream_curate.model.manifest import ColumnType, Manifest
from stream_curate.model.presets import Preset

ROWS: dict[str, Row] = {
    "verl": verl.ROW,
    "trl": trl.ROW,
    "openrlhf": openrlhf.ROW,
    "slime": slime.ROW,
}


def layout_for(trainer: str, prompting: Preset, kept_fields: Mapping[str, ColumnType] | None = None) -> Layout:
    if trainer not in ROWS:
        raise UsageError(f"--trainer must be one of {', '.join(ROWS)}, not {trainer!r}.")
    return Layout.of(ROWS[trainer], prompting, kept_fields or {})


def layout_of(manifest: Manifest) -> Layout:
    """That of a finished result."""
    options = manifest.options
    prompting = Preset(options.data_source, options.prompt_template, options.system_prompt)
    return layout_for(options.trainer, prompting, manifest.columns)
