"""Filling in the templates. Whatever a user wrote stays text: HTML escapes itself, and Markdown has `code`."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stream_curate.units import clipped, counted, printable
from stream_curate.write import folder

_LIST_BYTES = 50_000  # Escapes can make text ten times as long, and the report stays under 1 MB whatever it shows.


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # Each template runs once, so optimising it would take longer than it saves.
    )
    environment.filters |= {"code": code, "cell": _cell, "counted": counted, "clipped": clipped}
    environment.globals |= {"folder": folder, "bounded": _bounded}
    return environment


def _shown(value: object) -> object:
    """Every value passes through here: counts get their commas, and control characters are spelled out."""
    if isinstance(value, str):
        return type(value)("\n".join(map(printable, str(value).split("\n"))))
    return f"{value:,}" if isinstance(value, int) else value


def code(text: str) -> Markup:
    """A code span that no text can end early, so that it is never read as Markdown or HTML."""
    text = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return Markup(f"{fence} {text} {fence}" if len(fence) > 1 else f"{fence}{text}{fence}")


def _cell(text: str) -> Markup:
    return code(text.replace("|", "\\|"))


def _bounded(items: Iterable[Any], caller: Callable[[Any], str], size: int = _LIST_BYTES) -> Markup:
    """A loop for `{% call %}` that stops before its output passes `size`."""
    shown = Markup()
    for html in map(caller, items):
        if (size := size - len(html.encode())) < 0:
            return shown + Markup('<p class="soft">The rest is left out.</p>')
        shown += html
    return shown
