"""A look at the start of each input, so that one that cannot be read fails at once, with advice."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from stream_curate.errors import CurateError
from stream_curate.model.reasons import cause_of
from stream_curate.read.batch import Batch
from stream_curate.read.fields import Fields, extract
from stream_curate.read.fields.extraction import own_ids_error
from stream_curate.units import KIB, counted

_HOPELESS = 1000
_FEW_RECORDS, _FEW_BYTES = 20, 64 * KIB  # A smaller file may be a stray one, which should not stop a build.


class FirstLook:
    """Watches the start of one input until a record in it is well formed."""

    def __init__(
        self, name: str, fields: Fields, sample: Callable[[], list[dict[str, Any]]], is_first: bool = True
    ) -> None:
        """`sample` gives the input's first records, with all their fields."""
        self.passed = False
        self._name, self._fields, self._sample, self._is_first = name, fields, sample, is_first
        self._causes: Counter[str] = Counter()
        self._bytes = 0

    def see(self, batch: Batch) -> None:
        faults = extract(replace(batch, strings=None), replace(self._fields, blocklisted=False)).faults
        self._bytes += batch.size
        for at in range(len(batch)):
            if at not in faults:
                self._refuse_own_ids()
                self.passed = True
                return
            self._causes[cause_of(faults[at])] += 1
            if self._causes.total() == _HOPELESS and self._fields.reading.malformed_share < 1:
                opening = f"the first {_HOPELESS:,} records of {self._name} are all malformed"
                raise CurateError(*self._complaint(opening))

    def finish(self, may_be_stray: bool = True) -> str | None:
        """At the input's end: fail, or return a warning, unless it passed."""
        count = self._causes.total()
        if self.passed or not count:
            return None if self.passed else f"{self._name} holds no records."
        complaint = self._complaint(f"{self._name} is all malformed ({counted(count, 'record')})")
        if not may_be_stray or count >= _FEW_RECORDS or self._bytes >= _FEW_BYTES:
            raise CurateError(*complaint)
        return " ".join(map(str.strip, complaint))

    def _complaint(self, opening: str) -> list[str]:
        from stream_curate.read.advice.messages import advice_on  # Most builds need no advice.

        advice = advice_on(self._sample(), self._fields, keep=not self._is_first)
        return [f"{opening}: {self._causes.most_common(1)[0][0]}.", *advice]

    def _refuse_own_ids(self) -> None:
        """The usual names are checked in every record as it is read. Any other name can only be told from a sample."""
        fields = self._fields
        if fields.refuse_own_ids:
            from stream_curate.read.advice.label import seeming_id
            from stream_curate.read.advice.sample import fields_of

            taken = {".".join(path) for path in fields.text_paths}
            if name := seeming_id(fields_of(self._sample()), taken):
                raise own_ids_error(name)
