"""What reading has to tell the user: too many malformed records, paths that no record has, and changed prompts."""

from collections import Counter
from dataclasses import dataclass, field

from stream_curate.errors import CurateError
from stream_curate.model.reasons import cause_of
from stream_curate.read.batch import Batch
from stream_curate.read.fields import Extracted, Fields
from stream_curate.read.fields.where import FAILS, MISSING, UNLIKE
from stream_curate.recipe import Input
from stream_curate.units import KIB, as_typed, clipped, counted

_FEWEST_TO_FAIL = 1000
_SHARE_TO_WARN = 0.05
_SAMPLE_RECORDS, _SAMPLE_BYTES, _LARGEST_SAMPLED = 100, 128 * KIB, 256 * KIB
_MOST_WORDINGS, _WORDINGS_SHOWN, _LONGEST_WORDING = 200, 5, 100
_MOST_FILES_NAMED = 10


@dataclass
class Intake:
    """A summary of some records. It is the same however they were cut into batches and pieces."""

    records: int = 0
    malformed: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    sample: list[bytes] = field(default_factory=list)  # The first malformed records.
    wrappers: Counter[str] = field(default_factory=Counter)
    system_messages: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)  # For each `--where`, the best that it made of any record.
    kept: set[str] = field(default_factory=set)  # The kept fields that some record has.

    def add(self, batch: Batch, records: Extracted) -> None:
        causes, left = Counter(map(cause_of, records.faults.values())), records.unwrapper
        wrappers: Counter[str] = Counter()
        for text, count in left.removed.items():
            wrappers[clipped(" ".join(text.split()), _LONGEST_WORDING)] += count
        kept = {name for name, extra in records.extras.items() if extra.kinds.any()}
        malformed = len(records.faults)
        self.merge(Intake(len(records), malformed, causes, [], wrappers, left.system_messages, records.outcomes, kept))
        for at in () if self._has_sample() else sorted(records.faults):
            self._keep(batch.raw(at))
            if self._has_sample():
                break

    def merge(self, later: "Intake") -> None:
        self.records += later.records
        self.malformed += later.malformed
        self.system_messages += later.system_messages
        self.causes, self.wrappers = _bounded(self.causes + later.causes), _bounded(self.wrappers + later.wrappers)
        self.outcomes |= {test: max(best, self.outcomes.get(test, MISSING)) for test, best in later.outcomes.items()}
        self.kept |= later.kept
        for raw in later.sample:
            self._keep(raw)

    def _has_sample(self) -> bool:
        return len(self.sample) >= _SAMPLE_RECORDS or sum(map(len, self.sample)) >= _SAMPLE_BYTES

    def _keep(self, raw: bytes) -> None:
        if len(raw) <= _LARGEST_SAMPLED and not self._has_sample():
            self.sample.append(raw)


def _bounded(counts: Counter[str]) -> Counter[str]:
    """Keep the shortest wordings. Which are the commonest would depend on where the pieces were cut."""
    if len(counts) <= _MOST_WORDINGS:
        return counts
    return Counter({text: counts[text] for text in sorted(counts, key=lambda text: (len(text), text))[:_MOST_WORDINGS]})


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


class IntakeReview:
    """Takes the intake of each piece in input order, and judges a file as soon as the next one starts."""

    def __init__(self) -> None:
        self._current: tuple[str, Fields] | None = None
        self._file, self._input, self._run = Intake(), Intake(), Intake()
        self._kept: dict[str, str] = {}
        self._warnings: list[str] = []
        self._flawed_files = 0

    def add(self, name: str, fields: Fields, intake: Intake) -> None:
        """`name` is that of the piece's file. It raises where `--max-malformed` fails the file before."""
        if self._current and self._current != (name, fields):
            self._close(*self._current, ends_input=self._current[1] != fields)
        self._current = name, fields
        self._file.merge(intake)

    def finish(self) -> tuple[list[str], list[str]]:
        """The warnings and the notes, unless it raises."""
        if self._current:
            self._close(*self._current, ends_input=True)
        run = self._run
        for test, best in run.outcomes.items():
            if best < FAILS and run.records > run.malformed:
                raise CurateError(_futile(test, best, "no record"))
        warnings = self._warnings
        if (unnamed := self._flawed_files - _MOST_FILES_NAMED) > 0:
            warnings.append(
                f"over {_SHARE_TO_WARN:.0%} of the records are malformed in {counted(unnamed, 'more file')}."
            )
        warnings += [
            f"no record has a value for --keep-field {option}, so extra_info.{name} is always null. Check the path."
            for name, option in self._kept.items()
            if name not in run.kept
        ]
        if run.system_messages:
            warnings.append(
                f"the system message of {counted(run.system_messages, 'chat')} was dropped, since only the user's "
                "message is the problem. To give every prompt one, use --system-prompt."
            )
        wrappers = _commonest(run.wrappers)
        notes = [f"Removed from {counted(count, 'prompt')}: {text}" for text, count in wrappers[:_WORDINGS_SHOWN]]
        if rest := wrappers[_WORDINGS_SHOWN:]:
            notes.append(f"Removed from other prompts: at least {counted(len(rest), 'more wording')}.")
        return warnings, notes

    def _close(self, name: str, fields: Fields, ends_input: bool) -> None:
        file, self._file = self._file, Intake()
        _check_malformed(name, fields, file)
        # A file that is all malformed was reported when it was first looked at.
        if file.records * _SHARE_TO_WARN < file.malformed < file.records:
            self._flawed_files += 1
            if self._flawed_files <= _MOST_FILES_NAMED:
                self._warnings.append(" ".join(map(str.strip, _complaint(name, fields, file))))
        self._input.merge(file)
        if not ends_input:
            return
        whole, self._input = self._input, Intake()
        path = as_typed(fields.reading.path) if isinstance(fields.reading, Input) else name
        _check_malformed(path, fields, whole)  # A folder can hold many files that are each too small to fail.
        self._warnings += [
            _futile(test, best, f"no record of {path}")
            for test, best in whole.outcomes.items()
            if best < FAILS and whole.records > whole.malformed
        ]
        self._kept |= {kept.name: kept.option for kept in fields.kept}
        self._run.merge(whole)


def _check_malformed(name: str, fields: Fields, intake: Intake) -> None:
    if intake.malformed >= _FEWEST_TO_FAIL and intake.malformed > intake.records * fields.reading.malformed_share:
        opening, *advice = _complaint(name, fields, intake)
        raise CurateError(
            f"{opening} To accept that, raise --max-malformed from {fields.reading.max_malformed}.", *advice
        )


def _complaint(name: str, fields: Fields, intake: Intake) -> list[str]:
    from stream_curate.read.advice.messages import advice_on_lines  # Most builds need no advice.

    percent = 100 * intake.malformed // intake.records
    share = f"{intake.malformed:,} of the {intake.records:,} records of {name} ({percent}%)"
    verb = "is" if intake.malformed == 1 else "are"
    return [f"{share} {verb} malformed: {_commonest(intake.causes)[0][0]}.", *advice_on_lines(intake.sample, fields)]


def _futile(test: str, best: int, none: str) -> str:
    if best == UNLIKE:
        return (
            f"{none} has a value that --where '{test}' can compare, so all would be filtered. "
            "Compare text with text, as in 'level>=Level 3', and name one item of a list, as in tags.0."
        )
    return (
        f"{none} has the path in --where '{test}', so all would be filtered. `stream-curate inspect` lists the fields."
    )
