"""Taking the wrapper off a problem: chat-template tokens, headings, and sentences that only say how to answer."""

import re
from collections import deque
from typing import NamedTuple

from stream_curate.text import chat
from stream_curate.text.instructions import PLACE_HINT, Kind, ends_as_a_problem, kind_of

# No instruction has a longer sentence, and no wrapper more of them. These bound the work on a very long text.
_LONGEST_SENTENCE = 500
_MOST_SENTENCES = 60

_NAMES = "problem|question|task|instructions?|input|user|human|answer|final answer|solution|response|assistant"
_HEADING = re.compile(
    rf"[#* ]*+(?:math )?(?:{_NAMES}|问题|题目|答案|解答|答|解)\**[:：](?:\*\*)?|(?:#+ ?|\*\*)(?:{_NAMES})\**"
    r"|</?(?:problem|question)>|/(?:no_)?think",
    re.IGNORECASE,
)
_OPENING_HEADING = re.compile(rf"(?:{_HEADING.pattern})(?<![^:：*>])|#+ ?(?:{_NAMES})(?=\n)|(?-i:Q:)", re.IGNORECASE)

_FIRST_SENTENCE = re.compile(r"(?:[^.!?:\n。！？：]++|(?<=\be\.g|\bi\.e)\.|[.!:](?![\"'”)]?\s))*+.?[\"'”)]?")
# An instruction is often glued to a problem that has no full stop, so its usual first words start a sentence too.
_OPENERS = (
    "Let['’]s|Let us|Please|Put|Think|Reason|Remember|Return|Output|Provide|Present|Give|Show|Write|Place|Enclose|Wrap"
    "|Make sure|You|Your|Respond|Reply|Solve|End|Finish|Conclude|Box|Format|State|Work|First|Explain"
)
_SENTENCE_START = re.compile(
    rf"(?:\n|[。！？]|[.!?](?<!\be\.g\.)(?<!\bi\.e\.)[\"'”)]?(?=\s)|\s(?=(?:{_OPENERS})\b|请|让我们)"
    r"|[.$?](?=Let['’]s|Please|请|让我们)|\s(?=(?:Answer:|Solution:|/think|/no_think)\Z))\s*+"
)
_SETS_APART = re.compile(rf"\Z|\n|<[|｜]|<end_of_turn>| (?:{_OPENERS})\b| \[/INST")
_CLOSING_TAGS = ("</problem>", "</question>")
_UP_TO_LAST_SENTENCE = re.compile(rf".*(?=[\s。！？.!?$])(?:{_SENTENCE_START.pattern})(?=.)", re.DOTALL)
_AFTER_COLON = re.compile(r"(?:: |：)(?=(.*\w.*))")

# Most problems show mathematics before anything that could end a sentence, which spares them the closer look.
_OPENS_WITH_MATHEMATICS = re.compile(
    r"(?:What|How) |(?!Can you|Could you)[A-Za-z ,'()-]*+(?:[\d?]|(?:\$|\\[(\[]) ?(?!\\+boxed|[Aa][Nn]|[LN]\w))"
)
_BACKWARDS_TO_MATHEMATICS = re.compile(r"\?|\.?[a-z ,)}\]-]*+[\d$\\]")
_CLOSING_STRETCH = 48

# The wrappers seen last. Trying them first only saves time: the result is the same without them.
_recent: deque[tuple[str, str]] = deque(maxlen=4)


class Unwrapped(NamedTuple):
    """The three parts add up to the trimmed text."""

    before: str
    problem: str
    after: str


class _Sentence(NamedTuple):
    cut: int  # Where it meets the rest of the text.
    instructs: bool  # Otherwise it is an aside.


def strip_wrapper(text: str) -> str:
    """The problem alone, trimmed. A text that is nothing but a wrapper stays whole."""
    return split_wrapper(text).problem


def split_wrapper(text: str) -> Unwrapped:
    text = text.strip()
    for before, after in tuple(_recent):
        if text.endswith(after) and text.startswith(before):
            problem = text[len(before) : len(text) - len(after)]
            if _is_bare(problem):
                return Unwrapped(before, problem, after)
    if _is_bare(text):
        return Unwrapped("", text, "")
    start, end = _problem_span(text)
    if start >= end:  # A short problem of common words can pass for an aside.
        start, end = _problem_span(text, with_asides=False)
    if start >= end or end - start == len(text):
        return Unwrapped("", text, "")
    margins = text[:start], text[end:]
    if _are_set_apart(*margins) and margins not in _recent and _is_bare(text[start:end]):
        _recent.appendleft(margins)
    return Unwrapped(margins[0], text[start:end], margins[1])


def is_only_instruction(text: str) -> bool:
    """Whether nothing in the text gives or asks something, as in a blank one."""
    start, end = _problem_span(text.strip())
    return start >= end


