"""Labels that a correct response scores nothing against, and LaTeX commands that decayed into control characters.

Both checks run on every kept row, so whole columns are sifted first and Python sees only the suspects. They read
Arrow's buffers directly because pyarrow's conversions import pandas, which the memory budget has no room for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stream_curate.screen.scorers import Scorer

UNREWARDABLE_LABEL = "unrewardable_label"
DECAYED_ESCAPE = "decayed_escape"

BOX = "the label is itself in a box"
DELIMITERS = "the label holds math delimiters"
BARE_SIGN = "the label holds an unescaped $ or %"
FULL_STOP = "the label ends with a full stop"
LEADING_ZERO = "the number has a leading zero"
DIGIT_STRING = "the number has a leading zero, or is a digit string"
TRAILING_ZERO = "the number has trailing decimal zeros"
THOUSANDS = "the number has thousands separators"
THOUSANDS_OR_LIST = "the number has thousands separators, or is a list"
UNBALANCED = "the label's braces do not balance"
BARE_BRACES = "the label is in bare braces, which may be a set or markup"
DECAYED = "the label holds a decayed escape"
WORKED_SOLUTION = "the label is a worked solution"
NOT_ONE_LINE = "the label does not fit on the answer line"
NOT_A_NUMBER = "the label is not a plain number"


@dataclass(frozen=True)
class Doubt:
    """A row that is kept, but that the user should know about."""

    position: int
    kind: str
    detail: str
    repaired: str | None


def doubtful_labels(answers: pa.StringArray, scorer: Scorer | None, problems: pa.StringArray) -> list[Doubt]:
    """Find the labels that `scorer` does not match with a correct answer written the usual way, by position.

    The problems say whether `049` is a digit string, `15,450` a list, or `14.0` the precision that was asked for.
    """
    if scorer is None or not len(answers):
        return []
    encoded = answers.dictionary_encode()
    readings = {}
    for code, label in _suspect_labels(encoded.dictionary, scorer):
        reading = _read_short(label, scorer) if len(label) <= _LONG_LABEL else _read(label, scorer)
        if reading.fault or reading.number:
            readings[code] = reading
    if not readings:
        return []

    codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(answers))
    wanted = np.zeros(len(encoded.dictionary), np.bool_)
    wanted[list(readings)] = True
    positions = np.flatnonzero(wanted.take(codes))
    doubts = []
    for position, code in zip(positions.tolist(), codes[positions].tolist(), strict=True):
        reading = readings[code]
        detail, repaired = reading.fault, reading.bare
        if reading.number:
            number_fault, rewritten = _judge_number(reading.number, problems[position].as_py().lower())
            detail, repaired = detail or number_fault, rewritten
        if detail:
            doubts.append(Doubt(position, UNREWARDABLE_LABEL, detail, None if repaired == reading.label else repaired))
    return doubts


def decayed_escapes(problems: pa.StringArray) -> list[Doubt]:
    r"""Find the problems where, say, `\frac` was once read as a form feed and `rac`. One doubt a row, by position."""
    if not len(problems):
        return []
    doubts = []
    for position in sorted(set(_rows_with_suspect_controls(*_buffers(problems)))):
        if command := _decayed_command(problems[position].as_py()):
            doubts.append(Doubt(position, DECAYED_ESCAPE, _DECAY_DETAILS[command[0]], None))
    return doubts


def _buffers(strings: pa.StringArray) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """Return the text, and where each string starts and the last one ends."""
    _, offset_buffer, text_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    return np.frombuffer(text_buffer, np.uint8, offsets[-1]), offsets


# Labels

_LONG_LABEL = 200
_ANSWER_LINE_ROOM = 300 - len("Answer: ")  # The scorer reads only the end of a response.

# These two are in RE2's syntax, and must match every short label with balanced braces in which `_read` finds anything.
_SUSPECT = "|".join(
    [
        r"[\x00-\x1f#]|(^|[^\\])[$%]|\\[\[\]()]|\\boxed|\\fbox|\.$|^(rac|ext)?\{",
        r"^-?(\\\$)?(0\d|\d+\.\d*0($|[\\^ ])|\d{1,3}(,|,\\! ?|\{,\}|\\,)\d\d\d)",
    ]
)
_GSM8K_SUSPECT = r"\D|^0\d|^$"

_WRAPPER = re.compile(
    r"\$\$([^$]+)\$\$|\$((?:\\\$|[^$])+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\\(?:boxed|fbox) ?\{(.+)\}", re.DOTALL
)
_BOX = re.compile(r"\\(boxed|fbox)")
_BRACKET_DELIMITER = re.compile(r"(?<!\\)\\[\[\]()]")
_DOLLAR = re.compile(r"(?<!\\)\$")
_PERCENT = re.compile(r"(?<!\\)%")
_BARE_BRACES = re.compile(r"\{[^{}]*\}")
_PRICE = re.compile(r"-?\$\d[\d,]*(\.\d+)?")
_PERCENTAGE = re.compile(r"-?\d+(\.\d+)? ?%")
# After a word it may end an abbreviation, and after `\right` it is a delimiter.
_FULL_STOP = re.compile(r"([\d})\]$]|\\circ|\\pi|[ =+-][a-z])\.\Z")
_FINAL_NUMBER = re.compile(r"\n#### (-?\d[\d,]*(\.\d+)?)\Z")
_HEADLESS_COMMAND = re.compile(r"(rac|ext)\{")  # Trimming took the form feed or the tab.
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SEPARATOR = re.compile(r",\\! ?|\{,\}|\\,|,")
_NUMBER = re.compile(
    rf"(?P<sign>-?(?:\\\$)?)(?P<whole>\d+|[1-9]\d{{0,2}}(?:(?:{_SEPARATOR.pattern})\d{{3}})+)(?P<decimals>\.\d+)?"
    r"(?P<unit> ?\\%|\^\\circ|\^\{\\circ\}| ?\\text\{ [a-z ]+\})?",
    re.ASCII,
)

# What a problem, in lower case, says when its answer is more than a quantity.
_DIGIT_STRING_CUES = ("digit", "code", "string", "password", "binary", "base ", "base-", "clock", "date", "what time")
_PRECISION_CUES = ("decimal", "nearest tenth", "hundredth", "thousandth", "nearest cent", "significant", "accura")
_MONEY_CUES = ("\\$", "dollar", "cost", "price", "pay", "paid", "yuan", "euro")
_LIST_CUES = ("find all", "determine all", "list", "separated", "respectively", "coordinates", "ordered", "what are")
_PLURAL_CUES = ("values", "solutions", "roots", "and how", "and what", "and the", "and its", "and find", "pair")
_PADDED_NUMBER = re.compile(r" 0\d")
_OTHER_SCRIPT = re.compile("[\u0400-\u06ff\u0900-\u0e7f\u3040-\ud7af]")  # The cues are English.


@dataclass(frozen=True)
class _Number:
    """A number with a spelling that the scorer does not see through."""

    sign: str
    whole: str
    decimals: str
    unit: str
    grouped: bool


@dataclass(frozen=True)
class _Reading:
    """What can be said of a label without its problem."""

    label: str
    fault: str | None
    bare: str  # Without the markup, if that cures the fault; otherwise the label.
    number: _Number | None


def _suspect_labels(labels: pa.StringArray, scorer: Scorer) -> Iterator[tuple[int, str]]:
    matches = pc.match_substring_regex(labels, _GSM8K_SUSPECT if scorer is Scorer.GSM8K else _SUSPECT)
    suspect = np.unpackbits(np.frombuffer(matches.buffers()[1], np.uint8), count=len(labels), bitorder="little")
    text, offsets = _buffers(labels)
    depth = np.zeros(len(text) + 1, np.int8)  # It may wrap round, but only in labels that are suspect for their length.
    np.subtract(text == ord("{"), text == ord("}"), out=depth[:-1], dtype=np.int8)
    unbalanced = np.add.reduceat(depth, offsets[:-1], dtype=np.int8) != 0
    positions = np.flatnonzero(suspect.view(np.bool_) | unbalanced | (np.diff(offsets) > _LONG_LABEL))
    view = text.data
    for position, start, end in zip(
        positions.tolist(), offsets[positions].tolist(), offsets[positions + 1].tolist(), strict=True
    ):
        yield position, str(view[start:end], "utf-8")


def _read(label: str, scorer: Scorer) -> _Reading:
    fault = _markup_fault(label, scorer)
    bare = _without_markup(label)
    if _markup_fault(bare, scorer):
        return _Reading(label, fault, label, None)
    return _Reading(label, fault, bare if fault else label, _odd_number(bare, scorer))


_read_short = lru_cache(maxsize=4096)(_read)


def _markup_fault(label: str, scorer: Scorer) -> str | None:
    if _FINAL_NUMBER.search(label):
        return WORKED_SOLUTION
    if _HEADLESS_COMMAND.match(label) or _decayed_command(label):
        return DECAYED
    if label.count("{") != label.count("}") and (scorer is not Scorer.ANSWER_LINE or not _balanced(label)):
        return UNBALANCED
    if _BARE_BRACES.fullmatch(label) and scorer is not Scorer.SYMPY:
        return BARE_BRACES
    if _FULL_STOP.search(label) and not (scorer is Scorer.SYMPY and label[:-1].isdigit()):
        return FULL_STOP
    return _SCORER_FAULTS[scorer](label)


def _boxed_fault(label: str) -> str | None:
    if _BOX.search(label):
        return BOX
    dollars = len(_DOLLAR.findall(label))
    if dollars > 1 or _BRACKET_DELIMITER.search(label):
        return DELIMITERS
    return BARE_SIGN if dollars or _PERCENT.search(label) else None


def _answer_line_fault(label: str) -> str | None:
    # This scorer takes off one pair of dollar signs and one box, but only after it has cut the label at "=".
    if _BOX.search(label) and ("=" in label or "\\fbox" in label):
        return BOX
    if len(_DOLLAR.findall(label)) > 2 or _BRACKET_DELIMITER.search(label):
        return DELIMITERS
    answer = label.rpartition("=")[2].strip()
    return NOT_ONE_LINE if "\n" in answer or len(answer) > _ANSWER_LINE_ROOM else None


def _gsm8k_fault(label: str) -> str | None:
    return None if _PLAIN_NUMBER.fullmatch(label.replace(",", "")) and _NUMBER.fullmatch(label) else NOT_A_NUMBER


def _sympy_fault(label: str) -> str | None:
    # This scorer parses LaTeX, but cuts the response at "=", and the label only where it is as plain as `n=5`.
    return BOX if "=" in label and _BOX.search(label) else None


_SCORER_FAULTS = {
    Scorer.BOXED: _boxed_fault,
    Scorer.ANSWER_LINE: _answer_line_fault,
    Scorer.GSM8K: _gsm8k_fault,
    Scorer.SYMPY: _sympy_fault,
}


def _balanced(text: str) -> bool:
    depth = 0
    for token in re.finditer(r"\\.|[{}]", text):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth < 0:
            return False
    return depth == 0


def _without_markup(label: str) -> str:
    """Take off what surrounds the whole answer, and nothing from within it."""
    if final := _FINAL_NUMBER.search(label):
        return final[1]
    for _ in range(4):  # `$\boxed{27}$.` has three layers; a limit keeps a pathological label cheap.
        if _FULL_STOP.search(label):
            label = label[:-1]
        wrapper = _WRAPPER.fullmatch(label)
        inner = "".join(wrapper.groups("")).strip() if wrapper else ""
        # In `\(a\) or \(b\)` the first and last marks are no pair.
        if not inner or inner.endswith("\\") or not _balanced(inner) or _closes_first(inner):
            break
        label = inner
    # verl's scorers ignore these signs once they are escaped, so the unit can stay.
    if _PRICE.fullmatch(label):
        return label.replace("$", "\\$")
    return label.replace("%", "\\%") if _PERCENTAGE.fullmatch(label) else label


def _closes_first(text: str) -> bool:
    delimiter = _BRACKET_DELIMITER.search(text)
    return delimiter is not None and delimiter[0] in ("\\)", "\\]")


def _odd_number(label: str, scorer: Scorer) -> _Number | None:
    match = _NUMBER.fullmatch(label)
    if not match:
        return None
    sign, whole, decimals, unit = match.groups("")
    grouped = not whole.isdigit()
    padded = (whole.startswith("0") and whole != "0") or decimals.endswith("0")
    if scorer is Scorer.SYMPY:
        odd = "\\," in whole
    elif scorer is Scorer.ANSWER_LINE:
        odd = padded or "\\," in whole or ("," in re.sub(r",\\!|\{,\}", "", whole) and bool(decimals or "-" in sign))
    else:
        odd = padded or grouped
    return _Number(sign, whole, decimals, unit, grouped) if odd else None


def _judge_number(number: _Number, problem: str) -> tuple[str | None, str]:
    """Return the fault, if the problem leaves one, and the number with every safe repair."""
    whole, decimals, fault = number.whole, number.decimals, None
    if decimals.endswith("0") and not _precision_is_asked(decimals, problem):
        fault = TRAILING_ZERO
        # `27.000` is a thousand times more in much of Europe, and `3.10` can be a time or a date.
        if decimals != ".000" and (decimals == ".0" or not _may_be_digit_string(problem)):
            decimals = decimals.rstrip("0").rstrip(".")
    if number.grouped:
        if _may_be_list(number, problem):
            return THOUSANDS_OR_LIST, f"{number.sign}{whole}{number.decimals}{number.unit}"
        fault, whole = THOUSANDS, _SEPARATOR.sub("", whole)
    elif whole.startswith("0") and whole != "0":
        # Contests pad to three digits. Anything longer is more likely a code or a repeating decimal.
        if len(whole) > 3 or number.decimals or _may_be_digit_string(problem):
            return DIGIT_STRING, f"{number.sign}{whole}{number.decimals}{number.unit}"
        fault, whole = LEADING_ZERO, str(int(whole))
    return fault, f"{number.sign}{whole}{decimals}{number.unit}"


def _mentions(problem: str, cues: tuple[str, ...]) -> bool:
    return any(map(problem.__contains__, cues))


def _in_other_script(problem: str) -> bool:
    return not problem.isascii() and _OTHER_SCRIPT.search(problem) is not None


def _precision_is_asked(decimals: str, problem: str) -> bool:
    is_cents = len(decimals) == 3 and decimals != ".00"
    return _mentions(problem, _PRECISION_CUES) or (is_cents and _mentions(problem, _MONEY_CUES))


def _may_be_digit_string(problem: str) -> bool:
    return _mentions(problem, _DIGIT_STRING_CUES) or bool(_PADDED_NUMBER.search(problem)) or _in_other_script(problem)


def _may_be_list(number: _Number, problem: str) -> bool:
    if number.sign.endswith("$") or not number.whole.replace(",", "").isdigit():
        return False  # `\$1,250`, `1{,}250` and `1,\!250` are how one number is typeset.
    if ",0" in number.whole:
        # No list of quantities has `000` or `017` in it, but one of digit strings may.
        return _mentions(problem, _LIST_CUES) and _may_be_digit_string(problem)
    return (
        _mentions(problem, _LIST_CUES)
        or _mentions(problem, _PLURAL_CUES)
        or problem.count("?") > 1
        or len(re.findall("__+", problem)) > 1
        or _in_other_script(problem)
    )


# Escapes

_CONTROLS = {"a": "\a", "b": "\b", "t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}
_CONTROL_NAMES = ("bell", "backspace", "tab", "newline", "vertical tab", "form feed", "carriage return")
_DECAY_DETAILS = {
    letter: f"a {name} stands where a LaTeX command began with \\{letter}"
    for letter, name in zip(_CONTROLS, _CONTROL_NAMES, strict=True)
}
# Named commands only: text from PDFs has form feeds for the "fi" ligature, and code is indented with tabs. Those that
# would leave a variable or a word behind (`\ne`, `\nu`, `\ni`, `\top`) cannot be told from honest white space.
_COMMANDS = """
    aleph alpha angle approx arccos arcsin arctan arg ast atop
    backslash bar because begin beta bf big bigcap bigcirc bigcup bigg bigl bigr bigstar bigtriangleup binom bmod bold
    boldsymbol bot boxed bullet
    fbox flat footnote forall frac frown
    nabla nearrow neg neq newline ngeq nmid noindent nonumber notin
    rangle rbrace rceil rfloor rho right rightarrow rm rvert
    tan tanh tau tbinom text textbf textit textrm textsf textstyle texttt tfrac therefore theta tilde times to triangle
    varepsilon varnothing varphi vartheta vdots vec vee vert vspace
