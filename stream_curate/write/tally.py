"""The counts and the few samples that the summary, the manifest, the card and the report are made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from stream_curate.model.manifest import Counts
from stream_curate.rules.table import KEPT, REASONS
from stream_curate.units import clipped

SAMPLES = 12
SAMPLE_LENGTH = 1200
RIVAL_ANSWERS = 6
NOTABLE = 10
MOST_OVERLAPPING_INPUTS = 100  # The pairs of inputs grow with the square of this.

Sample = dict[str, Any]


@dataclass(frozen=True, order=True)
class Group:
    """The copies of one problem."""

    copies: int
    problem: bytes  # The rank of its first copy.
    conflicting: bool


def most_notable(groups: Sequence[Group]) -> list[Group]:
    """The most repeated problems whose answers agree, and the most repeated whose answers do not."""
    ranked = sorted(groups, reverse=True)
    return [group for kind in (False, True) for group in [g for g in ranked if g.conflicting == kind][:NOTABLE]]


@dataclass
class Tally:
    """Samples are the first in id order, so they do not depend on how the work was divided."""

    records: Counter[tuple[int, int]] = field(default_factory=Counter)  # By input and rule's code.
    overlap: Counter[tuple[int, int]] = field(default_factory=Counter)  # By the inputs of a copy and its original.
    kinds: Counter[str] = field(default_factory=Counter)  # Of unfit records.
    causes: Counter[str] = field(default_factory=Counter)  # Of malformed records.
    leaks: Counter[str] = field(default_factory=Counter)  # By evaluation file.
    doubts: Counter[str] = field(default_factory=Counter)  # By kind, with `repaired` and `near_match`.
    prompt_sizes: Counter[int] = field(default_factory=Counter)  # By `bit_length` of the size less one.
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    groups: dict[bytes, Sample] = field(default_factory=dict)  # Notable problems by hash, with an id for each answer.
    pyarrow: str = ""  # The version that wrote the rows.
    validation: int = 0  # Rows.
    repeated_ids: int = 0
    first_key: bytes | None = None  # Of the kept rows.
    last_key: bytes | None = None

    def room_for(self, kind: str) -> int:
        return SAMPLES - len(self.samples.get(kind, ()))

    def keep_sample(self, kind: str, sample: Sample) -> None:
        if self.room_for(kind):
            self.samples.setdefault(kind, []).append(_shortened(sample))

    def see_copy(self, problem_hash: bytes, problem: str, answer_hash: int, copy: Sample) -> None:
        group = self.groups.setdefault(problem_hash, {"problem": clipped(problem, SAMPLE_LENGTH), "answers": {}})
        if len(group["answers"]) < RIVAL_ANSWERS:
            group["answers"].setdefault(answer_hash, _shortened(copy, 200))

    def see_keys(self, first: bytes | None, last: bytes | None, repeats: int) -> None:
        if first is not None:
            self.repeated_ids += repeats + (first == self.last_key)
            self.first_key, self.last_key = self.first_key or first, last

    def absorb(self, later: "Tally") -> None:
        for name in ("records", "overlap", "kinds", "causes", "leaks", "doubts", "prompt_sizes"):
            getattr(self, name).update(getattr(later, name))
        for kind, samples in later.samples.items():
            for sample in samples:
                self.keep_sample(kind, sample)
        for problem_hash, group in later.groups.items():
            for answer_hash, copy in group["answers"].items():
                self.see_copy(problem_hash, group["problem"], answer_hash, copy)
        self.see_keys(later.first_key, later.last_key, later.repeated_ids)
        self.pyarrow, self.validation = later.pyarrow, self.validation + later.validation

    def counts(self, source: int | None = None) -> Counts:
        """For one input, or for all."""
        by_code: Counter[int] = Counter()
        for key in self.records if source is None else [(source, code) for code in range(KEPT + 1)]:
            by_code[key[1]] += self.records[key]
        rejected = {reason: by_code[code] for code, reason in enumerate(REASONS)}
        return Counts(by_code.total(), by_code[KEPT], rejected, self.validation or None)


def _shortened(sample: Sample, length: int = SAMPLE_LENGTH) -> Sample:
    return {
        key: clipped(value, length) if type(value) is str else _shortened(value) if type(value) is dict else value
        for key, value in sample.items()
    }
