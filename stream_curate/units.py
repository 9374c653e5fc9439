"""Sizes, and other text on its way between people and the program."""

import os
import re
from typing import Any

from stream_curate.errors import UsageError

Buffer = Any  # Anything with the buffer protocol, which has no type of its own before Python 3.12.

KIB, MIB, GIB = 2**10, 2**20, 2**30


def parse_size(size: int | str, option: str) -> int:
    """Read `4096`, `256MiB`, `256M` (binary, as `sort -S` has it) or `256MB` (decimal) as bytes."""
    found = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) ?(?:([kmgt])(ib|b|i)?|b)?", str(size).strip().lower())
    if not found:
        raise UsageError(f"{option} takes a size such as 512MiB or 2GiB, not {size!r}.")
    number, prefix, suffix = found.groups()
    power = " kmgt".index(prefix or " ")
    count = int(float(number) * (1000 if suffix == "b" else 1024) ** power)
    if count < 1:
        raise UsageError(f"{option} must be at least one byte.")
    return count


def parse_share(share: str, option: str) -> float:
    """Read `20%` as 0.2. The sign is required, since a bare 1 could mean 1% or everything."""
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?) ?%", str(share).strip())
    if not found or float(found[1]) > 100:
        raise UsageError(f"{option} takes a share from 0% to 100%, such as 20%, not {share!r}.")
    return float(found[1]) / 100


def show_size(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{size} bytes"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_typed(argument: str | os.PathLike[str]) -> str:
    """A path or an argument as valid Unicode, the same in every locale."""
    return os.fspath(argument).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
