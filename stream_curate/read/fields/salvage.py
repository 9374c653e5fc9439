"""What can still be read of a broken line.

By its id `explain` finds the record, and if that id is on a blocklist, its problem guards its copies.
"""

import json
import re
from contextlib import suppress
from typing import Any

from stream_curate.model.reasons import Number
from stream_curate.units import KIB

_REACH = 256 * KIB  # As Python values, JSON can take thirty times its room.
_STRING = r'"(?:[^"\\]|\\.)*+"'
_KEY = re.compile(rf'\s*+[{{,]\s*+"([^"\\]*+)"\s*+:\s*+({_STRING})?', re.DOTALL)
_DECODER = json.JSONDecoder(parse_float=Number, strict=False)
_VALUE_END = re.compile(r"\s*+(?:[,}]|\Z)")


def salvage(raw: bytes) -> dict[str, Any]:
    """The members of the object that are whole, up to the first whose end cannot be told."""
    text = raw[:_REACH].decode("utf-8", "surrogateescape").removeprefix("\ufeff")
    members: dict[str, Any] = {}
    at = 0
    with suppress(ValueError, RecursionError):
        while key := _KEY.match(text, at):
            value, at = (_string(key[2]), key.end()) if key[2] else _DECODER.raw_decode(text, key.end())
            # A number at the very end may have lost digits.
            if not _VALUE_END.match(text, at) or (type(value) in (int, Number) and at == len(text)):
                break
            members.setdefault(key[1], value)
    return members


def _string(quoted: str) -> Any:
    """An unescaped backslash spoils this string, but not the members after it."""
    with suppress(ValueError):
        return _DECODER.decode(quoted)
    return None
