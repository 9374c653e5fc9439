import random
import tracemalloc

import pytest

from stream_curate.rules.leaks.answer_forms import Agreement, agreement
from stream_curate.rules.leaks.finder import EvalProblem, LeakFinder, memory_needed
from stream_curate.rules.leaks.likeness import judge
from stream_curate.rules.leaks.statement import parse
from tests.benchmarks import leaks as benchmark
from tests.rules.variations import DIFFERENT, SAME
from tests.shared import needs_shared

POWER = "Compute $2^{10}$."
LADDER = (
    r"Let $x$ and $y$ be positive real numbers such that $xy = 18$ and $x \le 2y$. "
    r"Find the smallest value of \[\frac{x + 7}{y} + \pi \cdot x^2.\]"
)
BAKERY = (
    "Noor bakes 48 rolls on Monday and sells them for $3 each. On Tuesday she bakes 15 more rolls than on Monday "
    "and sells them for $2 each. How many dollars does she take in?"
)
SHADED = "The figure shows a square and a circle. What is the area of the shaded region? [asy]draw(circle(O,3));[/asy]"
CHINESE = "已知函数 $f(x)=x^2-6x+13$，求函数在区间 $[1,7]$ 上的最大值。"
CHINESE_PROSE = "甲乙两人同时从相距三十千米的两地相向而行，甲每小时走四千米，乙每小时走六千米，几小时后两人相遇？"
TOKENS = (
    "A row of 1729 lamps is dark. In one move Ilse picks a lamp and switches it together with both its neighbours. "
    "Determine the least number of moves that she needs in order to light exactly 400 lamps."
)
ANSWERS = {
    POWER: "1024.0",
    "What is $7!$?": "5040",
    LADDER: r"$\frac{31}{4}$",
    BAKERY: "144 + 126 = 270\n#### 270",
    SHADED: "5",
    CHINESE: "20",
    CHINESE_PROSE: "3",
    TOKENS: "134",
}
PROBLEMS = [EvalProblem("own.json", row, *entry) for row, entry in enumerate(ANSWERS.items(), 1)]
FINDER = LeakFinder(PROBLEMS)
BLIND = LeakFinder(benchmark.without_answers(PROBLEMS))


def find(text, answer="987", finder=FINDER):
    return next(iter(benchmark.find(finder, [(text, answer)])), None)


def leaks(text, answer="987", finder=FINDER):
    match = find(text, answer, finder)
    return match is not None and match.leak


@pytest.mark.parametrize("name", SAME)
def test_a_varied_problem_is_a_leak(name):
    for problem, text in benchmark.varied(PROBLEMS, SAME[name], random.Random(1)):
        for finder in (FINDER, BLIND, LeakFinder([problem])):
            match = find(text, problem.answer, finder)
            assert match and match.leak and match.problem.row == problem.row, text


@pytest.mark.parametrize("name", DIFFERENT)
def test_another_problem_from_the_template_stays_whatever_its_answer(name):
    for seed in range(3):
        for problem, text in benchmark.varied(PROBLEMS, DIFFERENT[name], random.Random(seed)):
            assert not (leaks(text, problem.answer) or leaks(text) or leaks(text, finder=BLIND)), text


@pytest.mark.parametrize(
    "text",
    [
        "What is 2¹⁰?",
        "Evaluate \\(2^{10}\\)",
        "Find the value of $2^{10}$. Put your final answer in \\boxed{}.",
        "Problem 4: compute 2^10",
        "Compute $2^{10}$.\n$\\textbf{(A) }20\\quad\\textbf{(B) }100\\quad\\textbf{(C) }512\\quad\\textbf{(D) }1024$",
        "Compute $7!$.",
        LADDER.replace("\\frac", " rac"),
        LADDER.replace(r"\frac{x + 7}{y}", "(x+7)/y"),
        LADDER[:-3].replace("Find the", "The") + r"\] can be written as $\frac{m}{n}$ in lowest terms. Find $m+n$.",
        "已知函数f(x)=x²−6x+13,则函数在区间[1,7]上的最大值是多少?",
        "（2021年联赛）" + CHINESE_PROSE + "请逐步推理，并给出最终答案。",
    ],
)
def test_leaks_that_need_no_answer(text):
    assert leaks(text)
    assert leaks(text, finder=BLIND)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Compute $2^{10} + 1$.", "1025"),
        ("Compute $2^{10} \\cdot 1$.", "1024"),
        ("Compute $3 - 2^{10}$.", "1024"),
        ("Compute $2^{100}$.", "1024"),
        ("Compute $210$.", "210"),
        ("Compute $2^{10}$ modulo 7.", "2"),
        ("Compute the units digit of $2^{10}$.", "4"),
        ("How many divisors does $2^{10}$ have?", "11"),
        ("What is $7!/5!$?", "42"),
        ("What is $7$?", "7"),
        (BAKERY.replace("How many dollars does she take in", "How many rolls does she bake"), "111"),
        (BAKERY.replace("48", "@").replace("15", "48").replace("@", "15"), "270"),
        (SHADED.replace("O,3", "O,4"), "6"),
        (CHINESE.replace("最大", "最小"), "20"),
        (CHINESE_PROSE.replace("三十", "五十"), "3"),
    ],
)
def test_different_problems_stay(text, answer):
    assert not leaks(text, answer)
    assert not leaks(text, answer, BLIND)


