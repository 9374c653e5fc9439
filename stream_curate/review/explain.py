"""What became of the records with one id."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from msgspec import DecodeError

from stream_curate.errors import CurateError
from stream_curate.model.ids import id_key
from stream_curate.model.reasons import MalformedError
from stream_curate.review.result import Result
from stream_curate.write.lookup import Record


def explain(result: Result, wanted: str) -> Iterator[Record]:
    """Kept rows first, then rejects, each with a `status`."""
    spellings = dict.fromkeys([wanted, re.sub(r"^(-?[0-9]+)\.0+$", r"\1", wanted.strip())])
    try:
        keys = list(dict.fromkeys(map(id_key, spellings)))
    except MalformedError:
        return
    yield from chain.from_iterable(map(result.kept, keys))
    for key in keys:
        if next(result.rejected(key), None):
            from stream_curate.review.relatives import with_relatives  # Here, since it loads pyarrow.

            yield from with_relatives(result, key)


@contextmanager
def damage_explained(folder: Path) -> Iterator[None]:
    """Around `explain`, and around whatever reads its records."""
    try:
        yield
    except (ValueError, DecodeError, LookupError, TypeError, AttributeError, RecursionError, MalformedError) as error:
        raise CurateError(f"a file in {folder} is damaged. `stream-curate verify` will say which.") from error
