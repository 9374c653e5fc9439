"""Lines such as `aime-1 leaked from test`, which are either an id with spaces in it, or an id and something else.

Only the records can tell: if none has the whole line as its id, but one has a word of it, the line was misread.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stream_curate.errors import CurateError
from stream_curate.model.ids import Keys, id_keys
from stream_curate.units import clipped

_WORD = re.compile(r"""[^\s|#()\[\]<>`*"']+""")
_MOST_LINES, _MOST_WORDS = 5000, 8  # A list with more such lines than this shows its habits in these.


@dataclass
class Remarks:
    _lines: list[tuple[int, str]] = field(default_factory=list)
    _parts: dict[bytes, dict[int, str]] = field(default_factory=dict)  # By key, the lines that hold it, and as what.
    _wholes: dict[bytes, int] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def note(self, number: int, text: str, readings: tuple[str | int, ...]) -> None:
        """`readings` are what the line blocks in any case."""
        if len(self._lines) == _MOST_LINES or (_WORD.fullmatch(text) and not text.endswith((".", ":"))):
            return
        words = list(_WORD.finditer(text[:1000]))[:_MOST_WORDS]
        parts = [part.rstrip(".:") for word in words for part in (word[0], text[: word.end()])]
        whole, *keys = id_keys([text, *parts], {})[0].tolist()
        blocked = id_keys(list(readings), {})[0].tolist()
        if whole in self._wholes:
            return
        self._wholes[whole] = len(self._lines)
        for key, part in zip(keys, parts, strict=True):
            if key and key not in blocked:
                self._parts.setdefault(key, {})[len(self._lines)] = part
        self._lines.append((number, text))

    def check(self, name: str, records: Iterable[Keys]) -> None:
        found: set[bytes] = set()
        sought = self._parts.keys() | self._wholes.keys()
        for keys in records:
            found |= sought.intersection(keys.tolist())
        matched = {at for key, at in self._wholes.items() if key in found}
        misread = [each for key in found for each in self._parts.get(key, {}).items() if each[0] not in matched]
        if misread:
            at, part = min(misread)
            number, text = self._lines[at]
            raise CurateError(
                f"the blocklist {name} cannot be read for certain: line {number:,}, {clipped(text, 60)!r}, is no "
                f"record's id, but {part!r} is. Write one id a line, with # before a remark. If the whole line is an "
                "id, put it in double quotes."
            )
