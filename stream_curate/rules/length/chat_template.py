"""Rendering a prompt in a model's chat template, as transformers does."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NoReturn

import msgspec

from stream_curate.errors import CurateError

_TRIAL_PROMPT = "What is 1 + 1?"
_TRIAL_SYSTEM = "Count on your fingers"


class Chat(msgspec.Struct):
    """What is needed, besides tokenizer.json, to count a prompt."""

    template: str
    system: str | None  # The text of a system message that starts every prompt.
    variables: dict[str, str]
    added_tokens: list[dict[str, Any]]  # Those that only the configuration names, or that it gives other flags.
    at_most_a_token_a_byte: bool
    normalises: bool


def check_template(name: str, chat: Chat) -> None:
    remedy = "give the tokenizer of the chat model that you will train, or a folder with a chat_template.jinja in it"
    if not chat.template:
        raise CurateError(f"--tokenizer {name} has no chat template, and verl needs one: {remedy}.")
    if fault := _fault(chat, None):
        raise CurateError(f"the chat template of --tokenizer {name} {fault}: {remedy}.")
    if chat.system is not None and (fault := _fault(chat, _TRIAL_SYSTEM)):
        raise CurateError(
            f"with a system message, the chat template of --tokenizer {name} {fault}: "
            "put the text in --prompt-template, and leave out --system-prompt."
        )


def _fault(chat: Chat, system: str | None) -> str | None:
    """What goes wrong when the template renders a trial chat."""
    try:
        rendered = renderer(msgspec.structs.replace(chat, system=system))(_TRIAL_PROMPT)
    except Exception as error:  # A template is a program, and can fail in any way.
        return f"fails ({error})"
    if _TRIAL_PROMPT not in rendered:
        return "leaves out the user's message"
    return "leaves that message out" if system and system not in rendered else None


def renderer(chat: Chat) -> Callable[[str], str]:
    """Compile the template with the settings and helpers that chat templates are written for."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def refuse(message: str) -> NoReturn:
        raise ValueError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    # A generation block only marks text for training masks; it renders as its body.
    source = re.sub(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})", r"\1with\2", chat.template)
    template = environment.from_string(source)
    variables = chat.variables | {
        "add_generation_prompt": True,
        "tools": None,
        "documents": None,
        "raise_exception": refuse,
        "strftime_now": datetime.now().strftime,
    }
    opening = [] if chat.system is None else [{"role": "system", "content": chat.system}]
    return lambda prompt: template.render(variables, messages=[*opening, {"role": "user", "content": prompt}])
