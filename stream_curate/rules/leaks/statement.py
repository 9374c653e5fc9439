"""The parts of a problem: its wording, its question, its asides, and its diagram or answer options."""

import re
from dataclasses import dataclass
from itertools import pairwise

from stream_curate.rules.leaks.spelling import fold
from stream_curate.rules.leaks.tokens import STOP, Kind, Token, tokenize
from stream_curate.rules.leaks.vocabulary import ASKERS

_DIAGRAM = re.compile(
    r"\[(asy|img|tikz)\].*?(?:\[/\1\]|\Z)|<asy>.*?(?:</asy>|\Z)|\\begin\{(asy|tikzpicture)\}.*?(?:\\end\{\2\}|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_PICTURE_LINK = re.compile(r"!\[[^\]\n]{0,80}\]\([^)\n]{0,400}\)|<(?:img|image)[^<>\n]{0,400}>", re.IGNORECASE)
_OPTIONS = re.compile(
    r"(?<!\w)\( ?A ?\).{1,200}?\( ?B ?\).{1,200}?\( ?C ?\).{1,200}?\( ?D ?\)(?:.{1,200}?\( ?E ?\))?[^\n]{0,200}",
    re.DOTALL | re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"\byour (?:final )?(?:answer|response|reasoning|work)|step (?:- )?by (?:- )?step|final answer"
    r"|^(?:please )?(?:express|give|enter|write|round|put|provide|leave) (?:the|all|each) answers?"
    r"|^(?:\( )?(?:note|hint|reminder|source|proposed by|author)\b|逐 步|最 终 答 案"
)


@dataclass(frozen=True)
class Statement:
    tokens: list[Token]
    question: range
    """The tokens from the last word that asks for something to the end of its sentence."""
    asides: frozenset[int]
    """The tokens of instructions and notes, which a copy may add or leave out."""
    diagram: str
    options: str


def split_extras(text: str) -> tuple[str, str, str]:
    """Return the folded wording, the diagrams and the answer options of a problem."""
    text = _PICTURE_LINK.sub(" ", fold(text))
    diagram = "".join(found[0] for found in _DIAGRAM.finditer(text))
    wording = _DIAGRAM.sub(" ", text) if diagram else text
    options = _OPTIONS.search(wording)
    # Lettered parts that fill most of the text are the problem itself.
    if options and options.start() >= 12 and (options[0][:3] != "(a)" or len(options[0]) < 120):
        return f"{wording[: options.start()]}\n{wording[options.end() :]}", diagram, options[0]
    return (wording, diagram, "") if any(map(str.isalnum, wording)) else (text, "", "")


def parse(text: str) -> Statement:
    wording, diagram, options = split_extras(text)
    tokens = tokenize(wording)
    starts = [index for index, token in enumerate(tokens) if token.after == STOP or index == 0]
    sentences = [range(start, end) for start, end in pairwise([*starts, len(tokens)])]
    body, asides = [], set[int]()
    for sentence in sentences:
        spoken = " ".join(tokens[index].text for index in sentence)
        instruction = _INSTRUCTION.search(spoken)
        # "What is x, rounding your answer down?" is a question all the same.
        if instruction and ASKERS.isdisjoint(spoken[: instruction.start()].split()):
            asides.update(sentence)
        else:
            body.append(sentence)
    if not body:
        body, asides = sentences or [range(0)], set()
    question = body[-1]
    for sentence in body:
        if asking := [index for index in sentence if tokens[index].text in ASKERS]:
            question = range(asking[0], sentence.stop)
    for sentence in body:
        if sentence.start >= question.stop and all(tokens[index].kind is not Kind.OPERATOR for index in sentence):
            asides.update(index for index in sentence if tokens[index].kind is not Kind.NUMBER)
    return Statement(
        tokens,
        question,
        frozenset(asides),
        " ".join(re.findall(r"-?\d+", diagram)),
        "".join(token.text for token in tokenize(options)),
    )
