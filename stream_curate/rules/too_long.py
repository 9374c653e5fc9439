"""The rule on a prompt's length in tokens."""

import os
from typing import TYPE_CHECKING

from stream_curate.model.records import Records
from stream_curate.model.verdicts import Verdicts
from stream_curate.rules.rule import Rule, Setting

if TYPE_CHECKING:
    from stream_curate.rules.length.limit import PromptLimit

_FOLDER = "tokenizer"


def _prepare(setting: Setting) -> int:
    from stream_curate.rules.length.limit import fetch

    return fetch(os.fspath(setting.recipe.tokenizer or ""), setting.folder / _FOLDER, setting.recipe.prompting.system)


def _load_limit(setting: Setting) -> "PromptLimit":
    from stream_curate.rules.length.limit import PromptLimit

    return PromptLimit(setting.folder / _FOLDER, setting.recipe.max_prompt_tokens or 0)


def _check(records: Records, setting: Setting) -> Verdicts:
    from stream_curate.model.arrays import as_arrow
    from stream_curate.rules.prompts import without_own_instructions

    problems, _ = without_own_instructions(as_arrow(records.problems), setting.recipe.prompting)
    prompts = list(map(setting.recipe.prompting.prompt, problems.to_pylist()))
    return Verdicts(setting.loaded(_load_limit).too_long(prompts))


RULE = Rule(
    "too_long",
    "its prompt has more tokens than --max-prompt-tokens allows",
    _check,
    applies=lambda recipe: recipe.tokenizer is not None,
    prepare=_prepare,
)
