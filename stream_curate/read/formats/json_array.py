"""A JSON array of records, or several in a row."""

from typing import Self

import numpy as np

from stream_curate.errors import CurateError
from stream_curate.model.reasons import NOT_JSON
from stream_curate.read import sniff
from stream_curate.read.bulk import starts_soundly
from stream_curate.read.formats.jsonl import LineFormat
from stream_curate.read.framing import STEPS, Structure, record_of
from stream_curate.read.lines import Lines
from stream_curate.read.streams import BOM, Chunks, Content


class JsonArray(LineFormat):
    name = "JSON array"
    can_hold_bare_ids = True
    blanks_count = True

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        return cls() if sniff.is_array(content.head) else None

    def as_lines(self, content: Content) -> Chunks:
        return array_as_lines(content.chunks, content.name)

    def check(self, lines: Lines, name: str, before: int) -> None:
        """Past broken syntax in an array, no element's bounds can be trusted: a large one may be thousands."""
        broken = {at: lines.faults[at] for at in lines.not_json}
        for at in lines.faults:
            if len(element := record_of(lines[at])) > lines.limit and not starts_soundly(element):
                broken[at] = f"{NOT_JSON}: it does not end where it should, perhaps for an unescaped quote"
        for at, fault in sorted(broken.items()):
            raise CurateError(f"{name} is a damaged JSON array: element {before + at + 1:,} is {fault}. Mend it there.")


def array_as_lines(chunks: Chunks, name: str) -> Chunks:
    """Rewrite a JSON array, or several in a row, with one element a line. Whoever parses the lines checks them."""
    structure = Structure()
    position, elements, still_empty = 0, 0, False

    def damaged(fault: str) -> CurateError:
        return CurateError(f"{name} is a JSON array that {fault}. Fetch or make it again.")

    for chunk in filter(None, chunks):
        inside = structure.depth > 0
        positions, marks, depths = structure.feed(chunk)
        lines = bytearray(chunk.replace(b"\n", b"\t"))  # Like a newline, a tab is legal only between tokens.
        commas = positions[(depths == 1) & (marks == ord(","))]
        np.frombuffer(lines, np.uint8)[commas] = ord("\n")
        elements += len(commas)
        start = 0
        for edge in [*positions[(depths < 1) | ((depths == 1) & (STEPS[marks] == 1))].tolist(), len(chunk)]:
            between, bracket = chunk[start:edge], chunk[edge : edge + 1]
            if bracket not in (b"", b"]" if inside else b"[") or (not inside and between.strip(b" \t\r\n" + BOM)):
                raise damaged(
                    f"is damaged near byte {position + edge:,}: its brackets do not match, or text follows it"
                )
            still_empty = not inside or (still_empty and not between.strip())
            if not inside:
                lines[start : edge + 1] = b" " * (len(between) + len(bracket))
            elif bracket:
                lines[edge] = ord(" " if still_empty else "\n")
                elements += not still_empty
            start, inside = edge + 1, not inside
        position += len(chunk)
        yield bytes(lines if structure.depth else lines.rstrip(b" "))
    if structure.depth:
        raise damaged(f"is truncated or damaged: it is still open at byte {position:,}, in element {elements + 1:,}")
