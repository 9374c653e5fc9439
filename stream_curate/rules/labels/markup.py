"""Markup in a label that a scorer trips over, and how to take it off."""

import re
from itertools import islice

from stream_curate.rules.labels.numbers import is_plain_number
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.text.boxes import boxes_in
from stream_curate.text.escapes import decayed_command, restore_escapes

BOX = "the label is itself in a box"
DELIMITERS = "the label holds math delimiters"
BARE_SIGN = "the label holds an unescaped $ or %"
FULL_STOP = "the label ends with a full stop"
UNBALANCED = "the label's braces do not balance"
BARE_BRACES = "the label is in bare braces, which may be a set or markup"
DECAYED = "the label holds a decayed escape"
WORKED_SOLUTION = "the label is a worked solution"
NOT_ONE_LINE = "the label does not fit on the answer line"
NOT_A_NUMBER = "the label is not a plain number"
LOOKALIKE = "the label holds a Unicode minus sign, digit or full stop in place of the ASCII one"
UNIT_IN_BRACKETS = "the label is a number with its unit in brackets"
PRINTED_LIST = "the label is a list printed as text"
DOUBLED_BACKSLASH = "the label holds a command with a doubled backslash"
PLACEHOLDER = "the label is a placeholder, not an answer"
PROSE = "the label is a long text, which no response repeats word for word"

SENTENCE_WORDS = 8  # In a row, they make a label prose.

# "None" and "undefined" are left out, because they answer some problems.
_PLACEHOLDERS = (
    r"(?i:proof|proved|proven|q\.?e\.?d|not ?found|n/a|#n/a|nan|<na>|null|todo|tbd|no answer|see (?:the )?solution)"
    r"|\?+|-+|略|证明略?|(?:证明|答案|详)?见(?:解析|解答|详解)"
)

_LONGEST_ANSWER = 4000  # Characters.
_ANSWER_LINE_ROOM = 300 - len("Answer: ")  # The scorer reads only the end of a response.

_WRAPPER = re.compile(
    r"\$\$([^$]+)\$\$|\$((?:\\\$|[^$])+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\\(?:boxed|fbox) ?\{(.+)\}", re.DOTALL
)
_BOX = re.compile(r"\\(boxed|fbox)")
_BRACKET_DELIMITER = re.compile(r"(?<!\\)\\[\[\]()]")
_DOLLAR = re.compile(r"(?<!\\)\$")
_PERCENT = re.compile(r"(?<!\\)%")
_BARE_BRACES = re.compile(r"\{[^{}]*\}")
_PRICE = re.compile(r"-?\$\d[\d,]*(\.\d+)?")
_PERCENTAGE = re.compile(r"-?\d+(\.\d+)? ?%")
# After a word it may end an abbreviation, and after `\right` it is a delimiter.
_FULL_STOP = re.compile(r"([\d})\]$] ?|\\circ|\\pi|[ =+-][a-z])\.\Z")
_PLACEHOLDER = re.compile(rf"\$?(?:\\text\{{ ?)?(?:{_PLACEHOLDERS})\.?\}}?\$?")
_SENTENCE = re.compile(rf"\b(?:[a-zA-Z]{{2,20}}[,.]? (?:a )?){{{SENTENCE_WORDS - 1}}}[a-z]{{2}}")
_FINAL_MARK = re.compile(r"(?:\A|\s)#### ?([^\s#][^\n#]{0,200})\Z")
_CONCLUSION = re.compile(r"[a-zA-Z]{2} [a-zA-Z]{2}[^\n]{0,40}\s{0,3}\Z")  # Words lead up to a box in a solution.
_LIST_OF_FORMULAS = re.compile(r"\$[^$]+\$(?:, ?\$[^$]+\$)+")
_HEADLESS_COMMANDS = {"rac{": "\\f", "ext{": "\\t"}  # Trimming took the form feed or the tab.
_LOOKALIKE = re.compile(r"[\u2212\uff0d\uff10-\uff19]|[\u3002\uff0e]\Z")
_ASCII = str.maketrans("−－０１２３４５６７８９。．", "--0123456789..")
_WITH_UNIT = re.compile(r"(-?\d[\d.,/:]*) \([A-Za-z][A-Za-z .'-]+\)")  # As in "9 (apples)".
_PRINTED_LIST = re.compile(r"""\[(['"]).*\1\]""")
_DOUBLED_BACKSLASH = re.compile(r"(?<!\\)\\\\(?:[dt]?frac|sqrt|pi|text)")


