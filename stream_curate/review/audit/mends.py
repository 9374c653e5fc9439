"""The `build` command that mends each finding of an audit, where there is one."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count

from stream_curate.model.presets import GSM8K_TEMPLATE, PRESETS
from stream_curate.read.advice.suggestion import Suggestion, suggest
from stream_curate.read.fields import Fields
from stream_curate.read.reader import WholeRecord
from stream_curate.read.splits import is_held_out
from stream_curate.recipe import Recipe
from stream_curate.review.audit.faults import AuditFinding, Faults
from stream_curate.review.audit.rows import Profile
from stream_curate.review.findings import Finding
from stream_curate.rules.labels.scorers import Scorer, scorer_for
from stream_curate.units import counted

_NO_ROWS = (
    "A build needs a file, not a pipe, with a problem and a label in its rows, and none were found. "
    "Correct the file where it is made."
)
_OWN_INSTRUCTION = (
    "Some prompts hold an instruction in their middle, which a build cannot remove, and it would add a second. "
    "Remove it, and build."
)
_HELD_OUT = "This is evaluation data. Give it to a build with --eval and --benchmarks, which writes it anew."
_MOST_FILES_SAMPLED = 10


@dataclass
class _Plan:
    words: list[str] = field(default_factory=list)  # The command, but for its output.
    loses: list[str] = field(default_factory=list)
    instead: str | None = None
    switches_scorer: bool = False


class Mender:
    def __init__(
        self,
        given: Sequence[str],
        recipe: Recipe,
        profiles: dict[str, Profile],
        sample: Callable[[str], list[WholeRecord]],
    ) -> None:
        """`recipe` is the one that the audit read by, and `sample` gives the first records of a file."""
        self._given, self._recipe, self._profiles, self._sample = given, recipe, profiles, sample
        # A build that took a test split as an input would train on it.
        folder = os.path.commonpath([os.path.dirname(os.path.abspath(name)) for name in profiles])
        held_out = [name for name in profiles if is_held_out(os.path.relpath(name, folder))]
        self._held_out = held_out if len(held_out) < len(profiles) else []
        self._builds = cache(self._can_build)
        self._commands: dict[tuple[str, ...], str] = {}
        self._outputs = _free_folders()

    def mended(self, findings: list[Finding], faults: Faults) -> list[AuditFinding]:
        """One command for all the files if that does no harm, or else one for the files that have the fault."""
        if not findings:
            return []
        whole, results = self._plan(list(self._profiles)), []
        for finding in findings:
            key = finding.check, finding.detail
            plan, files = whole, [name for name in self._profiles if name in faults.files[key]]
            if key in faults.by_hand:
                plan = _Plan(instead=faults.by_hand[key])
            elif files and (
                whole.instead
                or whole.switches_scorer
                or not any(map(self._builds, files))
                or set(files) <= set(self._held_out)
            ):
                plan = self._plan(files)
            results.append(
                AuditFinding(**vars(finding), mend=self._command(plan), loses=plan.loses, instead=plan.instead)
            )
        return results

    def _can_build(self, name: str) -> bool:
        return self._profiles[name].can_be_read_again and bool(self._advice([name]).sound)

    def _advice(self, names: list[str]) -> Suggestion:
        """Files that are not verl's rows at all can still be made into them."""
        records = [each.fields for name in names[:_MOST_FILES_SAMPLED] for each in self._sample(name) if not each.fault]
        has_rows = any(self._profiles[name].usable for name in names)
        coerces = any(self._profiles[name].needs_coercion for name in names)
        start = replace(self._recipe if has_rows else Recipe(), coerce_answers=coerces)
        return suggest(records, Fields.of(start), keep=has_rows)

    def _command(self, plan: _Plan) -> str | None:
        words = tuple(plan.words)
        if words and words not in self._commands:
            self._commands[words] = shlex.join([*words, "-o", next(self._outputs)])
        return self._commands.get(words)

    def _plan(self, wanted: list[str]) -> _Plan:
        names = [name for name in wanted if self._builds(name) and name not in self._held_out]
        if not names:
            return _Plan(instead=_HELD_OUT if set(wanted) <= set(self._held_out) else _NO_ROWS)
        total = _summed([self._profiles[name] for name in names if self._profiles[name].usable])
        if total.instructed:
            return _Plan(instead=_OWN_INSTRUCTION)
        data_source = _data_source(total)
        words = ["stream-curate", "build", *map(_as_path, self._given if len(names) == len(self._profiles) else names)]
        words += [*self._advice(names).words, *_prompt_options(data_source)]
        words += [
            word
            for path in (*self._recipe.evals, *filter(self._builds, self._held_out))
            for word in ("--eval", _as_path(path))
        ]
        words += ["--max-malformed", "100%"] * (total.usable < total.rows)  # The losses below say what goes.
        words.append("--thorough" if self._recipe.drop_unfit else "--repair-answers")
        loses = [f"leaves out {name}, which a build cannot use" for name in wanted if not self._builds(name)]
        loses += [f"takes {name} for evaluation data, and only keeps its problems out" for name in self._held_out]
        switches = any(scorer_for(name) is not scorer_for(data_source) for name in total.sources)
        return _Plan(words, [*loses, *_losses(total, data_source)], switches_scorer=switches)


def _summed(profiles: list[Profile]) -> Profile:
    return Profile(
        rows=sum(profile.rows for profile in profiles),
        usable=sum(profile.usable for profile in profiles),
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


def _prompt_options(data_source: str) -> list[str]:
    """The options after which every prompt asks for what the scorer reads."""
    scorer = scorer_for(data_source) or Scorer.BOXED
    preset = "answer-line" if scorer is Scorer.ANSWER_LINE else "boxed"
    words = [] if preset == "boxed" else ["--preset", preset]
    if data_source != PRESETS[preset].data_source:
        words += ["--data-source", data_source]
    return [*words, "--prompt-template", GSM8K_TEMPLATE] if scorer is Scorer.GSM8K else words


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
