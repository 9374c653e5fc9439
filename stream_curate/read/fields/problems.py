"""From a value to a problem: out of its chat, out of its wrapper, and joined."""

from collections import Counter
from dataclasses import dataclass, field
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
    removed: Counter[str] = field(default_factory=Counter)  # The prompts that lost each wrapper, by its start.
    system_messages: int = 0

    def __post_init__(self) -> None:
        halves = self.template.split(PLACEHOLDER)
        self._before, self._after = map(str.strip, halves) if len(halves) == 2 else ("", "")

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
        parts = split_wrapper(prompt[len(before) : len(prompt) - len(after)])
        for wrapper in {before, after, parts.before.strip(), parts.after.strip()}:
            if wrapper:
                self.removed[wrapper[:_LONGEST_NOTED]] += 1
        return parts.problem
