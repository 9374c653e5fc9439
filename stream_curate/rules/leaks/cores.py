"""Find the rows that equal an evaluation text less some sentences at its ends, apart from spelling and case.

Those sentences may be a wrapper in any wording or language, which nothing else needs to recognise then.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, product

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_curate.model.arrays import as_arrow, bytes_in, strings_of, take
from stream_curate.model.evals import EvalProblem
from stream_curate.model.vectors import Strings
from stream_curate.rules.leaks.table import Table
from stream_curate.text.spans import MIX, Hashes, caseless, span_hashes
from stream_curate.text.spelling import spelling_keys

# A wrapper is often glued to a problem that has no full stop, so a capital after a formula starts a sentence too.
_BORDER = re.compile(
    r"(?<=[.?!:>\]])\s+(?=\S)|\n\s*+(?=\S)|(?<=[。？！：>])(?=\S)|(?=<[|/])"
    r"|(?<=[$\d)}]) (?=[^\W\d_a-z][^\W\d_A-Z])"
)
_MOST_LEFT_OUT = 4  # Sentences, at each end.
_REACH = 2000  # Characters from each end, within which they must lie.
# A question such as "How many are left?" closes many problems, so a core needs a number or a formula, or else length.
_GIVEN = re.compile(rb"[\x10-\x19\\=^+]")  # In a key, these first bytes are the last digits of numbers.
_LONG = 50  # Bytes of a key.
_LONGEST = 20_000  # Characters. A longer problem dwarfs any wrapper, and is found by its likeness.
_OUTLINE_BYTES = 8
_STOPS = b".?:"
_TEXTS_AT_A_TIME = 100  # Each has up to 25 cores, which are all in memory until they are hashed.


class Cores:
    def __init__(self, problems: Sequence[EvalProblem]) -> None:
        # A record's further form that holds its statement is a whole prompt, whose other sentences are examples.
        statements = {(each.file, each.row): each.text for each in reversed(problems)}
        texts = [_if_it_has_cores(each.text, statements[each.file, each.row]) for each in problems]
        starts = range(0, len(texts) + 1, _TEXTS_AT_A_TIME)
        found = np.concatenate([_hashed_cores(texts[start : start + _TEXTS_AT_A_TIME], start) for start in starts])
        hashes, firsts = np.unique(found[:, 0], return_index=True)
        self._table, self._problems = Table(hashes), found[firsts, 1].astype(np.int32)
        self._outlines = Table(np.unique(found[:, 2]))

    def find(self, keys: Strings) -> Iterator[tuple[int, int]]:
        """Each such row, with the number of the first problem that it is the core of."""
        # Few rows even have the start and the size of a core, and only those are hashed whole.
        likely = np.concatenate([np.zeros(0, np.intp), *(rows for rows, _ in self._outlines.find(_outlines(keys)))])
        hashes = np.fromiter(map(_hash, bytes_in(take(as_arrow(keys), likely))), np.uint64, len(likely))
        for rows, entries in self._table.find(hashes):
            yield from zip(likely[rows].tolist(), self._problems[entries].tolist(), strict=True)


def _if_it_has_cores(text: str, statement: str) -> str:
    return "" if len(text) > _LONGEST or (statement in text and statement != text) else text


def _outlines(keys: Strings) -> Hashes:
    """A hash of each key's first bytes and of its size, without a closing stop."""
    text, starts, ends = caseless(keys.data), keys.offsets[:-1].astype(np.intp), keys.offsets[1:]
    sizes = ends - starts - (np.isin(text[ends - 1], list(_STOPS)) & (ends > starts))
    outlines: Hashes = (span_hashes(text, starts, np.minimum(sizes, _OUTLINE_BYTES)) + sizes.astype(np.uint64)) * MIX
    return outlines


def _hash(key: bytes) -> int:
    return xxh3_64_intdigest((key[:-1] if key[-1:] in _STOPS else key).lower())


def _hashed_cores(texts: Sequence[str], first_number: int) -> Hashes:
    """A row for each core: its hash, the number of its problem, and its outline."""
    cut = list(map(_sentences, texts))
    keys = iter(bytes_in(as_arrow(spelling_keys(strings_of([part.encode() for parts in cut for part in parts])))))
    cores, numbers = [], []
    for number, parts in enumerate(cut, first_number):
        own = [next(keys) for _ in parts]
        key, borders = b"".join(own), [0, *accumulate(map(len, own))]
        for start, end in product(borders[: _MOST_LEFT_OUT + 1], borders[-_MOST_LEFT_OUT - 1 :]):
            if _GIVEN.search(key, start, end) or 0 < min(len(key), _LONG) <= end - start:
                cores.append(key[start:end])
                numbers.append(number)
    columns = list(map(_hash, cores)), numbers, _outlines(Strings.of(cores))
    return np.stack([np.array(column, np.uint64) for column in columns], axis=1)


def _sentences(text: str) -> list[str]:
    """The sentences at each end, and between them all the rest as one."""
    opening = [border.end() for border in _BORDER.finditer(text, 0, _REACH)]
    closing = [border.end() for border in _BORDER.finditer(text, len(text) - _REACH)] if len(text) > _REACH else opening
    borders = sorted({*opening[:_MOST_LEFT_OUT], *closing[-_MOST_LEFT_OUT:]})
    return [text[start:end] for start, end in zip([0, *borders], [*borders, len(text)], strict=True)]
