"""Lists of strings that JSON, Python or numpy has printed as text, as happens when a table is saved as CSV."""

import json
import re
from contextlib import suppress
from typing import Any

_ITEM = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_ITEMS = re.compile(_ITEM, re.DOTALL)
_LIST = re.compile(rf"\[\s*+(?:{_ITEM})(?:(?:\s*+,\s*+|\s++)(?:{_ITEM}))*+\s*+\]", re.DOTALL)
_PYTHON_ESCAPE = re.compile(r"""\\([\\'"]|n(?![a-z]))""")  # Before a letter, `\n` is LaTeX, as in `\neq`.
_DECAYED = re.compile(r"[\b\f\r\t]")  # What JSON makes of `\frac` or `\times` where the backslash is not doubled.


def as_listed(value: Any) -> Any:
    """The list that a text spells. Anything else comes back as it is: `[15]` has no quotes, and may be mathematics."""
    if type(value) is not str or not _LIST.fullmatch(value.strip()):
        return value
    return list(map(_unquoted, _ITEMS.findall(value)))


def _unquoted(item: str) -> str:
    if item.startswith('"'):
        with suppress(ValueError):
            text: str = json.loads(item, strict=False)
            if not _DECAYED.search(text):
                return text
    return _PYTHON_ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else escape[1], item[1:-1])
