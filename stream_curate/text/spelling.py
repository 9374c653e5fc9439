"""One spelling for the many ways to type a problem: spacing, Unicode forms, and LaTeX that renders alike.

A batch is worked on as one array of bytes, in which END follows each row. Edits are made in place, and what is
removed becomes spaces.
"""

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_numpy, concatenated, data_of, offsets_of, replaced, strings_of, take
from stream_curate.model.vectors import Strings, sparse_positions
from stream_curate.text.characters import plain_latex
from stream_curate.text.escapes import rows_with_suspect_controls
from stream_curate.text.spans import (
    Bytes,
    Lexicon,
    Places,
    are_letters,
    between,
    chunks,
    partners,
    ramps,
    span_hashes,
    windows,
)

END = 0xFF
"""No UTF-8 text has this byte."""
# The last byte of a number or a command is changed, so that `1 2` and `12` still differ once the spaces are gone.
LAST_ZERO = 0x10
"""A number's last digit is this plus its value."""
_LAST_DIGIT = np.uint8(ord("0") - LAST_ZERO)
_LAST_LETTER = np.uint8(0x80)
_SPACE = ord(" ")
_LONGEST_NAME = 24
_PADDING = np.full(3 * _LONGEST_NAME, _SPACE, np.uint8)
_UNSEEN = b" \t\n\r\f\v$~"

LAYOUT = """left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr displaystyle textstyle limits nolimits
    quad qquad thinspace enspace newline noindent indent par hfill smallskip medskip bigskip nonumber notag allowbreak
    rm it textdollar""".split()  # noqa: SIM905
FONTS = """text textrm textnormal textup textit textbf textsf texttt emph mbox hbox mathrm mathit operatorname
    ensuremath""".split()  # noqa: SIM905
_DISPLAYS = "equation align aligned eqnarray gather gathered split displaymath math center"
# Each group starts with the spelling that is kept, which must be no longer than the others.
_ALIKE = r"""\frac dfrac tfrac cfrac, \binom dbinom tbinom, \le leq leqslant leqq, \ge geq geqslant geqq, \ne neq, < lt,
    > gt, ... dots ldots cdots dotsb dotsc dotsm, \to rightarrow longrightarrow, | mid vert lvert rvert, : colon, * ast,
    \vee lor, \land wedge, \neg lnot, \emptyset varnothing, \epsilon varepsilon, \phi varphi, \triangle bigtriangleup,
    \bar overline, \hat widehat, \vec overrightarrow, \mod bmod, ^\circ degree, [ lbrack, ] rbrack,
    + plus, - minus, = equal"""
SYNONYMS = {name: group.split()[0] for group in _ALIKE.split(",") for name in group.split()[1:]}
_FUNCTIONS = "sin cos tan cot sec csc log ln exp gcd lcm max min det"
_SPELLINGS = (
    dict.fromkeys((*LAYOUT, *FONTS), "")
    | SYNONYMS
    | {name: name for name in _FUNCTIONS.split()}
    | {"lbrace": "\1", "rbrace": "\2"}
)
_NAMES = ["", *_SPELLINGS, "begin", "end", "frac", "binom", "sqrt"]
_COMMANDS = Lexicon(_NAMES[1:])
_ENVIRONMENTS = Lexicon(_DISPLAYS.split())
_REWRITTEN = np.array([name in _SPELLINGS for name in _NAMES])
_NEW_BYTES = np.array([list(_SPELLINGS.get(name, "").ljust(_LONGEST_NAME).encode()) for name in _NAMES], np.uint8)
_IS_FONT = np.isin(_NAMES, FONTS)
_IS_BORDER = np.isin(_NAMES, ["begin", "end"])
_UNUSUAL_NAMES = np.frombuffer(b"overchoonot=not ", "<u4")  # The first four bytes after a backslash.
_OVERLINE = np.frombuffer(b"overline", "<u8")[0]
_MAY_BE_ESCAPED_TWICE = np.isin(np.arange(256), list(b"abcdfglmpst)]"))
_ARGUMENTS = np.array([2 * name.endswith(("frac", "binom")) + (name == "sqrt") for name in _NAMES])
# What a backslash and one sign become. Visible braces and a table's line break get control bytes of their own.
_ESCAPES = np.arange(256, dtype=np.uint8)
_ESCAPES[list(b",;:!()[]{}\\")] = list(b"        \1\2\3")


