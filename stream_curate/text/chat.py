"""Finding the user's turns in a text that went through a chat template."""

import re

_ROLE = r"(system|developer|user|human|assistant|model|chatbot)"
# Special tokens have no other meaning, wherever they stand. One that names a role opens a turn.
_TOKEN = re.compile(
    rf"(?:<\|(?:im_start|start_header_id|start_of_role|header_start|start)\|>|<start_of_turn>) ?{_ROLE}"
    rf"|<[|｜]{_ROLE}(?:_token)?[|｜]>|<[|｜][a-z][a-z_▁]{{1,40}}[|｜]>|<end_of_turn>|<[be]os>|</?s>"
    r"|\[/?INST\]|<</?SYS>>|\[/?SYSTEM_PROMPT\]",
    re.IGNORECASE,
)
_TOKEN_ROLES = {"[inst]": "user", "[/inst]": "model", "<<sys>>": "system", "<</sys>>": "user"}
_USERS = ("user", "human")

# A role that is only a word could also be part of a dialogue inside a problem.
USER_HEADING = re.compile(r"(?<!\S)(?:(?:### ?)?(?:User|USER|Human|HUMAN):|(?:###|@@) ?Instruction:?|用户[:：])")
REPLY_HEADING = re.compile(r"(?<!\S)(?:(?:### ?)?(?:Assistant|ASSISTANT|AI):|(?:###|@@) ?Response:?|助手[:：])")
SYSTEM_HEADING = re.compile(r"(?:### ?)?(?:System|SYSTEM|系统)[:：]")

_HINT = re.compile(r"<(?:[|｜<]|/?s>|[be]os>|(?:start|end)_of_turn>)")
_HEADING_HINT = re.compile("User:|USER:|Human:|HUMAN:|Instruction|用户|Assistant:|ASSISTANT:|AI:|Response|助手")


def may_have_headings(text: str) -> bool:
    return (":" in text or "#" in text or "：" in text or "@" in text) and _HEADING_HINT.search(text) is not None


def may_have_tokens(text: str) -> bool:
    return ("<" in text and _HINT.search(text) is not None) or "INST]" in text


def user_turns(text: str) -> list[tuple[int, int]]:
    """Where the user's turns start and end. Text before any role is the user's only if no turn is."""
    turns: list[tuple[int, int]] = []
    unassigned: list[tuple[int, int]] = []
    role, start = "", 0
    for token in [*_TOKEN.finditer(text), None]:
        end = token.start() if token else len(text)
        if text[start:end].strip() and role in ("", *_USERS):
            (turns if role else unassigned).append((start, end))
        if token:
            role = (token[1] or token[2] or _TOKEN_ROLES.get(token[0].lower(), role)).lower()
            start = token.end()
    return turns or unassigned
