"""The dataset card. It claims only what the build checked."""

from stream_curate.model.manifest import Manifest
from stream_curate.rules.table import RULES
from stream_curate.write.layouts import layout_of


def render_card(manifest: Manifest) -> str:
    from stream_curate.write.rendering import render  # Here, so that the workers do not load Jinja2.

    columns = {".".join(map(str, path)): leaf for path, leaf in layout_of(manifest).leaves.items()}
    return render("card.md", manifest=manifest, rules=RULES, columns=columns)