def spelling_keys(texts: pa.StringArray) -> Strings:
    r"""Return bytes for each text that are equal if the texts differ only in spelling. They are not UTF-8.

    `\dfrac12 ≤ x²` and `$\frac{1}{2}\leq x^{2}$` are equal. `x^{10}` and `x^10` are not, nor are `x` and `X`.
    """
    sizes, parts = np.zeros(len(texts) + 1, np.int32), [np.empty(0, np.uint8)]
    for rows, pieces in chunks(texts):
        text = squeezed(respelled(pieces))
        is_end = text == END
        np.add.at(sizes, rows + 1, np.diff(sparse_positions(is_end), prepend=-1).astype(np.int32) - 1)
        parts.append(np.frombuffer(text.tobytes().replace(bytes([END]), b""), np.uint8))
    return Strings(np.cumsum(sizes, dtype=np.int32), np.concatenate(parts))


def respelled(pieces: pa.StringArray) -> Bytes:
    """The pieces with each command in one spelling, and with their spaces. Spaces pad the end."""
    if len(unusual := _unusual_rows(pieces)):
        plain = [plain_latex(piece).encode() for piece in take(pieces, unusual).to_pylist()]
        pieces = replaced(pieces, unusual, strings_of(plain))
    text = np.concatenate([data_of(concatenated([pieces, bytes([_SPACE, END])])), _PADDING])
    starts, sizes, names = _commands(text)

    signs = starts[sizes == 0]
    text[signs], text[signs + 1] = _SPACE, _ESCAPES[text[signs + 1]]
    after = starts + 1 + sizes
    after += text[after] == _SPACE
    braced = text[after] == ord("{")
    fonts = _IS_FONT[names] & braced & (text[starts - 1] != ord("^")) & (text[starts - 1] != ord("_"))
    _blank_braces(text, after[fonts])
    borders = _IS_BORDER[names] & braced
    _blank_displays(text, starts[borders], after[borders] + 1)
    changed = _REWRITTEN[names]
    widths = sizes[changed] + 1
    text[ramps(starts[changed], widths)] = _NEW_BYTES.take(ramps(names[changed] * _LONGEST_NAME, widths))
    return _with_bare_digits_parted(text, after, _ARGUMENTS[names])


def squeezed(text: Bytes) -> Bytes:
    """A respelled text without its spaces, and without braces round a single symbol. END is its last byte.

    `text` is changed on the way.
    """
    digits = between(text, "0", "9")
    text[:-1] -= (digits[:-1] > digits[1:]).view(np.uint8) * _LAST_DIGIT
    starts = sparse_positions(text == ord("\\"))
    text[starts + _name_sizes(text, starts + 1)] |= _LAST_LETTER
    text = np.frombuffer(bytearray(text.data).translate(None, _UNSEEN) + _PADDING.data, np.uint8)

    # An exponent or an index without braces is one digit: x^10 is x^{1}0.
    signs = sparse_positions(between(text, "^", "_") | (text == ord("{")) | (text == ord("&")))
    kinds = text[signs]
    scripts = signs[between(kinds, "^", "_")] + 1
    text[scripts[between(text[scripts], "0", "9")]] -= _LAST_DIGIT
    opening = signs[kinds == ord("{")]
    closing = opening + 2
    commands = np.flatnonzero(text[opening + 1] == ord("\\"))
    closing[commands] += _name_sizes(text, opening[commands] + 2) + 1
    closing -= text[opening + 1] == ord("}")
    single = (text[closing] == ord("}")) & (text[closing - 1] != END)
    text[opening[single]] = text[closing[single]] = _SPACE
    empty = opening[closing == opening + 1] - 1
    text[empty[(text[empty] == ord("^")) | (text[empty] == ord("_"))]] = _SPACE
    aligners = signs[kinds == ord("&")]
    text[aligners[(text[aligners + 1] == ord("=")) | (text[aligners - 1] == ord("="))]] = _SPACE
    return np.frombuffer(text.tobytes().replace(b" ", b""), np.uint8)


