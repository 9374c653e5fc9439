"""One row as the closer checks see it, and what a check is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_DRAWING = re.compile(r"\[asy\]|\\begin\{(?:tikzpicture|picture|asy)\}|<svg")
_DRAWING_END = re.compile(r"\[/asy\]|\\end\{(?:tikzpicture|picture|asy)\}|</svg>")
_END_READ = 10_000  # Characters at each end of a problem, which can be megabytes long.


class Row:
    """A problem and its label. `text` lacks the code of drawings, whose labels and brackets look like lists."""

    __slots__ = ("has_drawing", "label", "lower", "text")

    def __init__(self, problem: str, label: str) -> None:
        may_draw = "asy" in problem or "picture}" in problem or "<svg" in problem  # This is faster than the pattern.
        text, *drawings = _DRAWING.split(problem) if may_draw else (problem,)
        if drawings:
            text = "\n".join([text, *("".join(_DRAWING_END.split(drawing, maxsplit=1)[1:]) for drawing in drawings)])
        if len(text) > 2 * _END_READ:
            text = f"{text[:_END_READ]}\n{text[-_END_READ:]}"
        self.text, self.lower, self.label, self.has_drawing = text, text.lower(), label, bool(drawings)


@dataclass(frozen=True)
class Check:
    """One way to be unfit. `applies` is asked only about rows that hold a cue of each group.

    A group is a text in which `|` parts the cues. They are plain text, and case matters.
    """

    kind: str
    applies: Callable[[Row], bool]
    cues: tuple[str, ...]
