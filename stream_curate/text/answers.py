"""The value of an answer: one text for the many ways to write it.

It is conservative. Numbers are compared exactly and everything else by its spelling, so two forms of one expression
may have two values, but two unlike answers never have one.
"""

import re
from math import gcd

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from stream_curate.model.arrays import bytes_in, kernel
from stream_curate.text.characters import plain_latex
from stream_curate.text.spelling import FONTS, LAYOUT, SYNONYMS

_LONGEST_READ = 400  # A longer label is prose, and is compared as it is written.
_LONGEST_CACHED = 48
_MOST_CACHED = 20_000  # About 3 MiB, and more than the distinct labels of most public sets.

_PLAIN_INTEGER = re.compile(rb"-?[1-9][0-9]*")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|(?<=[0-9]) (?=[0-9.])|\S")
_SPACE = re.compile(r"(?:\s|~|(?<!\\)\\(?:[ ,:;!]|q?quad\b))+")
_TYPESET_COMMA = re.compile(r"(?<=[0-9])(?:,\\! ?|\{,\}|\\,)(?=[0-9]{3}(?![0-9]))")
_GROUPED = re.compile(r"[^0-9,]*[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?[^0-9,]*")
_BRACKET = re.compile(r"(?<!\\)[(\[]|\\[{]|\\langle|\\lbrace")
_CIRCLED = re.compile("[①-⑳]")  # `①③` picks two statements, and is not 13.

_UNSEEN = frozenset(["$", r"\(", r"\)", r"\[", r"\]", *(f"\\{name}" for name in LAYOUT)])
_FONTS = frozenset(f"\\{name}" for name in FONTS)
_ALIKE = {f"\\{name}": spelling for name, spelling in SYNONYMS.items()} | {
    r"\%": "%",
    r"\lbrace": r"\{",
    r"\rbrace": r"\}",
}

_DECIMAL = r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+"
_ARGUMENT = rf"[0-9]|\{{-?(?:{_DECIMAL})\}}"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?:\\\$)?(?:(?P<whole>[0-9]+)(?: |(?=\\)))?"
    rf"(?:\\[dt]?frac ?(?P<over>{_ARGUMENT}) ?(?P<under>{_ARGUMENT})|(?P<top>{_DECIMAL})(?:/(?P<bottom>{_DECIMAL}))?)"
    r"(?:\^\\circ ?|(?P<percent>%))?"
)


def answer_value(text: str) -> str:
    r"""Return a text that is the same for `0.5`, `1/2` and `\dfrac12`, and differs for `(1,2)` and `12`."""
    if len(text) > _LONGEST_READ:
        return text.strip()
    if number := _number(text):
        return number
    spelled = _spelled(text)
    return _number(spelled) or spelled or text.strip()


def value_hashes(answers: pa.StringArray) -> NDArray[np.uint64]:
    """Hash the value of each answer. The array has no nulls."""
    if not len(answers):
        return np.empty(0, np.uint64)
    encoded = kernel("dictionary_encode", answers)
    labels = bytes_in(encoded.dictionary)
    hashes = np.fromiter(map(_HASHES.__getitem__, labels), np.uint64, len(labels))
    return hashes.take(np.frombuffer(encoded.indices.buffers()[1], np.int32, len(answers)))


class _Hashes(dict[bytes, int]):
    """The hash of each label's value. It is a dict so that a label seen before costs no Python call."""

    def __missing__(self, label: bytes) -> int:
        value = label if _PLAIN_INTEGER.fullmatch(label) else answer_value(label.decode()).encode()
        digest = xxh3_64_intdigest(value)
        if len(label) <= _LONGEST_CACHED:
            if len(self) >= _MOST_CACHED:
                self.clear()
            self[label] = digest
        return digest


_HASHES = _Hashes()


def _spelled(text: str) -> str:
    text = plain_latex(text if text.isascii() else _CIRCLED.sub(r"(\g<0>)", text))
    text = _TYPESET_COMMA.sub(",", text)
    # Alone, `1,250` is one number. In brackets it is a pair.
    if "," in text and _GROUPED.fullmatch(text) and not _BRACKET.search(text):
        text = text.replace(",", "")
    tokens = [_ALIKE.get(token, token) for token in _TOKEN.findall(_SPACE.sub(" ", text)) if token not in _UNSEEN]
    tokens = _unwrapped(tokens)
    return "".join(token + " " if token[1:].isalpha() else token for token in _without_idle_braces(tokens)).strip()


def _unwrapped(tokens: list[str]) -> list[str]:
    """Take off a closing full stop, and a box around the whole."""
    while True:
        if len(tokens) > 1 and tokens[-1] == "." and tokens[-2] != ".":
            tokens = tokens[:-1]
        if tokens[:2] not in (["\\boxed", "{"], ["\\fbox", "{"]) or _group_end(tokens, 1) != len(tokens) - 1:
            return tokens
        tokens = tokens[2:-1]


def _group_end(tokens: list[str], start: int) -> int | None:
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] == "{") - (tokens[position] == "}")
        if not depth:
            return position
    return None


def _without_idle_braces(tokens: list[str]) -> list[str]:
    """Drop the braces around a single token, and fonts with theirs."""
    kept: list[str] = []
    opened = []
    for token in tokens:
        if token == "{":
            opened.append(len(kept))
        elif token == "}" and opened:
            start = opened.pop()
            if start and kept[start - 1] in _FONTS:
                start -= 1
                del kept[start]
                if not start or kept[start - 1] not in ("^", "_", "\\sqrt"):
                    del kept[start]
                    continue
            if len(kept) == start + 2:
                del kept[start]
                continue
        kept.append(token)
    return kept


def _number(spelled: str) -> str | None:
    """Return a rational number in its lowest terms. A dollar or degree sign is a unit, but a percent sign scales."""
    parts = _NUMBER.fullmatch(spelled)
    if parts is None:
        return None
    sign, whole, over, under, top, bottom, percent = parts.groups("")
    (top_digits, top_scale), (bottom_digits, bottom_scale) = _decimal(over or top), _decimal(under or bottom or "1")
    numerator, denominator = top_digits * bottom_scale, bottom_digits * top_scale
    # Only a proper fraction makes a mixed number. Anything else after an integer may be a product or a list.
    if not denominator or (whole and not (0 < numerator < denominator and (under or bottom))):
        return None
    numerator += int(whole or 0) * denominator
    if (sign == "-") != (denominator < 0):
        numerator = -numerator
    divisor = gcd(numerator, denominator)
    numerator, denominator = numerator // divisor, abs(denominator) // divisor
    return f"{numerator}{percent}" if denominator == 1 else f"{numerator}/{denominator}{percent}"


def _decimal(text: str) -> tuple[int, int]:
    """Return 125 and 100 for `1.25`. `Fraction` would take several times as long as all else that is done here."""
    whole, _, decimals = text.strip("{}").partition(".")
    return int(whole + decimals), 10 ** len(decimals)
