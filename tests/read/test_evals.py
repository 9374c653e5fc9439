"""Finding the whole statement of an evaluation record, in the shapes in which benchmarks are published."""

import pytest

from stream_curate import CurateError, curate
from tests.shared import SHARED, needs_shared
from tests.support import Result, lines_in, record, run, write

PROBLEMS = [
    r"Evaluate $\log_264$.",
    "What is $7!$?",
    "How many primes lie between 30 and 60?",
    "A train covers 180 km in 2 hours. Find its mean speed.",
]
INNOCENT = [
    "What is 17+25?",
    "Odile earns 95 euros a week for 6 weeks and spends 310. How much money does she have left?",
    "How much money does she have left?",
    "Which of the following is true?",
]
EXAMPLES = "Question: What is 17+25?\nAnswer: 17+25 = 42\n#### 42\n\nQuestion: What is 9-5?\nAnswer: 4\n\n"
WRAPPINGS = [
    "@ Let's think step by step and output the final answer within \\boxed{}.",
    "<|im_start|>system\nBe careful.<|im_end|>\n<|im_start|>user\n@<|im_end|>\n<|im_start|>assistant\n",
    EXAMPLES + "Question: @\nAnswer:",
    "Problem:\nWhat is 17+25?\n\nSolution:\nIt is $\\boxed{42}$.\n\nProblem:\n@\n\nSolution:",
    "What is 17+25?\nAnswer: 42\n\n@\nAnswer:",
    "What is 17+25?\nAdd them.\n#### 42\n\n@",
    "<|user|>What is 17+25?<|assistant|>42<|user|>@<|assistant|>",
    "@ Adding up, we get $\\boxed{6}$ in all.",
    "@\nSolution: Add them up. The sum is 6.",
]
OPTIONS = ["6", "90", "7", "5040"]


def chat(*turns):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]


def leaked(evaluation, problems=PROBLEMS, **options):
    """The positions of the rows that go, of `problems` and the innocent ones after them."""
    rows = [record(id, problem) for id, problem in enumerate([*problems, *INNOCENT])]
    if field := options.get("problem_field"):
        rows = [{**row, field: row["problem"]} for row in rows]
    curate([write("train.jsonl", rows)], "out", eval=[write("eval.jsonl", evaluation)], overwrite=True, **options)
    return [int(line["id"]) for line in lines_in("out/rejects.jsonl")]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("count", [1, 4])
def test_nothing_around_a_problem_hides_it(wrapping, count):
    assert leaked([{"problem": wrapping.replace("@", text)} for text in PROBLEMS[:count]]) == [*range(count)]


def test_margins_in_any_language_hide_nothing_where_a_file_shares_them():
    wrapping = "Löse die folgende Aufgabe sorgfältig und begründe jeden Schritt.\n\n@\nViel Erfolg bei der Arbeit!"
    assert leaked([{"problem": wrapping.replace("@", text)} for text in PROBLEMS]) == [0, 1, 2, 3]


def test_the_runs_own_template_hides_nothing():
    evaluation = [{"prompt": chat(f"Aufgabe >> {PROBLEMS[1]} << Los \\boxed")}]
    assert leaked(evaluation, prompt_template="Aufgabe >> {problem} << Los \\boxed") == [1]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_row_that_equals_the_field_goes(wrapping):
    texts = [wrapping.replace("@", text) for text in PROBLEMS]
    assert leaked([{"problem": text} for text in texts], texts) == [0, 1, 2, 3]


