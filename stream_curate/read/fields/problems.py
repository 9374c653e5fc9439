"""From a value to a problem: out of its chat, out of its wrapper, and joined."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from stream_curate.model.presets import PLACEHOLDER
from stream_curate.read.fields.selector import Joined
from stream_curate.read.fields.values import SYSTEM, joined_text, messages_of, user_message
from stream_curate.text.wrappers import split_wrapper

_LONGEST_NOTED = 400


@dataclass
class Unwrapper:
    """Takes problems out of prompts, and counts what it leaves behind."""

    template: str  # The run's own, which can be any text and so may not look like an instruction.
    system_messages: int = 0

    def __post_init__(self) -> None:
        halves = self.template.split(PLACEHOLDER)
        self._before, self._after = map(str.strip, halves) if len(halves) == 2 else ("", "")
        self._margins: list[tuple[str, ...]] = []  # For each prompt, all that was taken from its ends.

    @property
    def removed(self) -> Counter[str]:
        """The prompts that lost each wrapper, by its start."""
        removed: Counter[str] = Counter()
        for margins, count in Counter(self._margins).items():
            for wrapper in filter(None, set(map(str.strip, margins))):
                removed[wrapper[:_LONGEST_NOTED]] += count
        return removed

    def problem_in(self, value: Any, joins_lists: bool = False) -> Any:
        """A value that is neither a chat nor text to join comes back as it is."""
        if type(value) is Joined:
            return joined_text(Joined(map(self.problem_in, value)))
        message = user_message(value)
        if message is None:
            return joined_text(value) if joins_lists else value
        self.system_messages += len(value) > 1 and any(messages_of(value, SYSTEM))
        return self.bare(message)

    def bare(self, prompt: str) -> str:
        prompt, before, after = prompt.strip(), "", ""
        if prompt.startswith(self._before) and prompt.endswith(self._after):
            before, after = self._before, self._after
        opening, problem, closing = split_wrapper(prompt[len(before) : len(prompt) - len(after)])
        self._margins.append((before, after, opening, closing))
        return problem