def markup_fault(label: str, scorer: Scorer | None) -> str | None:
    """Say what keeps a correct response from matching the label. With no scorer, only what would trouble any."""
    if _PLACEHOLDER.fullmatch(label):
        return PLACEHOLDER
    if marked_result(label):
        return WORKED_SOLUTION
    if scorer is None:
        return None
    if len(label) > _LONGEST_ANSWER or _SENTENCE.search(label):
        return PROSE
    if label[:4] in _HEADLESS_COMMANDS or decayed_command(label):
        return DECAYED
    if label.count("{") != label.count("}") and (scorer is not Scorer.ANSWER_LINE or not _balanced(label)):
        return UNBALANCED
    if _BARE_BRACES.fullmatch(label) and scorer is not Scorer.SYMPY:
        return BARE_BRACES
    if _FULL_STOP.search(label) and not (scorer is Scorer.SYMPY and label[:-1].isdigit()):
        return FULL_STOP
    if _PRINTED_LIST.fullmatch(label):
        return PRINTED_LIST
    if _WITH_UNIT.fullmatch(label):
        return UNIT_IN_BRACKETS
    if _LOOKALIKE.search(label) and scorer is not Scorer.SYMPY:
        return LOOKALIKE
    return _SCORER_FAULTS[scorer](label)


def _boxed_fault(label: str) -> str | None:
    if _BOX.search(label):
        return BOX
    dollars = len(_DOLLAR.findall(label))
    if dollars > 1 or _BRACKET_DELIMITER.search(label):
        return DELIMITERS
    return BARE_SIGN if dollars or _PERCENT.search(label) else None


def _answer_line_fault(label: str) -> str | None:
    # This scorer takes off one pair of dollar signs and one box, but only after it has cut the label at "=".
    if _BOX.search(label) and ("=" in label or "\\fbox" in label):
        return BOX
    if len(_DOLLAR.findall(label)) > 2 or _BRACKET_DELIMITER.search(label):
        return DELIMITERS
    if _DOUBLED_BACKSLASH.search(label):  # The boxed scorer halves them.
        return DOUBLED_BACKSLASH
    answer = label.rpartition("=")[2].strip()
    return NOT_ONE_LINE if "\n" in answer or len(answer) > _ANSWER_LINE_ROOM else None


def _gsm8k_fault(label: str) -> str | None:
    return None if is_plain_number(label) else NOT_A_NUMBER


def _sympy_fault(label: str) -> str | None:
    # This scorer parses LaTeX, but cuts the response at "=", and the label only where it is as plain as `n=5`.
    return BOX if "=" in label and _BOX.search(label) else None


_SCORER_FAULTS = {
    Scorer.BOXED: _boxed_fault,
    Scorer.ANSWER_LINE: _answer_line_fault,
    Scorer.GSM8K: _gsm8k_fault,
    Scorer.SYMPY: _sympy_fault,
}


def _balanced(text: str) -> bool:
    depth = 0
    for token in re.finditer(r"\\.|[{}]", text):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth < 0:
            return False
    return depth == 0


def marked_result(label: str) -> str | None:
    """Return what follows `####` at the end of a worked solution."""
    final = _FINAL_MARK.search(label) if "####" in label else None
    return final[1].strip() if final else None


def without_markup(label: str) -> str:
    """Take off what surrounds the whole answer, and mend characters that have only one reading."""
    label = marked_result(label) or _boxed_result(label) or label
    if len(label) > _LONGEST_ANSWER:
        return label
    label = restore_escapes(_HEADLESS_COMMANDS.get(label[:4], "") + label)
    if _LOOKALIKE.search(label):
        label = label.translate(_ASCII)
    if _DOUBLED_BACKSLASH.search(label) and "\\" not in label.replace("\\\\", ""):
        label = label.replace("\\\\", "\\")
    if _LIST_OF_FORMULAS.fullmatch(label) and "\\$" not in label:
        label = label.replace("$", "")
    for _ in range(4):  # `$\boxed{27}$.` has three layers; a limit keeps a pathological label cheap.
        if _FULL_STOP.search(label):
            label = label[:-1].rstrip()
        wrapper = _WRAPPER.fullmatch(label)
        inner = "".join(wrapper.groups("")).strip() if wrapper else ""
        # In `\(a\) or \(b\)` the first and last marks are no pair.
        if not inner or inner.endswith("\\") or not _balanced(inner) or _closes_first(inner):
            break
        label = inner
    label = without_unit(label)
    # verl's scorers ignore these signs once they are escaped, so the unit can stay.
    if _PRICE.fullmatch(label):
        return label.replace("$", "\\$")
    if label.count("$") == 1 and len(label) > 1 and not label.endswith("\\$"):
        label = label.strip("$ ")  # Its partner was lost when the label was cut out of a solution.
    return label.replace("%", "\\%") if _PERCENTAGE.fullmatch(label) else label


def without_unit(label: str) -> str:
    number = _WITH_UNIT.fullmatch(label)
    return number[1] if number else label


def _boxed_result(label: str) -> str | None:
    """Return what is in the box of a worked solution. With two boxes, either could be the answer."""
    boxes = list(islice(boxes_in(label), 2))
    if len(boxes) != 1:
        return None
    start = label.index("\\boxed")
    is_solution = _CONCLUSION.search(label, max(0, start - 50), start) or _SENTENCE.search(label, 0, _LONGEST_ANSWER)
    return boxes[0] if is_solution else None


def _closes_first(text: str) -> bool:
    delimiter = _BRACKET_DELIMITER.search(text)
    return delimiter is not None and delimiter[0] in ("\\)", "\\]")
