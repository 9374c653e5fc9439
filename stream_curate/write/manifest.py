"""The manifest: what was read, how, and what came of it. Nothing in it depends on the time, memory or workers."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.passes.first_pass import Blocklist
from stream_curate.passes.screening import Screening
from stream_curate.read.sources import Source
from stream_curate.recipe import Recipe
from stream_curate.rules.labels.scorers import source_warning
from stream_curate.runtime.disk import Sealed
from stream_curate.units import as_typed, clipped, counted
from stream_curate.version import __version__
from stream_curate.write.folder import FORMAT_VERSION, Manifest
from stream_curate.write.tally import Tally

_SWITCHES = ("keep_blocklisted_copies", "number_records", "optional_solution", "coerce_answers", "repair_answers")
_TEXTS = ("name", "preset", "id_field", "problem_field", "answer_field", "solution_field", "encoding", "tokenizer")
_DOUBTS = ("unrewardable_label", "repairable", "repaired", "decayed_escape", "near_match")


def describe(
    recipe: Recipe,
    sources: Sequence[Source],
    blocklists: Sequence[Blocklist],
    screening: Screening,
    tally: Tally,
    files: Mapping[str, Sealed],
    input_warnings: Sequence[str],
) -> Manifest:
    """Fails where no row was kept, since `datasets` cannot load an empty parquet file."""
    counts, style = tally.counts(), recipe.prompting
    if not counts["kept"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts["rejected"].items() if count)
        opening = f"no row was kept of {counted(counts['read'], 'record')}{f' ({reasons})' if reasons else ''}"
        raise CurateError("\n".join([f"{opening}. Check the inputs and the options.", *input_warnings[:5]]))
    warnings = [*filter(None, map(_blocklist_warning, blocklists)), *input_warnings]
    if recipe.data_source is not None or recipe.prompt_template is not None or recipe.preset == "plain":
        warnings += filter(None, [source_warning(style.data_source, style.template)])
    return {
        "format_version": FORMAT_VERSION,
        "counts": counts,
        "files": list_files(files),
        "inputs": [{"source": source.name, **tally.counts(number)} for number, source in enumerate(sources)],
        "blocklists": [{"file": found.name, "ids": found.ids, "blocked": found.blocked} for found in blocklists],
        "evals": [
            {"file": name, "problems": problems, "leaks": tally.leaks[name]}
            for name, problems in screening.eval_problems.items()
        ],
        "malformed_causes": dict(sorted(tally.causes.items(), key=lambda item: (-item[1], item[0]))),
        "repeated_ids": tally.repeated_ids,
        "doubts": {kind: tally.doubts[kind] for kind in _DOUBTS},
        "warnings": warnings,
        "options": {
            **{name: (value := getattr(recipe, name)) and as_typed(value) for name in _TEXTS},
            **{name: bool(getattr(recipe, name)) for name in _SWITCHES},
            "data_source": style.data_source,
            "prompt_template": style.template,
            "max_prompt_tokens": recipe.max_prompt_tokens,
            "max_record_size": recipe.record_bytes,
            "shard_size": recipe.shard_bytes,
        },
        "versions": {"stream-curate": __version__, "pyarrow": tally.pyarrow},
    }


def _blocklist_warning(blocklist: Blocklist) -> str | None:
    if not blocklist.ids:
        return f"the blocklist {blocklist.name} is empty, so it blocked nothing."
    if not blocklist.blocked:
        return (
            f"the blocklist {blocklist.name} matches no record, so it blocked nothing. "
            f"Check that its {counted(blocklist.ids, 'id')} and the records' are of one kind."
        )
    if blocklist.stray:
        return (
            f"the blocklist {blocklist.name} has entries such as {clipped(blocklist.stray, 60)!r} that blocked "
            "nothing, since every record's id is an integer. Check that it holds one id a line."
        )
    return None


def list_files(files: Mapping[str, Sealed]) -> dict[str, Any]:
    return {as_typed(name): {"sha256": file.sha256, "bytes": file.size} for name, file in files.items()}


def encode(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=2).encode() + b"\n"
