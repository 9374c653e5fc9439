"""`reward.py`, the reward function that goes with a result. It needs only its trainer, not this package."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pprint import pformat

from stream_curate.recipe import Recipe
from stream_curate.rules.labels.scorers import Scorer, asks_for, scorer_for

OtherAnswers = Mapping[str, Mapping[int, Sequence[str]]]  # By benchmark and index, all the answers that a row accepts.

# A `data_source` under which stock verl picks each scorer.
_STOCK_NAMES = {Scorer.BOXED: "lighteval/MATH", Scorer.ANSWER_LINE: "math_dapo", Scorer.GSM8K: "openai/gsm8k"}


def scorer_of(recipe: Recipe) -> Scorer:
    """That of the rows' `data_source`. Where verl has none for it, the one that the prompt asks for, or else a box."""
    prompting = recipe.prompting
    asked = (scorer for scorer in _STOCK_NAMES if asks_for(scorer, f"{prompting.system or ''} {prompting.template}"))
    return scorer_for(prompting.data_source) or next(asked, Scorer.BOXED)


def reward_source(recipe: Recipe, benchmarks: OtherAnswers) -> str | None:
    """verl needs one only for the benchmarks' names. OpenRLHF has no reward of its own, and the others have."""
    data_source, scorer = recipe.prompting.data_source, scorer_of(recipe)
    if recipe.trainer == "openrlhf":
        marks = {Scorer.ANSWER_LINE: "Answer:", Scorer.GSM8K: "####"}
        return _filled("openrlhf", MARK=marks.get(scorer))
    if recipe.trainer == "verl" and benchmarks:
        stock_name = data_source if scorer_for(data_source) else _STOCK_NAMES[scorer]
        return _filled("verl", SCORED_AS=stock_name, ACCEPTED={data_source: {}, **benchmarks})
    return None


def _filled(trainer: str, **constants: object) -> str:
    """Users' text goes in only as Python literals, so no name or label can become code."""
    template = files(__package__).joinpath("rewards", f"{trainer}.py.txt").read_text("utf-8")
    lines = [f"{name} = {pformat(value, width=110, sort_dicts=False)}\n" for name, value in constants.items()]
    return "".join([template, "\n\n", *lines])
