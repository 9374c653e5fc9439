"""The prompts that we write."""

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
GSM8K_TEMPLATE = '{problem} Let\'s think step by step and output the final answer after "####".'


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
