"""Which scorer stock verl picks for a `data_source`, and whether a prompt asks for what that scorer reads."""

import re
from enum import Enum


class Scorer(Enum):
    """verl's rule-based scorers for mathematics."""

    BOXED = "boxed"
    ANSWER_LINE = "answer-line"
    GSM8K = "gsm8k"
    SYMPY = "sympy"

    @property
    def wants(self) -> str:
        """What a response must hold to be scored at all."""
        return _WANTS[self]


_WANTS = {
    Scorer.BOXED: "the final answer in \\boxed{}",
    Scorer.ANSWER_LINE: "a last line of the form 'Answer: ...'",
    Scorer.GSM8K: "the final number after '#### '",
    Scorer.SYMPY: "the final answer in \\boxed{}",
}

_BOX_REQUEST = re.compile(r"\\boxed")
_REQUESTS = {
    Scorer.BOXED: _BOX_REQUEST,
    # verl 0.9.1 also takes a box here, but earlier releases do not. A bare "Answer:" that ends the prompt is a cue
    # to begin, which the response does not repeat.
    Scorer.ANSWER_LINE: re.compile(r"answer\s*:\s*\S", re.IGNORECASE),
    Scorer.GSM8K: re.compile("####"),
    Scorer.SYMPY: _BOX_REQUEST,
}

_SCORERS = {
    "DigitalLearningGmbH/MATH-lighteval": Scorer.BOXED,
    "HuggingFaceH4/MATH-500": Scorer.BOXED,
    "lighteval/MATH": Scorer.BOXED,
    "math": Scorer.ANSWER_LINE,
    "math_dapo": Scorer.ANSWER_LINE,
    "math_dapo_reasoning": Scorer.ANSWER_LINE,
    "openai/gsm8k": Scorer.GSM8K,
    "numina_amc_aime": Scorer.SYMPY,
    "numina_aops_forum": Scorer.SYMPY,
    "numina_cn_k12": Scorer.SYMPY,
    "numina_olympiads": Scorer.SYMPY,
    "numina_synthetic_amc": Scorer.SYMPY,
    "numina_synthetic_math": Scorer.SYMPY,
}

# verl knows these names, so the run would not stop: it would score by the rules of another task.
_OTHER_TASKS = re.compile(
    r"apps|codecontests|codeforces|taco|hiyouga/geometry3k"
    r"|searchR1_(2wikimultihopqa|bamboogle|hotpotqa|musique|nq|popqa|triviaqa)"
)


def scorer_for(data_source: str) -> Scorer | None:
    """Return the math scorer that stock verl picks, which it does case-sensitively."""
    return Scorer.ANSWER_LINE if data_source.startswith("aime") else _SCORERS.get(data_source)


def asks_for(scorer: Scorer, prompt: str) -> bool:
    """Say whether a prompt, or a template, asks for the form of answer that the scorer reads."""
    return _REQUESTS[scorer].search(prompt) is not None


def source_warning(data_source: str, template: str) -> str | None:
    """Return one sentence, with cause and remedy, if rows built this way would not be rewarded by stock verl."""
    scorer = scorer_for(data_source)
    if scorer is None:
        cause = (
            f"scores data_source {data_source!r} by the rules of another task (code, geometry or search)"
            if _OTHER_TASKS.fullmatch(data_source)
            else f"has no scorer for data_source {data_source!r} and stops at the first reward"
        )
        return f"Stock verl {cause}: give verl your own reward function, or {_remedy(data_source)}."
    if asks_for(scorer, template):
        return None
    return (
        f"verl's scorer for data_source {data_source!r} reads {scorer.wants}, which the prompt template does not ask "
        "for: ask for it in --prompt-template, or use --preset boxed or answer-line without overrides."
    )


def _remedy(data_source: str) -> str:
    for name in _SCORERS:
        if name.lower() == data_source.strip().lower():
            return f"spell it {name!r}"
    return "use --preset boxed or answer-line without --data-source"
