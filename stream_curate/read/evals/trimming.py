"""What a benchmark's field can hold besides the problem: worked examples before it, or its solution after it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, Self

from stream_curate.read.advice.sample import Record
from stream_curate.read.fields.values import ASSISTANT, BOX, MARK, USER, final_answer, messages_of, user_message
from stream_curate.text import chat
from stream_curate.text.wrappers import is_only_instruction, strip_wrapper

_QUESTION = re.compile(
    r"^[#* ]*(?:Question|Problem|Q|User|Human|Input|问题|题目)(?: ?\d{1,2})?\**[:：]\**", re.MULTILINE
)
_ANSWER = re.compile(r"^[#* ]*(?:Answer|Solution|A|Assistant|Output|答案|解答)(?: ?\d{1,2})?\**[:：]\**", re.MULTILINE)
_END_OF_EXAMPLE = re.compile(r"\n#### -?[\d.,]+\n\n")  # As GSM8K ends a solution.
_SOLUTION = re.compile(r"(?<!\S)[#*]*(?:Answer|Solution|答案|解答|解析)\**[:：]")
_ASKING = re.compile(r"[?？]|\b(?:Find|Compute|Calculate|Determine|Evaluate|Solve|Simplify|Express)\b|求")
_SENTENCE_END = re.compile(r"[.?!](?=\s)|[\n。？！]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_WHOLE_WORDS = re.compile(r".*[\s。？！：>|<]", re.DOTALL)
_FORM_OF_ANSWER = re.compile(
    r"(?<=[.?])\s+\(?(?:Express|Enter|Give|Write|Round|State|List|Provide|Leave)\b[^.?]{0,40}"
    r"\b(?:answers?|values|solutions|them)\b[^?]{0,200}\Z"
)
_FEWEST_SHARING = 3
_LONGEST_FORM = 300
_LONGEST_CLOSE = 60  # A solution has at most so many characters after its result, as in "minutes in all."


def without_example_turns(record: Record) -> Record:
    """A chat of several turns keeps the user's last ones. Those that were answered before them are examples."""
    chats = {name: value for name, value in record.items() if len(messages_of(value, USER)) > 1}
    return record | {name: _last_turns(messages) for name, messages in chats.items()} if chats else record


def _last_turns(messages: list[Any]) -> list[Any]:
    asked: list[str] = []
    replies: list[Any] = []
    for message in messages:
        if text := user_message([message]):
            asked, replies = [] if replies else asked, []
            asked.append(text)
        elif messages_of([message], ASSISTANT):
            replies.append(message)
    return [{"role": "user", "content": "\n".join(asked)}, *replies]


def earlier_turns(record: Record) -> list[str]:
    """What the user said before the turns that `without_example_turns` keeps."""
    chats = [value for value in record.values() if len(messages_of(value, USER)) > 1]
    turns = [(user_message([turn]), user_message(_last_turns(chat))) for chat in chats for turn in chat]
    return [strip_wrapper(text) for text, last in turns if text and last and text not in last]


def without_answer_form(text: str) -> str:
    """Without a closing "Express your answer as ...", which other sets drop or replace with their own."""
    form = _FORM_OF_ANSWER.search(text, max(0, len(text) - _LONGEST_FORM))
    return text[: form.start()] if form and _ASKING.search(text, 0, form.start()) else text


def last_problem(prompt: str) -> str:
    """Without its wrapper, and without the answered examples that come first in a few-shot prompt."""
    if chat.may_have_tokens(prompt) and (turns := chat.user_turns(prompt)):
        prompt = prompt[slice(*turns[-1])]
    answers = list(_ANSWER.finditer(prompt))
    if answers and (questions := list(_QUESTION.finditer(prompt, answers[0].end()))):
        prompt = prompt[questions[-1].end() :].strip() or prompt
    elif len(answers) > 1 and answers[-1][0] == answers[-2][0] and is_only_instruction(prompt[answers[-1].end() :]):
        # Where the questions have no headings, a blank line follows each example's answer.
        prompt = prompt[answers[-2].end() : answers[-1].start()].strip().partition("\n\n")[2] or prompt
    elif ends := list(_END_OF_EXAMPLE.finditer(prompt)):
        prompt = rest if _ASKING.search(rest := prompt[ends[-1].end() :]) else prompt
    return strip_wrapper(prompt)


def without_solution(text: str, labels: Sequence[str]) -> tuple[str, bool]:
    """The text up to any solution in it, and whether that solution ends in a label, so that it surely is one."""
    mark = max(text.rfind(BOX), text.rfind(MARK))
    headings = list(_SOLUTION.finditer(text))
    result = final_answer(text) if mark >= 0 else text[headings[-1].end() :] if headings else ""
    result = result.strip(" \n.*$")
    concluded = mark if mark >= 0 else headings[-1].start() if headings else 0
    asking = list(_ASKING.finditer(text, 0, concluded))
    is_at_end = len(text) - concluded <= len(result) + _LONGEST_CLOSE
    if not result or not is_at_end or not (asking or headings) or _ASKING.search(text, concluded):
        return text, False
    if heading := next((each for each in headings if not asking or each.start() > asking[0].start()), None):
        end = heading.start()
    else:
        sentence_end = _SENTENCE_END.search(text, asking[-1].start(), concluded) if asking else None
        end = sentence_end.end() if sentence_end else 0
    return (strip_wrapper(text[:end]), result in labels) if text[:end].strip() else (text, False)


@dataclass(frozen=True)
class SharedMargins:
    """The sentences that open and close every problem of a file, such as an instruction in another language."""

    before: str = ""
    after: str = ""

    @classmethod
    def of(cls, sample: Sequence[str]) -> Self:
        texts = list(dict.fromkeys(sample))
        if len(texts) < _FEWEST_SHARING:
            return cls()
        opening, closing = commonprefix(texts), commonprefix([text[::-1] for text in texts])[::-1]  # noqa: RUF071
        # Both are cut back to whole words, since the problems may also start or end alike by chance.
        before, after = _WHOLE_WORDS.match(opening), _WHOLE_WORDS.match(closing[::-1])
        margins = cls(before[0] if before else "", after[0][::-1] if after else "")
        # Problems from one template differ in little but their numbers, and need the sentences that they share.
        wordings = {tuple(_WORD.findall(margins.strip(text))) for text in texts}
        return margins if len(wordings) > len(texts) / 2 else cls()

    def strip(self, text: str) -> str:
        if not (self.before or self.after):
            return text
        return strip_wrapper(text.removeprefix(self.before).removesuffix(self.after)) or text
