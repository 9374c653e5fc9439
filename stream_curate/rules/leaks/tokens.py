"""Cut a problem into tokens that do not depend on how its mathematics was typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from stream_curate.rules.leaks import vocabulary as words
from stream_curate.rules.leaks.spelling import MARKUP


class Kind(Enum):
    FILLER = auto()
    WORD = auto()
    KEY = auto()
    NUMBER = auto()
    SYMBOL = auto()
    OPERATOR = auto()
    BRACKET = auto()


MATH = (Kind.NUMBER, Kind.SYMBOL, Kind.OPERATOR)
PAUSE, STOP = 1, 2


@dataclass(slots=True)
class Token:
    text: str
    kind: Kind
    after: int = 0
    """What precedes the token: 0, PAUSE (where a credit or label could be attached) or STOP (a sentence's end)."""

    @property
    def meaning(self) -> str:
        text = self.text
        return words.NUMBER_WORDS.get(text) or words.KEY_WORDS.get(text) or words.SYNONYMS.get(text, text)


_NOISE = re.compile(
    rf"{MARKUP}|\*\*|(?<=\d)(?:,\\!|\{{,\}}|\\,) ?(?=\d{{3}})|\^ ?(?:\\circ\b|\{{ ?\\circ ?\}})"
    r"|\^ ?\{? ?(?:\\[a-z]+ ?\{ ?)?(?:t ?h|st|nd|rd) ?\}+|\\(?:tag|label|[hv]space|phantom)\*? ?\{[^{}]{0,40}\}"
    r"|\\begin ?\{(?:array|tabular)\} ?\{[^{}]{0,40}\}|\\\\\[[\d.]+[a-z]{2}\]",
    re.IGNORECASE,
)
_OPERAND = r"((?:[^{}$]|\{[^{}$]{0,40}\}){1,60}?)"
_INFIX = re.compile(rf"(?:(\{{)|(?<=\$)){_OPERAND}\\(choose|over)(?![a-z]){_OPERAND}(?(1)\}}|(?=\$))")
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<![a-z\\])[dt]?f?rac(?= ?\{|\d)", r"\\frac"),
        (r"(\\[dtc]?frac|\\[dt]?binom) *(\d) *(\d)?", lambda m: f"{m[1]}{{{m[2]}}}" + (f"{{{m[3]}}}" if m[3] else "")),
        (r"\\not ?=|(?<= )!=(?= )", r"\\ne "),
        (r"\\not ?\\in\b", r"\\notin "),
        (r"_ ?\{ ?> ?0 ?\}", "^+"),
        ("<=", r"\\le "),
        (">=", r"\\ge "),
        (r"\^ ?(?:\{ ?\\prime ?\}|\\prime)", "'"),
    )
]
_FORMULA = re.compile(
    r"\$\$[^$]+\$\$|\\\$|\$(?:[^$\\]|\\.){1,2000}+\$|\\\(.{1,2000}?\\\)|\\\[.{1,2000}?\\\]"
    r"|\\begin\{(?:align|eq|gather).{1,2000}?\\end",
    re.DOTALL | re.IGNORECASE,
)
_PROSE = re.compile(r"\s[a-z]{3,}[\s.,?]", re.IGNORECASE)
_SENTENCE_AFTER_DISPLAY = re.compile(r"(?:\$\$|\\\]|\n[ \n]{0,20}\n)\s{0,20}(?=[A-Z][a-z]{2})")
_PIECE = re.compile(
    r"""(?P<skip>\\(?i:begin|end)\ ?\{[A-Za-z*]+\})
    |(?P<label>(?<!\S)\((?i:\d|[a-e]|i{1,3}|iv)\)(?=\s+[^\s=+^-]))
    |(?P<number>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)}])\.\d+)
    |(?P<command>\\[A-Za-z]+)
    |(?P<word>[A-Za-z]+|[^\W\d_A-Za-z\u2e80-\ud7ff]+|[\u2e80-\ud7ff])
    |(?P<dots>\.\ ?\.\ ?\.)
    |(?P<mark>\\[^\n\d]|[^ ])""",
    re.VERBOSE,
)
_HYPHEN = re.compile(r"(?<=\S)-(?:[^\W\d_]{3}|th)|(?<=[a-z]{3})-|(?<=\n)- |--|(?<=-)-", re.IGNORECASE)
_LONG_COMMANDS = sorted({*words.COMMANDS, *words.FUNCTIONS, *words.GREEK, "overline", "quad"}, key=len, reverse=True)
_SILENT = frozenset(',;&~"`$#@\\')