def is_leak_of(problem, row, answer=None, row_answer="987"):
    return leaks(row, row_answer, LeakFinder([EvalProblem("own.json", 1, problem, answer)]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"Evaluate $\log_264$. Proposed by Evan Chen", r"Evaluate $\log_264$."),
        ("Question: What is $7!$?\nAnswer:", "What is $7!$?"),
        (r"Compute $\frac{3}{8} \times \sqrt{5}$.", r"Compute $\\frac{3}{8} \\times \\sqrt{5}$."),
        ("Let $x = 17$.\nSquare $x+4$.", r"Let $x = 17$.\nSquare $x+4$."),
        ("Simplify\n\\[\\frac{91}{7}.\\]", r"Simplify\n\\[\\frac{91}{7}.\\]"),
        (r"Compute $\binom{10}{3}$.", r"Compute ${10 \choose 3}$."),
        (r"Compute $\dbinom{n+1}{2^{3}}$.", r"Compute $n+1 \choose 2^{3}$."),
        (r"Simplify $\frac{x^2+8}{x+1}$.", r"Simplify ${x^2+8 \over x+1}$."),
        (r"Compute $18 \times 0.5 + 0.25$.", r"Compute $18 \times .5 + .25$."),
        ("Find the units digit of $7^{2023}$.", "Find the units digit of <i>7</i><sup>2023</sup>."),
        ("笼子里有鸡和兔共35个头，194只脚，鸡有多少只？", "笼子里有鸡和兔共三十五个头，一百九十四只脚，鸡有多少只？"),
        ("Solve $(2x+3)=11$.", "Solve $2x+3=11$."),
    ],
)
def test_either_text_may_have_the_other_spelling(one, other):
    assert is_leak_of(one, other)
    assert is_leak_of(other, one)


def test_an_equation_may_come_before_or_after_its_unknown():
    one, other = "Solve for $x$: $2x+3=11$.", "If $2x+3=11$, find $x$."
    assert is_leak_of(one, other, "4", "4")
    assert is_leak_of(other, one, "4", "4")
    assert not is_leak_of(one, "If $2x+3=11$, find $x^2$.", "4", "16")
    assert not is_leak_of(one, "If $2x+3=11$, find $2x$.")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            r"Find the minimum of $\frac{x^2+8}{x+1}$ over all positive real numbers $x$ below 100.",
            r"Find the minimum of $x^2+\frac{8}{x}+1$ over all positive real numbers $x$ below 100.",
        ),
        ("Solve $2x+3=11$.", "Solve $2(x+3)=11$."),
        (r"Compute $(3+4)\times 5 - 6$.", r"Compute $3+4\times (5 - 6)$."),
        (r"Solve $\sqrt{x+9}=14$.", r"Solve $\sqrt{x}+9=14$."),
        ("Find the largest prime factor of $2^{10}-1$.", "Find the largest prime factor of $2^{10-1}$."),
        ("Solve $2^{n+1}=64$.", "Solve $2^n+1=64$."),
    ],
)
def test_another_grouping_is_another_problem(one, other):
    for answer in (None, "4"):
        assert not is_leak_of(one, other, answer)
        assert not is_leak_of(other, one, answer)


