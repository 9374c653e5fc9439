"""Finding the problem in an evaluation record: the right field, without the instructions round it."""

import pytest

from stream_curate import CurateError, curate
from stream_curate.text.margins import without_margins, without_shared_margins
from tests.support import lines_in, record, write

PROBLEMS = [
    r"Evaluate $\log_264$.",
    "What is $7!$?",
    "How many primes lie between 30 and 60?",
    "A train covers 180 km in 2 hours. Find its mean speed.",
]
KNOWN_WRAPPINGS = [
    "@ Let's think step by step and output the final answer within \\boxed{}.",
    "@\nPlease reason step by step, and put your final answer within \\boxed{}.\nAnswer:",
    "Question: @\nAnswer:",
    "Solve the following math problem. Make sure to put the answer (and only answer) inside \\boxed{}.\n\n@",
    "A conversation between User and Assistant. The user asks a question, and the Assistant solves it. "
    "User: @ Assistant: <think>",
]
OTHER_WRAPPINGS = [
    "Löse die folgende Aufgabe sorgfältig und begründe jeden Schritt.\n\n@\nViel Erfolg bei der Arbeit!",
    "Question: What is 17+25?\nAnswer: 42.\nQuestion: @",
]


def leaked(evaluation, **options):
    """The text that each leak matched, by the leak's position."""
    rows = [record(id, problem) for id, problem in enumerate([*PROBLEMS, "Name a colour."])]
    if field := options.get("problem_field"):
        rows = [{**row, field: row["problem"]} for row in rows]
    curate([write("train.jsonl", rows)], "out", eval=[write("eval.jsonl", evaluation)], **options)
    return {int(line["id"]): line["match"]["text"] for line in lines_in("out/rejects.jsonl")}


@pytest.mark.parametrize("wrapping", KNOWN_WRAPPINGS + OTHER_WRAPPINGS)
def test_margins_that_a_file_shares_hide_nothing(wrapping):
    assert leaked([{"problem": wrapping.replace("@", text)} for text in PROBLEMS]) == dict(enumerate(PROBLEMS))


@pytest.mark.parametrize("wrapping", KNOWN_WRAPPINGS)
def test_known_margins_hide_nothing_in_a_file_of_one(wrapping):
    assert list(leaked([{"problem": wrapping.replace("@", PROBLEMS[0])}])) == [0]


@pytest.mark.parametrize(
    "template",
    [
        "A fair coin is tossed. It is tossed @ more times. What is the chance of no heads?",
        "Let $f(x)=x^2+1$. Find $f(@)$.",
        "Make the largest even number from these digits: @",
        "Find the least prime above @ and give your final answer in a box.",
        "Mia has @ pens. Her assistant takes half. Count the rest.",
    ],
)
def test_a_template_is_no_margin(template):
    texts = [template.replace("@", str(number)) for number in range(120, 130)]
    assert without_shared_margins(texts) == list(map(without_margins, texts)) == texts
    assert without_shared_margins([f"Solve the following problem.\n{text}" for text in texts]) == texts


@pytest.mark.parametrize(
    "shape",
    [
        lambda n, text: {"instruction": "Solve the following math problem.", "input": text},
        lambda n, text: {
            "instruction": "Be brief, and show all of the work that leads there, in order.",
            "input": text,
        },
        lambda n, text: {"problem": f"2024-I-{n}", "question": text},
        lambda n, text: {"problem": f"AIME 2024 Problem {n}", "question": text},
        lambda n, text: {"problem": n, "question": text},
        lambda n, text: {"problem": "", "question": text},
        lambda n, text: {"problem": f"Puzzle no. {n}", "question": text},
        lambda n, text: {"problem": text, "prompt": f"Be brief. {text}"},
    ],
)
def test_the_field_that_holds_the_problem_is_chosen(shape):
    assert leaked([shape(n, text) for n, text in enumerate(PROBLEMS)]) == dict(enumerate(PROBLEMS))


def test_the_named_field_comes_first():
    evaluation = [{"question": "Is it odd?", "body": PROBLEMS[2]}, {"question": PROBLEMS[3]}]
    assert list(leaked(evaluation, problem_field="body")) == [2, 3]


def test_a_record_without_a_problem_is_still_an_error():
    with pytest.raises(CurateError, match="at row 2"):
        leaked([{"problem": PROBLEMS[0]}, {"problem": 3, "question": "2024-I-3"}])
