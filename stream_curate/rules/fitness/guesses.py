"""Labels that are one of a few, so that a guess is often rewarded."""

import re

from stream_curate.rules.fitness.row import Check, Row
from stream_curate.text.answers import answer_value
from stream_curate.text.questions import requests, sentences

# These read a label's value, which has no fonts, dollar signs or spaces.
_LETTERS = re.compile(r"\(?[A-H](?:\)?,?\(?[A-H]){0,5}\)?")
_LETTER_AND_OPTION = re.compile(r"\([a-e]\)|\([A-H]\)[^+^_/(].*|[A-H]\)[^+^_/(].*|[A-H]\.[^A-Z].*")
_STATEMENT_NUMBERS = re.compile(r"(?:(?:[①-⑩]|\([1-9]\))[ ,、，]{0,2})+")
_YES_OR_NO = "yes|no|true|false|是|否|对|错|正确|错误|能|不能|可以|不可以|是的|不是|√|✓|×"
_YES_NO_LABEL = re.compile(rf"(?:{_YES_OR_NO})(?:[,.;:!].*)?", re.IGNORECASE)

_POLAR = re.compile(
    r"(?:^|[,:\n] ?)(?:(?:is|are) (?:it|there)|do(?:es)? (?:there|the|an?|every)|(?:can|could)(?! you| we))\b"
)
_OPEN_QUESTION = re.compile(r"\b(?:what|which|how|where|when|who|find|determine|compute|calculate|if (?:so|yes))\b")


def _label_is_an_option(row: Row) -> bool:
    value = answer_value(row.label)
    if _STATEMENT_NUMBERS.fullmatch(row.label.strip("$ ")) or _LETTER_AND_OPTION.fullmatch(value):
        return True
    if not _LETTERS.fullmatch(value):
        return False
    letters = re.findall("[A-H]", value)
    if letters != sorted(set(letters)):
        return False
    # A letter that the problem has is a variable or a point, and `ABD` a triangle.
    if not re.search(rf"(?<![a-z]){letters[0]}(?![a-z]| [a-z]{{4}})", row.text):
        return True
    # But one of A, B, C and D is a choice, whatever they stand for.
    return len(letters) == 1 and ("(" in value or set(re.findall(r"\b[A-D]\b", row.text)) == set("ABCD"))


def _asks_only_yes_or_no(row: Row) -> bool:
    """Such a problem's label may be 1 or 0, or an example, which the right answer "yes" does not match."""
    asked = list(filter(requests, sentences(row.text)))
    return bool(asked) and all("?" in one and _POLAR.search(one) and not _OPEN_QUESTION.search(one) for one in asked)


# These two are cued by the label, with a pattern in RE2's syntax.
LABEL_CUE = r"^[$({ *]*(\\[a-z]*[$({ ]*)*([A-H]|[a-e1-9]\)|[Yy][Ee]|[Nn][Oo]|[Tt][Rr]|fa|[^ -~])"
LETTER_LABEL = Check("multiple_choice", _label_is_an_option, ())
YES_NO_LABEL = Check(
    "yes_no",
    lambda row: bool(
        _YES_NO_LABEL.fullmatch(answer_value(label := row.label.strip("* "))) or _YES_NO_LABEL.fullmatch(label)
    ),
    (),
)

YES_NO_QUESTION = Check(
    "yes_no", _asks_only_yes_or_no, ("Is it |, is it |s there |re there a|Do there|Does |Can |Could |, can ",)
)
