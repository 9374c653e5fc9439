"""Take off the instructions, labels and credits that stand before or after an evaluation problem."""

import re
from collections import Counter
from collections.abc import Sequence

ASKERS = {"find", "what", "compute", "determine", "calculate", "evaluate", "how", "which", "solve", "simplify"}

_REACH = 8_000
_SAMPLE = 200
_FEWEST_SHARING = 3

_SENTENCE_END = re.compile(r"(?<=[.?!\n])(?=\s)|(?<=[\n。？！])|(?<=[$\]])(?=\s+[A-Z][a-z])")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|(?<=:)(?=\s)|(?<=：)")
_OPENING_LABEL = re.compile(
    r"[#* ]{0,6}(?:question|problem|task|user|human|问题|题目) ?\d{0,3}\*{0,2}[:：]\*{0,2}", re.I
)
_CLOSING_LABEL = re.compile(
    r"(?:(?<!\S)[#*]{0,4} ?(?:(?:Answer|Solution|Assistant)\*{0,2}:\*{0,2}(?:\s*<think>)?"
    r"|(?:\[i\]|[(*_])?Proposed by [^\n$?=]{1,80})|\nA:|(?:答案|解答)[:：])\Z"
)
_INSTRUCTION = re.compile(
    r"step.by.step|final answer|your (?:response|reasoning)|\banswer\b.*\\boxed"
    r"|\b(?:solve|answer) (?:the|this) (?:following |given )?(?:[a-z]+ )?(?:problem|question)\b(?![^.:]{25})"
    r"|between (?:a )?user and|the user asks a question|the assistant (?:first )?thinks|you are a helpful"
    r"|i hope it is correct|逐步|最终答案"
)
_ABOUT_THE_TASK = re.compile(r"\b(?:answers?|response|assistant|user|problem|question|solution|think)\b|答案")
_BOX = re.compile(r"\$?\\boxed\{+[a-z ]*\}+\$?")
_MATHEMATICS = re.compile(r"[\d=+^$\\]")


def without_margins(text: str) -> str:
    """Remove the outer sentences that are plainly no part of any problem, unless nothing else is there."""
    return _core(text) or text


def is_only_instruction(text: str) -> bool:
    return not _core(text)


def without_shared_margins(texts: Sequence[str]) -> list[str]:
    """Remove the opening and closing sentences that most of a file's problems share, if they are no template."""
    sample = list(dict.fromkeys(texts[:: len(texts) // _SAMPLE + 1]))
    heads = _shared([_clauses(text[:_REACH]) for text in sample])
    tails = _shared([_clauses(text[-_REACH:])[::-1] for text in sample])
    # Problems from one template differ in little but their numbers, and need the sentences that they share.
    shapes = {tuple(re.findall(r"[^\W\d_]{3,}", _peel(text, heads, tails))) for text in sample}
    varied = len(shapes) > len(sample) / 2
    heads, tails = _removable(heads, varied), _removable(tails, varied)
    return [_peel(text, heads, tails) or text for text in texts]


def _core(text: str) -> str:
    text = text.strip()
    while True:
        before = text
        if label := _OPENING_LABEL.match(text):
            text = text[label.end() :].lstrip()
        if label := _CLOSING_LABEL.search(text, max(len(text) - 100, 0)):
            text = text[: label.start()].rstrip()
        if len(text) <= 2 * _REACH and _INSTRUCTION.search(text.lower()):
            sentences = _SENTENCE_END.split(text)
            own = [at for at, sentence in enumerate(sentences) if sentence.strip() and not _is_instruction(sentence)]
            text = "".join(sentences[own[0] : own[-1] + 1]).strip() if own else ""
        if text == before:
            return text


def _is_instruction(sentence: str) -> bool:
    lowered = sentence.lower()
    found = _INSTRUCTION.search(lowered)
    if not found or _MATHEMATICS.search(_BOX.sub("", lowered)):
        return False
    # "Find the least odd prime and box your final answer" and "Think step by step: how many ...?" ask for something.
    return not (_asks(lowered[: found.start()]) or _asks(lowered[found.end() :]))


def _asks(lowered: str) -> bool:
    return not ASKERS.isdisjoint(re.findall(r"[a-z]+|\w", lowered))


def _clauses(text: str) -> list[str]:
    return [clause for part in _CLAUSE_END.split(text) if (clause := part.strip())]


def _shared(problems: list[list[str]]) -> list[str]:
    """The first clauses that most of the problems have, short of a whole problem."""
    needed = max(_FEWEST_SHARING, len(problems) // 2 + 1)
    shared: list[str] = []
    while True:
        at = len(shared)
        commonest = Counter(clauses[at] for clauses in problems if len(clauses) > at + 1).most_common(1)
        if not commonest or commonest[0][1] < needed:
            return shared
        shared.append(commonest[0][0])
        problems = [clauses for clauses in problems if clauses[at : at + 1] == shared[at:]]


def _removable(shared: list[str], varied: bool) -> list[str]:
    """The outer part of the shared clauses that neither gives nor asks anything."""
    idle = [_is_idle(clause, varied) for clause in shared]
    if varied:  # Whatever lies beyond an instruction goes with it: worked examples, for one.
        return shared[: max((at + 1 for at, is_idle in enumerate(idle) if is_idle), default=0)]
    return shared[: [*idle, False].index(False)]


def _is_idle(clause: str, varied: bool) -> bool:
    lowered = _BOX.sub("", clause.lower())
    if _is_instruction(clause):
        return True
    if _MATHEMATICS.search(lowered) or _asks(lowered) or lowered.endswith(("?", "？")):
        return False
    return varied or bool(_ABOUT_THE_TASK.search(lowered))


def _peel(text: str, heads: list[str], tails: list[str]) -> str:
    for head in heads:
        if not text.startswith(head):
            break
        text = text[len(head) :].lstrip()
    for tail in tails:
        if not text.endswith(tail):
            break
        text = text[: -len(tail)].rstrip()
    return text
