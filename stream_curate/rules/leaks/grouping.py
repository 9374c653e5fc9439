"""Whether two texts bracket the same sum differently, as 2(x+3) and 2x+3 do."""

from collections.abc import Iterator

from stream_curate.rules.leaks.tokens import STOP, Kind, Token
from stream_curate.rules.leaks.vocabulary import FUNCTIONS

_BINDS_BEFORE = FUNCTIONS - {"mod"} | {"*", "/", "^", "-", ")", "]"}
_BINDS_AFTER = FUNCTIONS - {"mod"} | {"*", "/", "^", "!", "(", "["}
_LONGEST_SUM = 60


def regroupings(one: list[Token], other: list[Token]) -> int:
    """Count the sums that one text needs in brackets and the other has only without."""
    return _ungrouped(one, other) + _ungrouped(other, one)


def _ungrouped(tokens: list[Token], other: list[Token]) -> int:
    needed = {_spell(tokens[start + 1 : end]) for start, end in _sums(tokens) if _binds(tokens, start, end)}
    needed -= {_spell(other[start + 1 : end]) for start, end in _sums(other)}
    return sum(map(_spell(other).__contains__, needed))


def _sums(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """The places of each pair of brackets round a sum or a difference."""
    opened: list[int] = []
    for end, token in enumerate(tokens):
        if token.text in ("(", "["):
            opened.append(end)
        elif token.text in (")", "]") and opened and end - (start := opened.pop()) <= _LONGEST_SUM:
            inside = {inner.text for inner in tokens[start + 1 : end] if inner.kind is Kind.OPERATOR}
            if inside & {"+", "-"} and "=" not in inside:
                yield start, end


def _binds(tokens: list[Token], start: int, end: int) -> bool:
    """Whether a neighbour acts on the whole of what the brackets hold."""
    operands = (Kind.NUMBER, Kind.SYMBOL)
    if start and tokens[start].after != STOP:
        before = tokens[start - 1]
        if before.kind in operands or before.text in _BINDS_BEFORE:
            return True
    following = tokens[end + 1 : end + 2]
    return any(token.after != STOP and (token.kind in operands or token.text in _BINDS_AFTER) for token in following)


def _spell(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.kind is not Kind.BRACKET)
