"""The checks of `verify` that compare rows of different files. They sort hashes on disk, so memory stays bounded."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_digest

from stream_curate.model.arrays import bytes_in
from stream_curate.model.folder import BENCHMARKS, FOLDERS, REJECTS
from stream_curate.model.manifest import Manifest
from stream_curate.recipe import Recipe
from stream_curate.review.findings import Findings
from stream_curate.rules.table import NEAR_DUPLICATE, REASONS
from stream_curate.runtime import budget
from stream_curate.runtime.tasks import Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import merged_from
from stream_curate.sort.runs import Rows, Sorter, table
from stream_curate.units import MIB

_PLACES = (*FOLDERS, REJECTS)  # Where a hash came from, in the order in which they are added.
_IN_BENCHMARKS, _IN_REJECTS = _PLACES.index(BENCHMARKS), _PLACES.index(REJECTS)
_SORTED_AT_ONCE = 16 * MIB


class CrossChecks:
    def __init__(self, manifest: Manifest, findings: Findings, scratch: Path) -> None:
        self._manifest, self._findings, self._scratch = manifest, findings, scratch
        self._prompts, self._ids = Sorter(scratch, _SORTED_AT_ONCE), Sorter(scratch, _SORTED_AT_ONCE)
        self._has_near_duplicates = bool(manifest.counts.rejected.get(REASONS[NEAR_DUPLICATE]))

    def add_rows(self, folder: str, first: int, prompts: pa.StringArray, ids: pa.StringArray) -> None:
        numbers = range(first, first + len(prompts))
        self._prompts.add(_hashed(bytes_in(prompts), folder, numbers))
        if self._has_near_duplicates and folder != BENCHMARKS:
            self._ids.add(_hashed(bytes_in(ids), folder, numbers))

    def add_kept_ids(self, ids_by_line: dict[int, bytes]) -> None:
        """The ids that near-duplicates name. They must come after all rows."""
        if self._has_near_duplicates:
            self._ids.add(_hashed(list(ids_by_line.values()), REJECTS, list(ids_by_line)))

    def check_prompts(self) -> None:
        # Two problems that differed only in an instruction were compared as written, and then got the same prompt.
        allowed = self._manifest.doubts.own_instruction
        for before, rows in self._with_previous(self._prompts):
            repeats = (rows["key"] == before["key"]) & (before["place"] != _IN_BENCHMARKS)
            in_one_split = np.flatnonzero(repeats & (rows["place"] == before["place"]))
            crossing = repeats & (rows["place"] != before["place"])
            in_benchmark = rows["place"] == _IN_BENCHMARKS
            for check, detail, found in (
                ("duplicates", "a problem is repeated", in_one_split[allowed:]),
                ("splits", "a problem is in both splits", np.flatnonzero(crossing & ~in_benchmark)),
                ("splits", "a benchmark's problem is among the kept rows", np.flatnonzero(crossing & in_benchmark)),
            ):
                for at in found[:1].tolist():
                    example = " and ".join(
                        f"row {row['number']} in {_PLACES[row['place']]}/" for row in (before[at], rows[at])
                    )
                    self._findings.add(check, detail, example, len(found))
            allowed = max(0, allowed - len(in_one_split))

    def check_kept_ids(self) -> None:
        """Equal hashes stay in order, so an id that a row has never comes first from the rejects."""
        for before, rows in self._with_previous(self._ids):
            missing = rows["number"][(rows["place"] == _IN_REJECTS) & (rows["key"] != before["key"])]
            for line in missing[:1].tolist():
                detail = "the `kept_id` of a near-duplicate is that of no kept row"
                self._findings.add("copies", detail, f"{REJECTS} line {line}", len(missing))

    def _with_previous(self, sorter: Sorter) -> Iterator[tuple[Rows, Rows]]:
        """Windows of the sorted hashes, each after the same window shifted back by one row."""
        plan = budget.plan(Recipe(workers=1))
        last = np.zeros(1, _hashed([], REJECTS, []).dtype)
        for window in merged_from(compact(Tasks(), self._scratch, plan, sorter.finish()), b"", plan.key_bytes):
            yield np.append(last, window[:-1]), window
            last = window[-1:]


def _hashed(texts: list[bytes], place: str, numbers: Sequence[int]) -> Rows:
    return table(
        key=np.frombuffer(b"".join(map(xxh3_128_digest, texts)), "S16"),
        number=np.array(numbers, np.int64),
        place=np.full(len(texts), _PLACES.index(place)),
    )