def tokenize(folded: str) -> list[Token]:
    """Return the tokens of a text that has been through `spelling.fold`."""
    text = _NOISE.sub(lambda noise: "\n" if noise[0][0] == "[" else "", folded)
    if "\\choose" in text or "\\over" in text.replace("\\overline", ""):
        text = _INFIX.sub(lambda m: ("\\binom" if m[3] == "choose" else "\\frac") + f"{{{m[2]}}}{{{m[4]}}}", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    tokens = _tidy(_group(list(_scan(text))))
    for previous, token in pairwise(tokens):
        # A formula may run over several lines.
        if token.after == PAUSE and Kind.OPERATOR in (previous.kind, token.kind) and token.text not in words.ASKERS:
            token.after = 0
    return tokens


def _formula_mask(text: str) -> bytearray:
    mask = bytearray(len(text) + 1)
    position = 0
    while found := _FORMULA.search(text, position):
        formula = found[0]
        if formula[:2] != "$$" and "\\" not in formula[2:-2] and _PROSE.search(formula):
            position = found.start() + 1  # Two prices with words between them.
            continue
        mask[found.start() : found.end()] = b"\1" * len(formula)
        position = found.end()
    return mask


def _scan(text: str) -> Iterator[Token]:
    in_formula = _formula_mask(text)
    capitals_name_things = sum(map(str.islower, text)) > sum(map(str.isupper, text))
    sentence_starts = {found.end() for found in _SENTENCE_AFTER_DISPLAY.finditer(text)}
    after = STOP
    for found in _PIECE.finditer(text):
        piece, group, formula = found[0], found.lastgroup, bool(in_formula[found.start()])
        made: list[Token] = []
        if group == "word":
            made = _word(piece, formula, capitals_name_things)
            if found.start() in sentence_starts:
                after = STOP
            elif piece.lower() in words.ASKERS:
                after = after or PAUSE
        elif group == "number":
            digits = piece.replace(",", "")
            made = [Token(digits.rstrip("0").rstrip(".").lstrip("0") or "0" if "." in digits else digits, Kind.NUMBER)]
        elif group == "command":
            made = _command(piece[1:].lower())
        elif group == "label" and formula:
            made = [Token(piece[1:-1].lower(), Kind.NUMBER if piece[1].isdigit() else Kind.SYMBOL)]
        elif group in ("label", "dots"):
            made = [Token("…" if group == "dots" else piece.lower(), Kind.FILLER)]
        elif group == "mark":
            before = text[max(0, found.start() - 3) : found.start()]
            if piece in ".?" or (piece == "!" and not formula and len(before) == 3 and before.isalpha()):
                after = STOP
            elif piece[0] in "\n:":
                after = after or PAUSE
            elif piece == "-" and not formula and _HYPHEN.match(text, found.start()):
                made = [Token("-", Kind.FILLER)]
            elif piece in "()[]" and not formula:
                made = [Token(piece, Kind.BRACKET)]
                if piece in "([" and before[-1:] in " $\n":
                    after = after or PAUSE
            elif piece == ",":
                made = [Token(",", Kind.FILLER)]
            elif piece not in _SILENT and (piece[0] != "\\" or piece[1] in "%|"):
                made = [_mark(piece[-1], formula)]
        for token in made:
            token.after, after = after, 0
            if token.text in ")]" and not formula:
                after = PAUSE
            yield token


def _word(piece: str, formula: bool, capitals_name_things: bool) -> list[Token]:
    word = piece.lower()
    if word in words.FUNCTIONS:
        return [Token(word, Kind.OPERATOR)]
    if word in words.GREEK:
        return [Token(word, Kind.SYMBOL)]
    known = word in words.FILLERS or word in words.KEY_WORDS or word in words.NUMBER_WORDS
    if word.isascii():
        if formula and (len(word) <= 2 or (len(word) <= 4 and not known)):
            return [Token(letter, Kind.SYMBOL) for letter in word]
        if not known and (len(word) == 1 or (piece.isupper() and capitals_name_things)):
            return [Token(letter, Kind.SYMBOL) for letter in word] if len(word) <= 4 else [Token(word, Kind.SYMBOL)]
    if word in words.NUMBER_WORDS:
        return [Token(word, Kind.NUMBER)]
    if word in words.KEY_WORDS:
        return [Token(word, Kind.KEY)]
    return [Token(word, Kind.FILLER if known or word in ("degree", "degrees") else Kind.WORD)]


def _command(name: str) -> list[Token]:
    if name in words.LAYOUT_COMMANDS:
        return []
    if name not in words.COMMANDS and name not in words.FUNCTIONS and name not in words.GREEK:
        # "\cdotx" is what is left of "\cdot x" when spaces are squeezed out.
        for known in _LONG_COMMANDS:
            if name.startswith(known) and len(name) - len(known) <= 3 and name not in ("int", "top", "inf"):
                return _command(known) + [Token(letter, Kind.SYMBOL) for letter in name[len(known) :]]
    name = words.COMMANDS.get(name, name)
    if name in words.GREEK or name == "l":
        return [Token(name, Kind.SYMBOL)]
    if name in words.KEY_WORDS:
        return [Token(name, Kind.KEY)]
    return [Token(name, Kind.WORD)] if name == "angle" else [_mark(name, formula=True)]


def _mark(mark: str, formula: bool) -> Token:
    if mark in "()[]{}":
        return Token(mark, Kind.BRACKET)
    return Token(mark, Kind.FILLER if mark in "…_" or (mark in "'%" and not formula) else Kind.OPERATOR)


def _group(tokens: list[Token]) -> list[Token]:
    """Write fractions with a stroke, and keep only the brackets that can matter: those round a sum or a list."""
    kept: list[Token] = []
    opened: list[tuple[Token, bool]] = []
    needed: set[int] = set()
    numerator_next = False
    for token in tokens:
        if token.text == "frac":
            numerator_next = True
            kept.append(Token("", Kind.FILLER, token.after))
            continue
        kept.append(token)
        numerator_ends, numerator_next = numerator_next, False
        if token.kind is Kind.BRACKET and token.text in "([{":
            opened.append((token, numerator_ends))
            continue
        if token.kind is Kind.BRACKET and opened:
            opener, numerator_ends = opened.pop()
            if id(opener) not in needed:
                opener.text = token.text = ""
            elif token.text == "}":
                opener.text, token.text = "(", ")"
            needed.discard(id(opener))
        elif opened and token.text in ("+", "-", ",") and (token.text == "," or kept[-2] is not opened[-1][0]):
            needed.add(id(opened[-1][0]))
        if numerator_ends:
            kept.append(Token("/", Kind.OPERATOR))
    return kept


def _tidy(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    after = 0
    for token in tokens:
        after = max(after, token.after)
        if token.text in ("", ",", "{", "}", "_"):
            continue
        # A multiplication sign is needed only between numbers.
        if kept and kept[-1].text == "*" and not (len(kept) > 1 and kept[-2].kind is token.kind is Kind.NUMBER):
            after = max(after, kept.pop().after)
        token.after, after = after, 0
        kept.append(token)
    return kept[:-1] if kept and kept[-1].text == "*" else kept