def _unusual_rows(pieces: pa.StringArray) -> Places:
    """The rows that `plain_latex` may change."""
    text = np.concatenate([data_of(pieces), _PADDING])
    here, after = text[:-2], text[1:-1]
    # Most Han characters start with a byte from E5 to E9, and they are left as they are.
    unusual = (here >= 0xC2) > between(here, "\xe5", "\xe9")
    unusual |= (here == ord("<")) & (after == ord("/"))
    unusual |= (here == ord("&")) & ((between(after, "a", "z") & between(text[2:], "a", "z")) | (after == ord("#")))
    starts = sparse_positions(text == ord("\\"))
    names = windows(text)[starts + 1]
    marked = (names.astype(np.uint32) == _UNUSUAL_NAMES[:, None]).any(axis=0) & (names != _OVERLINE)
    marked |= (text[starts + 1] == ord("\\")) & _MAY_BE_ESCAPED_TWICE[text[starts + 2]]
    starts = starts[marked]
    offsets = offsets_of(pieces)
    rows = np.zeros(len(pieces) + 1, np.bool_)
    rows[(offsets[1:] - offsets[0]).searchsorted(np.append(sparse_positions(unusual), starts), side="right")] = True
    rows[list(rows_with_suspect_controls(as_numpy(pieces).data, offsets))] = True
    return np.flatnonzero(rows[:-1])


def _commands(text: Bytes) -> tuple[Places, Places, Places]:
    """Where each command starts, the size of its name (0 for a sign), and the name's number in `_NAMES`."""
    starts = sparse_positions(text == ord("\\"))
    # In a run of backslashes, every second one belongs to the one before it.
    first_of_run = np.maximum.accumulate(np.where(text[starts - 1] == ord("\\"), 0, starts))
    starts = starts[(starts - first_of_run) & 1 == 0]
    sizes = _name_sizes(text, starts + 1)
    return starts, sizes, _COMMANDS.find(span_hashes(text, starts + 1, sizes))


def _name_sizes(text: Bytes, starts: Places) -> Places:
    following = np.ndarray((len(text) - _LONGEST_NAME + 1,), f"V{_LONGEST_NAME}", text, strides=(1,))[starts]
    sizes: Places = are_letters(following.view(np.uint8)).reshape(-1, _LONGEST_NAME).argmin(axis=1)
    return sizes


def _blank_braces(text: Bytes, opening: Places) -> None:
    """Blank these opening braces and the ones that close them, if the same row does."""
    if not len(opening):
        return
    braces = sparse_positions((text == ord("{")) | (text == ord("}")))
    first, second = partners(braces, text[braces] == ord("{"), sparse_positions(text == END))
    wanted = np.zeros(len(text), np.bool_)
    wanted[opening] = True
    text[first[wanted[first]]] = text[second[wanted[first]]] = _SPACE


def _blank_displays(text: Bytes, starts: Places, names: Places) -> None:
    sizes = _name_sizes(text, names)
    closing = names + sizes + (text[names + sizes] == ord("*"))
    display = (_ENVIRONMENTS.find(span_hashes(text, names, sizes)) > 0) & (text[closing] == ord("}"))
    text[ramps(starts[display], (closing + 1 - starts)[display])] = _SPACE


def _with_bare_digits_parted(text: Bytes, after: Places, arguments: Places) -> Bytes:
    r"""An argument without braces is one digit, so that `\frac12` has two numbers."""
    first = (arguments > 0) & between(text[after], "0", "9") & between(text[after + 1], "0", "9")
    gaps = np.append(after[first] + 1, after[first & (arguments > 1)] + 2)
    return np.insert(text, gaps, _SPACE) if len(gaps) else text