def _is_bare(text: str) -> bool:
    """Whether both ends of the text are a problem's own, so that no wrapper around it can reach into it."""
    if (
        not text
        or text[0].isspace()
        or text[-1].isspace()
        or chat.may_have_tokens(text)
        or chat.may_have_headings(text)
    ):
        return False
    end = len(text)
    return (text[-1] == "?" or _last_sentence(text, 0, end) is None) and _first_sentence(text, 0, end) is None


def _are_set_apart(before: str, after: str) -> bool:
    """Whether no sentence or heading can run between these margins and whatever they are put around."""
    return (not before or before.endswith(("\n", "|>", "｜>", "[INST] "))) and _SETS_APART.match(after) is not None


def _problem_span(text: str, with_asides: bool = True) -> tuple[int, int]:
    start, end = 0, len(text)
    if chat.may_have_tokens(text):
        turns = chat.user_turns(text)
        start, end = (turns[0][0], turns[-1][1]) if turns else (0, 0)
    elif chat.may_have_headings(text) and (user := chat.USER_HEADING.search(text)):
        reply = max(chat.REPLY_HEADING.finditer(text, user.end()), key=re.Match.start, default=None)
        if reply and is_only_instruction(text[reply.end() :]):
            start, end = user.end(), reply.start()
        elif chat.SYSTEM_HEADING.match(text):
            start = user.end()
    part = text[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    end = _end_of_problem(text, start, end, with_asides)
    return _start_of_problem(text, start, end, with_asides), end


def _end_of_problem(text: str, start: int, end: int, with_asides: bool) -> int:
    """An aside goes only if it lies beyond an instruction."""
    at = end
    for _ in range(_MOST_SENTENCES):
        sentence = _last_sentence(text, start, at) if at > start else None
        if not sentence or not (sentence.instructs or with_asides):
            break
        at = sentence.cut
        while at > start and text[at - 1].isspace():
            at -= 1
        if sentence.instructs:
            end = at
    return end


def _start_of_problem(text: str, start: int, end: int, with_asides: bool) -> int:
    """An aside goes only if it lies before an instruction, or closes the line of one."""
    at, line_instructs = start, False
    for _ in range(_MOST_SENTENCES):
        sentence = _first_sentence(text, at, end) if at < end else None
        if not sentence or not (sentence.instructs or with_asides):
            break
        is_heading = _OPENING_HEADING.match(text, at, end) is not None
        at = sentence.cut
        while at < end and text[at].isspace():
            at += 1
        ends_line = "\n" in text[sentence.cut - 1 : at]
        if sentence.instructs or (line_instructs and ends_line):
            start = at
        line_instructs = (line_instructs or (sentence.instructs and not is_heading)) and not ends_line
    return start


def _first_sentence(text: str, start: int, end: int) -> _Sentence | None:
    """The first sentence or heading, unless it is the problem's own."""
    if _OPENS_WITH_MATHEMATICS.match(text, start, end):
        return None
    if heading := _OPENING_HEADING.match(text, start, end):
        return _Sentence(heading.end(), True)
    found = _FIRST_SENTENCE.match(text, start, min(end, start + _LONGEST_SENTENCE))
    if not found or len(found[0]) == _LONGEST_SENTENCE or (kind := kind_of(found[0])) is Kind.OWN:
        return None
    return _Sentence(found.end(), kind is Kind.INSTRUCTION)


def _last_sentence(text: str, start: int, end: int) -> _Sentence | None:
    """The last sentence or heading, unless it is the problem's own."""
    if text[end - 1] == ">" and text.endswith(_CLOSING_TAGS, start, end):
        return _Sentence(text.rindex("<", start, end), True)
    closing = text[max(start, end - _CLOSING_STRETCH) : end]
    if _BACKWARDS_TO_MATHEMATICS.match(closing[::-1]) and not PLACE_HINT.search(closing):
        return None
    if text[end - 1] == "." and ends_as_a_problem(text[max(start, end - _LONGEST_SENTENCE) : end]):
        return None
    earlier = _UP_TO_LAST_SENTENCE.match(text, max(start, end - _LONGEST_SENTENCE), end)
    at = earlier.end() if earlier else start
    if end - at > _LONGEST_SENTENCE:
        return None
    sentence = text[at:end]
    is_heading = _HEADING.fullmatch(sentence) or (sentence == "A:" and "\n" in text[at - 1 : at])
    kind = Kind.INSTRUCTION if is_heading else kind_of(sentence)
    # A colon ends an opening instruction, and what follows it can be the whole problem.
    if kind is Kind.OWN or (
        not is_heading and any(kind_of(part) is Kind.OWN for part in _AFTER_COLON.findall(sentence))
    ):
        return None
    return _Sentence(at, kind is Kind.INSTRUCTION)