""".split()  # noqa: SIM905
# A line or a table cell can honestly start with these remains, so they count only between dollar signs.
_ONLY_IN_MATH = frozenset(["neg", "neq", "nmid", "tan", "tau", "text", "to", "rm"])
_DECAYED = {_CONTROLS[command[0]] + command[1:]: command for command in _COMMANDS}
_CONTROL_AND_WORD = re.compile(r"[\a-\r][a-z]+")
_SIEVE_BYTES = 1 << 18


def _beginnings() -> NDArray[np.bool_]:
    """Index by a control character and the two bytes after it: could a command have decayed here?"""
    table = np.zeros((14, 128, 128), np.bool_)
    for decayed in _DECAYED:
        table[tuple(decayed[:3].encode())] = True
    return table


_BEGINNINGS = _beginnings()


def _rows_with_suspect_controls(text: NDArray[np.uint8], offsets: NDArray[np.int32]) -> Iterator[int]:
    # In pieces that stay in the processor's cache, and bound the memory whatever the batch holds.
    for start in range(offsets[0], len(text) - 2, _SIEVE_BYTES):
        piece = text[start : start + _SIEVE_BYTES + 2]
        first, second, third = piece[:-2], piece[1:-1], piece[2:]
        # Most newlines are honest. The mask keeps those before a, c, e, g, i, k, m or o: all that `_COMMANDS` needs.
        hits = second | 0b1110 == ord("o")
        hits |= first != ord("\n")
        hits &= first <= ord("\r")
        controls = _sparse_positions(hits)
        suspects = controls[_BEGINNINGS[first[controls], second[controls] & 127, third[controls] & 127]]
        if len(suspects):
            yield from (offsets.searchsorted((suspects + start).astype(np.int32), side="right") - 1).tolist()


def _sparse_positions(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Do what `flatnonzero` does, several times faster, by skipping eight places at a time."""
    packed = np.packbits(mask)
    blocks = (packed != 0).nonzero()[0]
    bits = np.unpackbits(packed[blocks]).view(np.bool_).nonzero()[0]
    positions: NDArray[np.intp] = blocks[bits >> 3] * 8 + (bits & 7)
    return positions


def _decayed_command(text: str) -> str | None:
    dollars = counted = 0
    for match in _CONTROL_AND_WORD.finditer(text):
        command = _DECAYED.get(match[0])
        if command is None:
            continue
        start = match.start()
        dollars += text.count("$", counted, start) - text.count("\\$", counted, start)
        counted = start
        if command not in _ONLY_IN_MATH or dollars % 2 or text.startswith("{", match.end()):
            return command
    return None
