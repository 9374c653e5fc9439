"""Filling in the templates. Whatever a user wrote stays text: HTML escapes itself, and Markdown has `code`."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from stream_curate.model import folder
from stream_curate.units import clipped, counted, printable
from stream_curate.version import __version__

_LIST_BYTES = 50_000  # The report has under twenty lists, so it stays under 1 MB however much escaping adds to a text.


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


class _Compiled(FileSystemBytecodeCache):
    """Compiling the templates would add a tenth to a small build, so they are kept as Python keeps its modules."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                super().dump_bytecode(bucket)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=_Compiled(str(Path(cache_from_source(__file__)).parent), f"%s.{__version__}.jinja"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # Each template runs once, so optimising it would take longer than it saves.
    )
    environment.filters |= {"code": code, "cell": _cell, "counted": counted, "clipped": clipped, "word": _word}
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


def _word(text: str) -> Markup:
    """One argument of a command in a fenced block, where nothing but a line break could end the block."""
    return Markup(shlex.quote(printable(text)))


def _bounded(items: Iterable[Any], caller: Callable[[Any], str], share: float = 1) -> Markup:
    """A loop for `{% call %}` that stops before its output passes its share of the room for one list."""
    shown, size = Markup(), share * _LIST_BYTES
    for html in map(caller, items):
        if (size := size - len(html.encode())) < 0:
            return shown + Markup('<p class="soft">The rest is left out, to keep this page small.</p>')
        shown += html
    return shown
