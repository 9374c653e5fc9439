"""Evaluation problems in the guises in which other sets have them, through a whole build."""

import pytest

from tests.rules.test_leaks import BAKERY
from tests.support import curated, record, write

SHORT = [r"Simplify $\sqrt{578}$.", "Evaluate $(3+2i)5-7i$", "How many divisors does 324 have?"]


def leaked(rows, *files):
    """The rows that go. Each is a problem, or a problem and its label."""
    rows = [record(at, *([row] if isinstance(row, str) else row)) for at, row in enumerate(rows)]
    files = [write(f"benchmark{at}", file) for at, file in enumerate(files)]
    return [int(reject["id"]) for reject in curated([*rows, record(99)], eval=files).rejects]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "wrapper",
    [
        "@ Return your final answer within \\boxed{}, after taking modulo 1000.",
        "Реши задачу: @ Ответ запиши в \\boxed{}",
        "Resuelve el siguiente problema: @",
        "@\n\nThink for # tokens.",
    ],
)
def test_a_wrapper_that_nothing_recognises(wrapper, count):
    wrapped = [wrapper.replace("@", text).replace("#", str(900 + 17 * at)) for at, text in enumerate(SHORT[:count])]
    assert leaked(SHORT[:count], [{"problem": text} for text in wrapped]) == list(range(count))
    assert leaked(wrapped, [{"problem": text} for text in SHORT]) == list(range(count))


def test_a_dash_after_a_closed_formula_is_no_minus():
    assert leaked([f"Task 3 - {text} - 5 marks" for text in SHORT], [{"problem": text} for text in SHORT]) == [0, 1, 2]


def test_capitals_are_still_words():
    assert leaked([BAKERY.upper().replace("HOW MANY", "Find the")], [{"problem": BAKERY}]) == [0]


def test_options_hide_nothing():
    rows = [(text.rstrip(".?") + " (A) 6 (B) 81 (C) 95 (D) 12", "C") for text in SHORT]
    assert leaked(rows, [{"problem": text, "answer": "95"} for text in SHORT]) == [0, 1, 2]


def test_the_form_of_the_answer_is_no_part_of_the_givens():
    asked = "What power of 9 is equal to 27?"
    rows = [(asked, "3/2"), (f"{asked} It is m/n; give m+n.", "5"), ("What power of 9 is equal to 81?", "2")]
    assert leaked(rows, [{"problem": f"{asked} Express your answer as a common fraction."}]) == [0, 1]


def test_a_problem_that_is_asked_backwards():
    backwards = BAKERY.replace("15", "x") + " If the answer to that is 270, what is x?"
    rows = [(backwards, "15"), (backwards.replace("270", "280"), "20")]
    assert leaked(rows, [{"question": BAKERY, "answer": "144 + 126\n#### 270"}]) == [0]


def test_another_file_takes_no_clue_away():
    known = "In triangle $ABC$, $AB=5$, $BC=9$ and $AC=10$. The tangents at $B$ and $C$ meet in $D$. Find $AD$."
    retold = ("三角形 $ABC$ 中，$AB=5$，$BC=9$，$AC=10$，外接圆在 $B$、$C$ 处的切线交于 $D$，求 $AD$。", "325/22")
    others = [
        {"problem": f"A shop sells 5, 9 and 10 of {n} things. How many stay?", "answer": "1"} for n in range(30, 60)
    ]
    assert leaked([retold], [{"problem": known, "answer": "325/22"}], others) == [0]


def test_a_second_language_and_an_earlier_turn_are_guarded():
    english, first = "What is the sum of the first ten primes?", "What is the product of 38 and 47?"
    turns = [("user", first), ("assistant", "1786"), ("user", "What is that times 7?")]
    chat = [{"prompt": [{"role": role, "content": text} for role, text in turns]}]
    assert leaked([english, first], [{"question": "前十个素数的和是多少？", "question_en": english}], chat) == [0, 1]
