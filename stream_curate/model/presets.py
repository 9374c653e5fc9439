"""The prompts that we write, and the instructions that we recognise in other people's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Sizes = TypeVar("Sizes", int, "NDArray[np.int64]")

PLACEHOLDER = "{problem}"

_BOXED = "{problem} Let's think step by step and output the final answer within \\boxed{}."
_ANSWER_LINE = (
    "Solve the following math problem step by step. The last line of your response should be of the form "
    "Answer: $Answer (without quotes) where $Answer is the answer to the problem.\n\n"
    '{problem}\n\nRemember to put your answer on its own line after "Answer:".'
)
_KNOWN_TEMPLATES = (
    _ANSWER_LINE,
    _BOXED,
    _BOXED.replace("{}", "{{}}"),
    '{problem} Let\'s think step by step and output the final answer after "####".',
    "{problem} Please reason step by step, and put your final answer within \\boxed{}.",
)


@dataclass(frozen=True)
class Preset:
    data_source: str
    template: str
    system: str | None = None  # The text of a first, system message.

    def prompt(self, problem: str) -> str:
        return self.template.replace(PLACEHOLDER, problem)

    def prompt_sizes(self, problem_sizes: Sizes) -> Sizes:
        """In bytes."""
        return problem_sizes * self.template.count(PLACEHOLDER) + len(self.prompt("").encode())


PRESETS = {
    "boxed": Preset("DigitalLearningGmbH/MATH-lighteval", _BOXED),
    "answer-line": Preset("math_dapo", _ANSWER_LINE),
    "plain": Preset("DeepScaleR", PLACEHOLDER),
}

Wrappers = tuple[tuple[str, str], ...]


def wrappers(own_template: str = PLACEHOLDER) -> Wrappers:
    """The text before and after the problem in each known template, starting with the run's own."""
    halves = (template.split(PLACEHOLDER) for template in (own_template, *_KNOWN_TEMPLATES))
    pairs = ((parts[0].strip(), parts[1].strip()) for parts in halves if len(parts) == 2)
    return tuple(dict.fromkeys(pair for pair in pairs if any(pair)))


def unwrap(prompt: str, known: Wrappers) -> str:
    """Remove one instruction, and one only: what it wrapped is the problem, however that ends."""
    prompt = prompt.strip()
    for before, after in known:
        if prompt.endswith(after) and prompt.startswith(before):
            return prompt[len(before) : len(prompt) - len(after)]
    return prompt
