"""The dataset card. It claims only what the build checked, and it is made to be published: it names no local folder."""

import os
import shlex
from pathlib import Path

from stream_curate.model.folder import BENCHMARKS, VALIDATION, data_files
from stream_curate.model.layouts import layout_of
from stream_curate.model.manifest import Manifest
from stream_curate.rules.fitness.kinds import KINDS
from stream_curate.write.claims import rules_in_force, unsought

_ON_THE_HUB = "hf://"
_MOST_REMARKS = 20


def render_card(manifest: Manifest) -> str:
    from stream_curate.write.rendering import render  # Here, so that the workers do not load Jinja2.

    names = _public_names(manifest)
    tokenizer = manifest.options.tokenizer or ""
    return render(
        "card.md",
        manifest=manifest,
        rules=rules_in_force(manifest),
        kinds=KINDS,
        unsought=unsought(manifest.options),
        columns={_path_text(path): leaf for path, leaf in layout_of(manifest).leaves.items()},
        train=data_files(manifest, ".parquet"),
        validation=data_files(manifest, ".parquet", VALIDATION),
        benchmarks={each.name: f"{BENCHMARKS}/{each.name}.parquet" for each in manifest.benchmarks},
        names=names,
        hub_tokenizer="" if os.path.exists(os.path.expanduser(tokenizer)) else tokenizer,
        notes=[_with_public_names(text, names) for text in manifest.notes[:_MOST_REMARKS]],
        warnings=[_with_public_names(text, names) for text in manifest.warnings[:_MOST_REMARKS]],
    )


def _path_text(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def _public_names(manifest: Manifest) -> dict[str, str]:
    """For each path that the build was given, what the card calls it. The longest come first."""
    files = [each.source for each in manifest.inputs]
    files += [each.file for each in manifest.blocklists] + [each.file for each in manifest.evals]
    names = {file: file if file.startswith(_ON_THE_HUB) else Path(file).name for file in files}
    recipe = manifest.recipe
    given = [each["path"] for each in recipe.get("input", ())] + recipe.get("blocklist", []) + recipe.get("eval", [])
    # A folder that is given as a bare word cannot be told from the same word in a sentence.
    for path in filter(None, [*given, manifest.options.tokenizer]):
        if os.sep in path and os.path.isdir(os.path.expanduser(path)):
            names[path] = "DIR"
    return dict(sorted(names.items(), key=lambda item: -len(item[0])))


def _with_public_names(text: str, names: dict[str, str]) -> str:
    for path, name in names.items():
        if path.partition("'")[0] in text:  # In a suggested command, a quote in the path is escaped.
            text = text.replace(shlex.quote(path), shlex.quote(name)).replace(path, name)
    return text
