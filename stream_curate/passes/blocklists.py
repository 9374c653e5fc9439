"""Blocklists as sorted runs, and telling when one cannot have blocked what it was meant to."""

from collections.abc import Sequence
from dataclasses import dataclass

from stream_curate.errors import CurateError
from stream_curate.model.ids import FIRST_INTEGER, FIRST_TEXT
from stream_curate.model.manifest import BlocklistCounts
from stream_curate.passes.job import Job
from stream_curate.read.blocklists.reader import BlocklistReader
from stream_curate.read.blocklists.remarks import Remarks
from stream_curate.sort.merge import merged_from, span_from
from stream_curate.sort.runs import Run, Sorter, table
from stream_curate.units import MIB, clipped, counted

_MOST_RUN_BYTES = 16 * MIB  # The coordinator sorts these, and has less room than a worker.


@dataclass
class Blocklist:
    name: str
    runs: list[Run]
    ids: int
    stray: str | None  # A text id of its, unless a record turns out to have a text id too.
    remarks: Remarks
    named: int = 0  # Records, once they are ranked.
    blocked: int = 0  # Those of them that are not malformed.

    def check_kinds(self, records: Sequence[Run]) -> None:
        """A list of text ids for records with integer ids, or the reverse, is not the list for these records."""
        if self.remarks:
            self.remarks.check(self.name, (rows["key"] for rows in merged_from(records, b"", MIB)))
        ours, theirs = _kinds_of_id(self.runs), _kinds_of_id(records)
        if ours and theirs and not ours & theirs:
            example = f", such as {clipped(self.stray, 60)!r}," if self.stray else ""
            raise CurateError(
                f"the blocklist {self.name} has only {min(ours)} ids{example} and the records have only {min(theirs)} "
                "ids, so it could block nothing. Check the list, and that --id-field names the ids that it means."
            )
        if "text" in theirs:
            self.stray = None

    def counts(self) -> BlocklistCounts:
        return BlocklistCounts(self.name, self.ids, self.blocked)

    def warning(self) -> str | None:
        if not self.ids:
            return f"the blocklist {self.name} is empty, so it blocked nothing."
        if not self.named:
            return (
                f"the blocklist {self.name} matches no record, so it blocked nothing. "
                f"Check that it is meant for these inputs: it has {counted(self.ids, 'id')}."
            )
        if self.stray:
            return (
                f"the blocklist {self.name} has entries such as {clipped(self.stray, 60)!r} that blocked "
                "nothing, since every record's id is an integer. Check that it holds one id a line."
            )
        return None


def sort_blocklist(job: Job, reader: BlocklistReader) -> Blocklist:
    sorter = Sorter(job.scratch, min(job.budget.run_bytes, _MOST_RUN_BYTES))
    for keys in reader:
        sorter.add(table(key=keys))
    return Blocklist(reader.name, sorter.finish(), reader.entries, reader.text_id, reader.remarks)


def _kinds_of_id(runs: Sequence[Run]) -> set[str]:
    """Unusable ids sort first, then integers, then text."""
    integers, texts = (span_from(runs, key).rank for key in (FIRST_INTEGER, FIRST_TEXT))
    counts = {"integer": texts - integers, "text": sum(run.rows for run in runs) - texts}
    return {kind for kind, count in counts.items() if count}