SHAPES = {
    "stock instruction": lambda n, text: {"instruction": "Solve the following math problem.", "input": text},
    "other instruction": lambda n, text: {"instruction": "Be like Euler, who never guessed.", "input": text},
    "blank input": lambda n, text: {"instruction": text, "input": "", "output": "So it is 3."},
    "code": lambda n, text: {"problem": f"2024-I-{n}", "text": text},
    "title": lambda n, text: {"problem": f"AIME 2024 Problem {n}", "question": text},
    "numbered title": lambda n, text: {"problem": f"Puzzle no. {n}", "question": text},
    "worded title": lambda n, text: {"problem": f"A puzzle about {['ice', 'oil', 'tea', 'jam'][n]}", "text": text},
    "number": lambda n, text: {"problem": n, "question": text},
    "blank": lambda n, text: {"problem": "", "question": text},
    "unknown name": lambda n, text: {"uid": n, "aufgabe": text, "loesung": "3"},
    "unknown name beside an instruction": lambda n, text: {"prompt": "Think step by step.", "aufgabe": text},
    "wrapped twin": lambda n, text: {"problem": text, "prompt": f"Be brief. {text}"},
    "translation": lambda n, text: {"question": f"Was ergibt {n + 11} mal {n + 13}?", "original_question": text},
    "files put together": lambda n, text: {("problem", "question", "Problem", "query")[n]: text},
    "some titles": lambda n, text: {"problem": text} if n else {"problem": "2024-I-1", "question": text},
    "verl": lambda n, text: {"prompt": chat(text), "reward_model": {"ground_truth": "3"}, "extra_info": {"index": n}},
    "few-shot chat": lambda n, text: {"messages": chat(INNOCENT[0], "42", text)},
    "answered chat": lambda n, text: {"messages": chat(text, "It is 3.")},
    "list": lambda n, text: [text, "3"],
    "MMLU": lambda n, text: {"question": text, "subject": "algebra", "choices": OPTIONS, "answer": n},
    "MathQA": lambda n, text: {"Problem": text, "Rationale": "so 3", "options": "a ) 6 , b ) 7", "correct": "a"},
    "ARC": lambda n, text: {"question": {"stem": text, "choices": [{"text": "6", "label": "A"}]}, "answerKey": "A"},
    "GPQA": lambda n, text: {
        "Pre-Revision Question": f"An early draft, with the numbers {n + 20} and {n + 50}.",
        "Question": text,
        "Correct Answer": "6",
        "Incorrect Answer 1": "7",
        "Explanation": "What else could it be, given 2 and 3?",
    },
    "OlympiadBench": lambda n, text: {"context": "Let $T(n)=n^2+4$." if n % 2 else None, "question": text},
    "lm-eval-harness": lambda n, text: {
        "doc_id": n,
        "doc": {"question": text, "answer": "So\n#### 3"},
        "target": "So\n#### 3",
        "arguments": {"gen_args_0": {"arg_0": f"{EXAMPLES}Question: {text}\nAnswer:", "arg_1": {"until": ["\n"]}}},
        "resps": [["What is it? It is 3."]],
        "prompt_hash": f"ab{n}",
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_statement_is_found(shape):
    assert leaked([SHAPES[shape](n, text) for n, text in enumerate(PROBLEMS)]) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("body", "question"),
    [("Body", "Question"), ("body", "question"), ("szenario", "question"), ("problem", "question")],
)
@pytest.mark.parametrize("options", [{}, {"problem_field": "question"}])
def test_a_closing_question_counts_only_with_its_body(body, question, options):
    bodies = ["Mara had 30 coins and spent 12 on a kite.", "Ines had 50 coins and lost 9.", "Bo won 7 of her 8 bets."]
    evaluation = [{"ID": "a", body: text, question: INNOCENT[2], "Answer": 18.0} for text in bodies]
    assert leaked(evaluation, [f"{text} {INNOCENT[2]}" for text in bodies], **options) == [0, 1, 2]


def test_a_question_counts_without_its_options():
    problem = "What is the smallest odd prime?"
    assert leaked([{"question": problem, "choices": OPTIONS, "answer": 2}], [problem]) == [0]


def test_a_stock_question_counts_only_with_its_options():
    options = [["17 is even", "91 is prime", "53 is prime"], ["2 divides 15", "8 divides 104", "7 divides 100"]]
    problems = [f"{INNOCENT[3]}\nA) {a}\nB) {b}\nC) {c}" for a, b, c in options]
    assert leaked([{"question": INNOCENT[3], "options": each} for each in options], problems) == [0, 1]


@pytest.mark.parametrize(
    "document",
    [
        {"canary": "Keep this out of training.", "examples": [{"input": text, "target": "3"} for text in PROBLEMS]},
        {str(n): {"question": text, "answer": "3"} for n, text in enumerate(PROBLEMS)},
        {"question": dict(enumerate(PROBLEMS)), "answer": dict(enumerate("1234"))},
        {"question": PROBLEMS[0], "variants": [{"question": text} for text in PROBLEMS[1:]]},
    ],
)
def test_problems_inside_one_object_are_all_guarded(document):
    assert leaked([document]) == [0, 1, 2, 3]


def test_the_named_field_is_guarded():
    evaluation = [{"question": "Is it odd?", "remark": PROBLEMS[2]}, {"question": PROBLEMS[3]}]
    assert leaked(evaluation, problem_field="remark") == [2, 3]


def test_a_name_that_first_appears_late_is_read():
    assert leaked([{"problem": f"Name river number {n} of Peru."} for n in range(250)] + [{"query": PROBLEMS[0]}]) == [
        0
    ]


@pytest.mark.parametrize(
    ("evaluation", "cause"),
    [
        ([{"problem": f"2031-I-{n}", "answer": "3"} for n in range(3)], "only titles or instructions"),
        ([{"prompt": "Solve the problem step by step.", "image": "a.png"}], "only titles or instructions"),
        ([{"problem": " ", "answer": "3"}] * 3, "no problems were found"),
        ([{"question": "What is the shaded area?", "answer": n} for n in range(3)], "the same text in every record"),
        ([{"answer": "3", "level": 2}], "Its fields are: answer, level"),
        ([{"problem": PROBLEMS[0]}, {"problem": 3, "question": "2024-I-3"}], "at row 2"),
        ([{"problem": PROBLEMS[0]}, {"solution": "What is it? It is 3."}], "at row 2"),
    ],
)
def test_a_file_that_would_leave_problems_unguarded_is_refused(evaluation, cause):
    with pytest.raises(CurateError, match=cause):
        leaked(evaluation)


def test_too_many_problems_are_refused_over_all_files():
    filler = "and so on " * 2000
    files = [write(f"{name}.jsonl", [{"problem": f"Is {n} odd, {filler}?"} for n in range(40)]) for name in range(60)]
    train = write("train.jsonl", [record(1)])
    curate(train, "out", eval=files[:1], memory="128MiB")
    with pytest.raises(CurateError, match=r"is full after [\d,]+ of them.*Raise --memory"):
        curate(train, "more", eval=files, memory="128MiB")


@needs_shared
@pytest.mark.parametrize(
    ("case", "file", "count"),
    [
        ("leak-eval-chatml", "eval", 6),
        ("leak-eval-field-is-a-label", "eval", 3),
        ("leak-eval-holds-solution", "eval", 1),
        ("split-body-question", "split", 0),
    ],
)
def test_reported_cases(case, file, count):
    folder = SHARED / "cases" / case
    run(folder / "train.jsonl", "-o", "out", "--eval", folder / f"{file}.jsonl")
    assert len(Result().rejects) == count
