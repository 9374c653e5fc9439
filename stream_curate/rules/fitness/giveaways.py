"""Problems that hold their own answer, because it was scraped or translated along with them."""

import re
from itertools import islice

from stream_curate.rules.fitness.row import Check, Row
from stream_curate.text.answers import answer_value
from stream_curate.text.boxes import boxes_in
from stream_curate.text.questions import SEEK, Command, sentences

_HEADING_START = r"[\n.?!$)）。？>*#\[【(] {0,3}"
_HEADING_END = r"[*\]}]{0,2} ?[:：.\n]"
_ANSWER = re.compile(
    rf"(?:{_HEADING_START}(?:Answer|ANSWER|Ans){_HEADING_END}|[Tt]he (?:final |correct )?answer is:?"
    r"|答案[】:：为是]{1,2}|答[:：])[\s*]{0,6}(?P<rest>[^\n]{1,200})"
)
_SOLUTION = re.compile(rf"{_HEADING_START}(?:(?:Solution|SOLUTION)(?: \d)?{_HEADING_END}|(?:解析|解答|解)[】:：])")
_SHORTEST_SOLUTION = 60  # Characters. A bare heading only invites the solver to begin.
_ANSWER_END = re.compile(r"=|\.(?!\d)|[;。；，]|, |(?<=[\d$)}]) (?=[a-z]{2})|(?<=[\d$])(?=[\u4e00-\u9fff])|\)\.?$")
_EXAMPLE = re.compile(r"(?:example|e\.g\.|instance|\bif |such as|\blike\b|例如)[^\n.]{0,40}\Z", re.IGNORECASE)
_SEEK = Command(SEEK)
_MOST_READ = 20  # Boxes or headings of one problem.


def _holds_its_answer(row: Row) -> bool:
    text = row.text
    solution = _SOLUTION.search(text, 1)
    if solution and len(text) - solution.end() >= _SHORTEST_SOLUTION and not _ends_with_a_question(text):
        return True
    stated = [(max(0, text.find("boxed{" + box)), box) for box in islice(boxes_in(text), _MOST_READ)]
    for answer in islice(_ANSWER.finditer(text), _MOST_READ):
        stated += [(answer.start() + 1, piece) for piece in (answer["rest"], *_ANSWER_END.split(answer["rest"])[:3])]
    # An instruction may show the format with a number that happens to be the answer.
    values = {answer_value(piece) for at, piece in stated if piece and not _EXAMPLE.search(text, max(0, at - 60), at)}
    return bool(values) and answer_value(row.label) in values


def _ends_with_a_question(text: str) -> bool:
    """If so, a solution before it is that of an example."""
    last = sentences(text)[-1]
    return last.endswith(("?", "？")) or _SEEK.is_in(last)


ANSWER_GIVEN = Check(
    "answer_given", _holds_its_answer, ("\\boxed|Answer|ANSWER|Ans.|Ans:|Solution|SOLUTION|answer is|答|解析|解:|解：",)
)
