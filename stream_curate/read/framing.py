"""Finding where records end, without parsing them or holding an oversized one whole."""

import io
from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stream_curate.read.streams import BOM, Chunks

_SLACK = len(BOM + b"\r") + 1
_MOST_LINES = 8192
_FED_AT_ONCE = 2**17
STEPS = np.zeros(256, np.int8)
STEPS[list(b"[{")], STEPS[list(b"]}")] = 1, -1


def line_blocks(chunks: Chunks, limit: int) -> Iterator[bytes]:
    """As `whole_lines`, and few enough to decode at once."""
    return chain.from_iterable(map(few_lines, whole_lines(chunks, limit)))


def whole_lines(chunks: Chunks, limit: int) -> Iterator[bytes]:
    """Blocks of whole lines. A line over `limit` is cut short, though not so short that it fits."""
    unfinished: list[bytes] = []
    room = limit + _SLACK

    def finished(*rest: memoryview | bytes) -> bytes:  # Holds on to nothing, since a line can be large.
        block = b"".join([*unfinished, *rest])
        unfinished.clear()
        return block

    for chunk in chunks:
        first, end = chunk.find(b"\n"), chunk.rfind(b"\n") + 1
        if end:
            view = memoryview(chunk)
            if len(unfinished) > 1:  # A long line gets a block to itself.
                yield finished(view[: min(first, room)], b"\n")
                if end > first + 1:
                    yield chunk[first + 1 : end]
            else:
                yield finished(view[: min(first, room)], view[first:end])
            room = limit + _SLACK
        if rest := chunk[end : end + room]:
            unfinished.append(rest)
            room -= len(rest)
    if not is_blank(last := finished(b"\n"), limit):
        yield last


def few_lines(block: bytes) -> Iterator[bytes]:
    """A record costs some hundred bytes however short it is."""
    if block.find(b"\n") == len(block) - 1:
        return iter([block])
    is_end = np.frombuffer(block, np.uint8) == ord("\n")
    count = np.count_nonzero(is_end)
    step = count // (count // _MOST_LINES + 1) + 1  # Even parts, not full ones and a sliver.
    cuts = (np.flatnonzero(is_end)[step::step] + 1).tolist() if count > _MOST_LINES and not block.isspace() else []
    del is_end
    return (block[start:stop] for start, stop in pairwise([0, *cuts, len(block)]) if start < stop)


def blocks_within(block: bytes, size: int) -> Iterator[bytes]:
    """Cut at the first line end after each `size` bytes."""
    start = 0
    while start < len(block):
        stop = block.find(b"\n", start + size) + 1 or len(block)
        yield block[start:stop]
        start = stop


def lines_of(block: bytes) -> list[bytes]:
    if block.find(b"\n") == len(block) - 1:
        return [block]
    return io.BytesIO(block).readlines()  # Over twice as fast as `split`.


def record_of(line: bytes) -> bytes:
    return line.removeprefix(BOM).removesuffix(b"\n").removesuffix(b"\r")


def is_blank(line: bytes, limit: int) -> bool:
    """An oversized line never is: what was cut from it may have been a record."""
    record = record_of(line)
    return len(record) <= limit and not record.strip()


class Structure:
    """Follows JSON text from chunk to chunk, and finds the brackets and commas that are outside strings."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self._escaped = False

    def feed(self, chunk: bytes) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.int64]]:
        """The position of each such mark, its byte, and the depth after it."""
        plain = (b"_" + chunk[1:] if self._escaped else chunk).replace(b"\\\\", b"__")
        text = np.frombuffer(plain, np.uint8)
        folded = text | 32  # Square brackets become curly.
        positions = np.flatnonzero((folded == ord("{")) | (folded == ord("}")) | (text == ord(",")) | (text == 34))
        marks = text[positions]
        is_quote = marks == 34
        toggles = is_quote & ((text[positions - 1] != ord("\\")) | (positions == 0))
        in_string = np.logical_xor.accumulate(toggles) ^ self.in_string
        outside = np.flatnonzero(~(in_string | is_quote))
        positions, marks = positions[outside], marks[outside]
        depths = self.depth + np.cumsum(STEPS[marks], dtype=np.int64)
        self.depth = int(depths[-1]) if len(depths) else self.depth
        self.in_string = bool(in_string[-1]) if len(in_string) else self.in_string
        self._escaped = plain.endswith(b"\\")
        return positions, marks, depths

    @classmethod
    def after(cls, text: bytes) -> Self:
        structure = cls()
        deque(structure.marks_in(text), maxlen=0)
        return structure

    def marks_in(self, record: bytes) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.int64]]]:
        """As `feed`, for a large record, a part at a time."""
        for start in range(0, len(record), _FED_AT_ONCE):
            positions, marks, depths = self.feed(record[start : start + _FED_AT_ONCE])
            yield start + positions, marks, depths


def depth_of(record: bytes) -> int:
    return max(int(depths.max(initial=0)) for _, _, depths in Structure().marks_in(record))
