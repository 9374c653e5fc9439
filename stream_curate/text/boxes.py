r"""What a text has put in `\boxed{...}`."""

import re
from collections.abc import Iterator

_BRACE = re.compile(r"\\boxed ?\{|\\.|[{}]")


def boxes_in(text: str) -> Iterator[str]:
    """Yield the trimmed content of each outermost box that is closed."""
    depth = start = 0
    for brace in _BRACE.finditer(text) if "\\boxed" in text else ():
        opens_box = brace[0].startswith("\\boxed")
        if opens_box and not depth:
            start = brace.end()
        if opens_box or (depth and brace[0] == "{"):
            depth += 1
        elif depth and brace[0] == "}":
            depth -= 1
            if not depth:
                yield text[start : brace.start()].strip()
