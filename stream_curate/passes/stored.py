"""How records and verdicts lie in runs.

A record is a fixed-width row, with its texts end to end in the run's text file. Its rank is its place in id order, and
stands for its id once the records are sorted, since ids can be long and can repeat.
"""

from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.recipe import Recipe
from stream_curate.sort.runs import Rows, RowType, table

_CODE_BITS = 8
CAUSE = ("rank", "id", "width", "source")
NO_ANSWER = 0
"""The `value` of a record whose answer is empty or could not be read."""


class Text(IntEnum):
    """A record's texts, in order. Those of its kept fields follow."""

    PROBLEM = 0
    ANSWER = 1
    SOLUTION = 2  # A malformed record has itself here, as it was written.
    EVIDENCE = 3  # As JSON, where the scan found any.


@cache
def record_type(key_width: int, kept_fields: int, rough_keys: bool) -> RowType:
    fields: list[Any] = [
        ("key", f"S{key_width}"),
        ("problem", "S16"),  # This and the next are the hashes by which copies are compared.
        ("answer", "u8"),
        ("line", "i8"),
        ("at", "i8"),  # Where its texts start.
        ("sizes", "u4", (len(Text) + kept_fields,)),
        ("source", "u4"),
        ("width", "i2"),
        ("code", "u2"),  # That of a rule, as far as the record alone can tell.
    ]
    if rough_keys:  # Hashes of the problem's digits, of its large numbers, and of the answer's value.
        fields += [("digits", "u4"), ("numbers", "u4"), ("value", "u4")]
    return np.dtype([*fields, ("kinds", "u1", (kept_fields,))] if kept_fields else fields)


def guards_copies(recipe: Recipe) -> bool:
    return bool(recipe.blocklist) and not recipe.keep_blocklisted_copies


def needs_rough_keys(recipe: Recipe) -> bool:
    return recipe.near_duplicates or guards_copies(recipe)


def verdict_keys(ranks: Any, codes: Any) -> NDArray[np.bytes_]:
    """Verdicts sort by rank and then by precedence, so a record's first verdict is the one that stands."""
    numbers: NDArray[np.int64] = np.asarray(ranks, np.int64) << _CODE_BITS | codes
    return numbers.astype(">u8").view("S8")


def ranks_and_codes(verdicts: Rows) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return np.divmod(verdicts["key"].view(">i8"), 2**_CODE_BITS)


def verdict_rows(ranks: NDArray[np.int64], codes: Any, causes: Rows) -> Rows:
    """`causes` has the `rank`, `id`, `width` and `source` of the record because of which each is rejected."""
    return table(key=verdict_keys(ranks, codes), **{name: causes[name] for name in CAUSE})
