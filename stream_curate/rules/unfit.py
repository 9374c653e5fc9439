"""The rule against rows that a rule-based reward cannot teach from."""

from stream_curate.errors import UsageError
from stream_curate.model.records import Records
from stream_curate.model.verdicts import Evidence, Verdicts
from stream_curate.rules.fitness.kinds import KINDS
from stream_curate.rules.labels.scorers import scorer_for
from stream_curate.rules.rule import Rule, Setting

_EVIDENCE = {kind: Evidence(f"it {meaning}", kind) for kind, meaning in KINDS.items()}


def _prepare(setting: Setting) -> int:
    for kind in setting.recipe.keep_unfit:
        if kind not in KINDS:
            raise UsageError(f"--keep-unfit takes one of {', '.join(KINDS)}, not {kind!r}.")
    return 0


def _check(records: Records, setting: Setting) -> Verdicts:
    from stream_curate.model.arrays import as_arrow
    from stream_curate.rules.fitness.finder import unfit_kinds
    from stream_curate.rules.prompts import without_own_instructions

    recipe = setting.recipe
    problems, _ = without_own_instructions(as_arrow(records.problems), recipe.prompting)
    scorer = scorer_for(recipe.prompting.data_source)
    kinds = unfit_kinds(problems, as_arrow(records.answers), scorer, tuple(recipe.keep_unfit))
    return Verdicts(list(kinds), {at: _EVIDENCE[kind] for at, kind in kinds.items()})


RULE = Rule(
    "unfit",
    "a rule-based reward cannot teach from it, as with a guess or a proof",
    _check,
    applies=lambda recipe: recipe.drop_unfit,
    prepare=_prepare,
)
