"""The `build` command that mends each finding of an audit, where there is one."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from stream_curate.model.presets import PLACEHOLDER, PRESETS
from stream_curate.review.audit.faults import AuditFinding, Faults
from stream_curate.review.audit.rows import Profile
from stream_curate.review.audit.types import Schemas
from stream_curate.review.findings import Finding
from stream_curate.rules.labels.scorers import Scorer, scorer_for
from stream_curate.units import counted

_GSM8K_TEMPLATE = '{problem} Let\'s think step by step and output the final answer after "####".'
_NO_ROWS = (
    "A build needs a file, not a pipe, with one user message in `prompt` and a `reward_model.ground_truth` in each "
    "row. Correct the file where it is made."
)
_OWN_INSTRUCTION = (
    "Some prompts hold an instruction that a build cannot remove, and it would add a second. "
    "Remove it, or give it as --prompt-template with {problem} in its place, and build."
)


@dataclass
class _Plan:
    words: list[str] = field(default_factory=list)  # The command, but for its output.
    loses: list[str] = field(default_factory=list)
    instead: str | None = None
    switches_scorer: bool = False


class Mender:
    def __init__(
        self, given: Sequence[str], evals: Sequence[str], profiles: dict[str, Profile], schemas: Schemas
    ) -> None:
        self._given, self._evals, self._profiles, self._schemas = given, evals, profiles, schemas
        self._commands: dict[tuple[str, ...], str] = {}
        self._outputs = _free_folders()

    def mended(self, findings: list[Finding], faults: Faults) -> list[AuditFinding]:
        """One command for all the files if that does no harm, or else one for the files that have the fault."""
        whole, results = self._plan(list(self._profiles)), []
        for finding in findings:
            key = finding.check, finding.detail
            plan, files = whole, [name for name in self._profiles if name in faults.files[key]]
            if key in faults.by_hand:
                plan = _Plan(instead=faults.by_hand[key])
            elif files and (whole.instead or whole.switches_scorer or not any(map(self._builds, files))):
                plan = self._plan(files)
            results.append(
                AuditFinding(**vars(finding), mend=self._command(plan), loses=plan.loses, instead=plan.instead)
            )
        return results

    def _builds(self, name: str) -> bool:
        return bool(self._profiles[name].usable) and not self._profiles[name].stops_build

    def _command(self, plan: _Plan) -> str | None:
        words = tuple(plan.words)
        if words and words not in self._commands:
            self._commands[words] = shlex.join([*words, "-o", next(self._outputs)])
        return self._commands.get(words)

    def _plan(self, wanted: list[str]) -> _Plan:
        names = list(filter(self._builds, wanted))
        if not names:
            return _Plan(instead=_NO_ROWS)
        profiles = [self._profiles[name] for name in names]
        total = _summed(profiles)
        data_source = _data_source(total)
        style = _style(data_source, total)
        if style is None:
            return _Plan(instead=_OWN_INSTRUCTION)
        words = ["stream-curate", "build", *map(_as_path, self._given if len(names) == len(self._profiles) else names)]
        words += ["--problem-field", "prompt", "--answer-field", "reward_model.ground_truth"]
        words += [*self._solution_field(), "--number-records", "--optional-solution"]
        words += ["--coerce-answers"] * total.needs_coercion
        words += [*style, *(word for path in self._evals for word in ("--eval", _as_path(path))), "--repair-answers"]
        loses = [f"leaves out {name}, which a build cannot use" for name in wanted if not self._builds(name)]
        switches = any(scorer_for(name) is not scorer_for(data_source) for name in total.sources)
        return _Plan(words, [*loses, *_losses(total, data_source)], switches_scorer=switches)

    def _solution_field(self) -> list[str]:
        """A solution that is no text would have its row rejected."""
        schemas, nested = self._schemas, ("extra_info", "solution")
        if schemas.has(nested) and schemas.holds_only_text(nested):
            return ["--solution-field", "extra_info.solution"]
        return [] if schemas.holds_only_text(("solution",)) else ["--solution-field", "no_solution"]


def _summed(profiles: list[Profile]) -> Profile:
    return Profile(
        rows=sum(profile.rows for profile in profiles),
        usable=sum(profile.usable for profile in profiles),
        needs_coercion=any(profile.needs_coercion for profile in profiles),
        with_system=sum(profile.with_system for profile in profiles),
        multi_turn=sum(profile.multi_turn for profile in profiles),
        instructed=sum(profile.instructed for profile in profiles),
        asking=sum((profile.asking for profile in profiles), Counter()),
        sources=sum((profile.sources for profile in profiles), Counter()),
    )


def _data_source(total: Profile) -> str:
    """The commonest that has a scorer, or else one whose scorer reads what the prompts ask for."""
    if total.sources:
        return total.sources.most_common(1)[0][0]
    asks_for_line = total.asking[Scorer.ANSWER_LINE] > total.asking[Scorer.BOXED]
    return PRESETS["answer-line" if asks_for_line else "boxed"].data_source


def _style(data_source: str, total: Profile) -> list[str] | None:
    """The options after which every prompt asks once for what the scorer reads."""
    scorer = scorer_for(data_source) or Scorer.BOXED
    preset = "answer-line" if scorer is Scorer.ANSWER_LINE else "boxed"
    words = [] if preset == "boxed" else ["--preset", preset]
    if data_source != PRESETS[preset].data_source:
        words += ["--data-source", data_source]
    if total.instructed:
        return [*words, "--prompt-template", PLACEHOLDER] if total.asking[scorer] == total.usable else None
    return [*words, "--prompt-template", _GSM8K_TEMPLATE] if scorer is Scorer.GSM8K else words


def _losses(total: Profile, data_source: str) -> Iterator[str]:
    if total.with_system:
        yield f"drops the system and other messages beside the user's, in {counted(total.with_system, 'row')}"
    if total.multi_turn:
        yield f"rejects {counted(total.multi_turn, 'multi-turn row')}"
    if unusable := total.rows - total.usable - total.multi_turn:
        yield f"rejects {counted(unusable, 'row')} without a usable prompt or label"
    if renamed := total.rows - total.sources[data_source]:
        others = [name for name in total.sources if scorer_for(name) is not scorer_for(data_source)]
        switch = f", which changes the scorer of {', '.join(others)}" if others else ""
        yield f"sets the `data_source` of {counted(renamed, 'row')} to {data_source}{switch}"
    yield "rejects duplicates and conflicts, numbers the rows anew, and keeps no other column but the solution"


def _as_path(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _free_folders() -> Iterator[str]:
    names = ("mended" if number == 1 else f"mended-{number}" for number in count(1))
    return (name for name in names if not os.path.lexists(name))
