"""LaTeX commands that decayed into control characters, because a backslash was read as an escape."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.vectors import sparse_positions

_CONTROLS = {"a": "\a", "b": "\b", "t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}
_CONTROL_NAMES = ("bell", "backspace", "tab", "newline", "vertical tab", "form feed", "carriage return")
DECAY_DETAILS = {
    letter: f"a {name} stands where a LaTeX command began with \\{letter}"
    for letter, name in zip(_CONTROLS, _CONTROL_NAMES, strict=True)
}
# Named commands only: text from PDFs has form feeds for the "fi" ligature, and code is indented with tabs. Those that
# would leave a variable or a word behind (`\nu`, `\ni`, `\top`) cannot be told from honest white space.
_COMMANDS = """
    aleph alpha angle approx arccos arcsin arctan arg ast atop
    backslash bar because begin beta bf big bigcap bigcirc bigcup bigg bigl bigr bigstar bigtriangleup binom bmod bold
    boldsymbol bot boxed bullet
    fbox flat footnote forall frac frown
    nabla ne nearrow neg neq newline ngeq nmid noindent nonumber not notin
    rangle rbrace rceil rfloor rho right rightarrow rightleftharpoons rm rvert
    tag tan tanh tau tbinom text textbf textdollar textit textnormal textrm textsf textstyle textsuperscript texttt
    tfrac therefore theta tilde times to triangle triangleq
    varepsilon varnothing varphi varpi varrho vartheta vartriangle vdots vec vee vert vspace
""".split()  # noqa: SIM905
# A line or a table cell can honestly start with these remains, so they count only between dollar signs.
_ONLY_IN_MATH = frozenset(["ne", "neg", "neq", "nmid", "tag", "tan", "tau", "text", "to", "rm"])
_DECAYED = {_CONTROLS[command[0]] + command[1:]: command for command in _COMMANDS}
# A line that starts with `e)` or `e^x` is honest even after a dollar sign, so `\ne` needs a space after it.
_CONTROL_AND_WORD = re.compile(r"[\a-\r](?!(?<=\n)e[^a-z ])[a-z]+")
_SIEVE_BYTES = 1 << 18


def _beginnings() -> NDArray[np.bool_]:
    """Index by a control character and the two bytes after it: could a command have decayed here?"""
    table = np.zeros((14, 128, 128), np.bool_)
    for decayed in _DECAYED:
        table[tuple(decayed[:3].encode())] = True
    return table


_BEGINNINGS = _beginnings()


def rows_with_suspect_controls(text: NDArray[np.uint8], offsets: NDArray[np.int32]) -> Iterator[int]:
    # In pieces that stay in the processor's cache, and bound the memory whatever the batch holds.
    for start in range(offsets[0], len(text) - 2, _SIEVE_BYTES):
        piece = text[start : start + _SIEVE_BYTES + 2]
        first, second, third = piece[:-2], piece[1:-1], piece[2:]
        # Most newlines are honest. The mask keeps those before a, c, e, g, i, k, m or o: all that `_COMMANDS` needs.
        hits = second | 0b1110 == ord("o")
        hits |= first != ord("\n")
        hits &= first <= ord("\r")
        controls = sparse_positions(hits)
        suspects = controls[_BEGINNINGS[first[controls], second[controls] & 127, third[controls] & 127]]
        if len(suspects):
            yield from (offsets.searchsorted((suspects + start).astype(np.int32), side="right") - 1).tolist()


def decayed_command(text: str) -> str | None:
    """Return the name of the first command that has decayed, if any has."""
    return next((command for _, command in _decayed_commands(text)), None)


def restore_escapes(text: str) -> str:
    """Return the text with a backslash and a letter again wherever a command has decayed."""
    parts, copied = [], 0
    for start, command in _decayed_commands(text):
        parts += [text[copied:start], "\\", command[0]]
        copied = start + 1
    return "".join([*parts, text[copied:]]) if parts else text


def _decayed_commands(text: str) -> Iterator[tuple[int, str]]:
    dollars = counted = 0
    for match in _CONTROL_AND_WORD.finditer(text):
        command = _DECAYED.get(match[0])
        if command is None:
            continue
        start = match.start()
        dollars += text.count("$", counted, start) - text.count("\\$", counted, start)
        counted = start
        if command not in _ONLY_IN_MATH or dollars % 2 or text.startswith("{", match.end()):
            yield start, command