def test_the_evaluation_problem_may_be_the_one_that_asks_for_an_integer():
    text = "A fair coin is tossed 9 times. What is the probability that exactly 4 tosses show heads?"
    converted = f"{text} The answer can be written as $m/n$ with $m$ and $n$ relatively prime. What is $m+n$?"
    assert leaks(text, "63/256", LeakFinder([EvalProblem("own.json", 1, converted, "319")]))


def test_a_paraphrase_needs_the_same_rare_answer():
    text = (
        "There are 1729 lamps in a row, all dark at first. A move consists of choosing a lamp and toggling it and "
        "its neighbours. Ilse wants to light exactly 400 lamps. What is the least number of moves required?"
    )
    assert leaks(text, "134")
    assert not leaks(text, "135")


def test_a_close_call_is_reported_and_an_unrelated_row_is_not():
    match = find(BAKERY.replace("48", "52"))
    assert match and not match.leak and match.problem.text == BAKERY and 0.8 <= match.score < 1
    assert find("How many primes are less than 50?") is None


def test_the_best_of_several_matches_wins():
    problems = [EvalProblem("own.json", n, BAKERY.replace("48", str(n)), None) for n in range(1, 200)]
    match = find(BAKERY, finder=LeakFinder(problems))
    assert (match.problem.row, match.score, match.leak) == (48, 1.0, True)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("142.0", "142", Agreement.SAME),
        ("033", "33", Agreement.SAME),
        ("$\\frac12$", "0.5", Agreement.SAME),
        ("9 * 2 = 18\n#### 1,800", "\\$1800", Agreement.SAME),
        ("['$k=1$']", "1", Agreement.SAME),
        ("-3", "3", Agreement.DIFFERENT),
        ("1/0", "2", Agreement.UNKNOWN),
        (None, "2", Agreement.UNKNOWN),
    ],
)
def test_answers_agree_in_any_form(one, other, expected):
    assert agreement(one, other) is expected


def varied_rows(seed):
    rng = random.Random(seed)
    cases = [case for vary in (SAME | DIFFERENT).values() for case in benchmark.varied(PROBLEMS, vary, rng)]
    return [(text, problem.answer) for problem, text in cases]


def test_the_filter_loses_nothing_that_brute_force_finds():
    statements = [parse(problem.text) for problem in PROBLEMS]
    for text, answer in varied_rows(2):
        row = parse(text)
        verdicts = [judge(s, row, agreement(p.answer, answer)) for p, s in zip(PROBLEMS, statements, strict=True)]
        assert leaks(text, answer) == any(verdict and verdict.leak for verdict in verdicts), text


def test_a_result_does_not_depend_on_the_batch():
    rows = [*varied_rows(3), ("", ""), ("Compute $2^{1", ""), ("0}$.", ""), ("\0\\", ""), ("x " * 9000, "")]
    random.Random(3).shuffle(rows)
    together = [(m.position, m.problem, m.score, m.leak) for m in benchmark.find(FINDER, rows)]
    alone = [(i, m.problem, m.score, m.leak) for i, row in enumerate(rows) if (m := find(*row))]
    assert together == alone


def test_any_text_is_accepted_on_either_side():
    rng = random.Random(4)
    pieces = [*"${}()[]\\^_-+*=.,?!\n\f\t 01ax½²求é\u200b", "\\frac", "[asy]", "\\(", "find ", "(A)", "\\begin{", "..."]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(300)]
    finder = LeakFinder([EvalProblem("noise", row, text, text) for row, text in enumerate(texts)])
    assert all(0 <= match.score <= 1 for match in benchmark.find(finder, [(text, text) for text in texts]))
    assert LeakFinder([]).find([b"x"], [b"1"]) == FINDER.find([], []) == []


def test_a_leak_inside_a_huge_row_is_found_in_bounded_memory():
    padding = "Some unrelated remark about the weather. " * 25_000
    row = f"{padding}{TOKENS} {padding}".encode()
    tracemalloc.start()
    try:
        matches = LeakFinder(PROBLEMS).find([row], [b"1"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [(match.problem.text, match.leak) for match in matches] == [(TOKENS, True)]
    assert peak < memory_needed(len(PROBLEMS), 1_000)


@needs_shared
def test_the_labelled_pairs():
    dropped = [pair["label"] for pair, drop in benchmark.dropped_pairs(benchmark.eval_problems()) if drop]
    assert dropped.count("leak") >= 30
    assert dropped.count("different") <= 2
