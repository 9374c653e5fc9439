import random
import subprocess
import sys
import tracemalloc
from collections import Counter

import pytest

from stream_curate.model.evals import EvalProblem
from stream_curate.rules.leaks.finder import LeakFinder
from stream_curate.rules.leaks.memory import memory_needed
from tests.benchmarks import leaks as benchmark
from tests.benchmarks.leaks import dropped, find, without_answers
from tests.rules.variations import DIFFERENT, SAME, SPELLINGS, TEMPLATES, WRAPPERS
from tests.shared import ROOT, SHARED, needs_shared
from tests.support import build, lines_in, record, write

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
LAMPS = (
    "A row of 1729 lamps is dark. In one move Ilse picks a lamp and switches it together with both its neighbours. "
    "Determine the least number of moves that she needs in order to light exactly 400 lamps."
)
COIN = "A fair coin is tossed 9 times in a row. What is the probability that exactly 4 of the tosses show heads?"
ANSWERS = {
    POWER: "1024.0",
    "What is $17!$?": "355687428096000",
    LADDER: r"$\frac{31}{4}$",
    BAKERY: "144 + 126 = 270\n#### 270",
    SHADED: "5",
    CHINESE: "20",
    CHINESE_PROSE: "3",
    LAMPS: "134",
    COIN: r"\frac{63}{256}",
}
NOISE = [
    *"${}()[]\\^_-+*=.,?!\n\f\t 01ax½²求é\u200b",
    "\\frac",
    "[asy]",
    "\\(",
    "find ",
    "(A)",
    "\\begin{",
    "...",
    "form ",
]


def problems_of(texts, answers=None):
    return [EvalProblem("own.json", row, text, answers and answers[text]) for row, text in enumerate(texts, 1)]


PROBLEMS = problems_of(ANSWERS, ANSWERS)
FINDER = LeakFinder(PROBLEMS)
BLIND = LeakFinder(without_answers(PROBLEMS))


def match_of(text, answer="987", finder=FINDER):
    return next(iter(find(finder, [(text, answer)])), None)


def leaks(text, answer="987", finder=FINDER):
    return dropped(finder, [(text, answer)])[0]


def is_leak_of(problem, row):
    return leaks(row, finder=LeakFinder(problems_of([problem])))


def varied(vary, seed):
    rng = random.Random(seed)
    return [(problem, text) for problem in PROBLEMS if (text := vary(problem.text, rng)) and text != problem.text]


@pytest.mark.parametrize("make", [*TEMPLATES.values(), lambda rng: (f"{rng.randrange(99)}+{rng.randrange(99)}", "1")])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_set_used_as_its_own_evaluation_loses_every_row(make, wrapper):
    """ "A row whose problem equals an evaluation problem, apart from spelling, always goes." """
    rng = random.Random(wrapper)
    texts = [*dict(make(rng) for _ in range(60)), *ANSWERS]
    rows = [(wrapper.replace("@", SAME[rng.choice(SPELLINGS)](text, rng)), "987") for text in texts]
    assert [
        row for row, gone in zip(rows, dropped(LeakFinder(problems_of(texts)), rows), strict=True) if not gone
    ] == []


def test_any_text_at_all_is_a_leak_of_itself():
    rng = random.Random(4)
    texts = ["".join(rng.choices(NOISE, k=rng.randrange(1, 30))) for _ in range(1000)]
    finder = LeakFinder(problems_of(texts, {text: text for text in texts}))
    assert all(dropped(finder, [(text, text) for text in texts]))
    assert all(0 <= match.score <= 1 for match in find(finder, [(text[1:] + "x", text) for text in texts]))
    assert find(LeakFinder([]), [("x", "1")]) == find(FINDER, []) == []


@pytest.mark.parametrize("digits", [9, 1])
def test_a_copy_is_found_at_any_length(digits):
    rng = random.Random(5)
    text = "Add " + ", ".join(str(rng.randint(1, digits)) for _ in range(150_000)) + "."
    finder = LeakFinder(problems_of([text]))
    assert dropped(finder, [(text, "1"), (f"Task 7: {text.replace(', ', ',')} Go.", "1")]) == [True, True]


@pytest.mark.parametrize("name", SAME)
def test_a_varied_problem_is_a_leak(name):
    for problem, text in varied(SAME[name], 1):
        for finder in (FINDER, BLIND, LeakFinder([problem])):
            match = match_of(text, problem.answer, finder)
            assert match and match.leak and match.problem.row == problem.row, text


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_problem_with_another_given_stays_whatever_its_answer(name):
    for seed in range(3):
        for problem, text in varied(DIFFERENT[name], seed):
            assert not (leaks(text, problem.answer) or leaks(text) or leaks(text, finder=BLIND)), text


@pytest.mark.parametrize(
    "text",
    [
        "What is 2¹⁰?",
        "Find the value of $2^{10}$. Put your final answer in \\boxed{}.",
        "Compute $2^{10}$.\n$\\textbf{(A) }20\\quad\\textbf{(B) }100\\quad\\textbf{(C) }512\\quad\\textbf{(D) }1024$",
        LADDER.replace(r"\frac{x + 7}{y}", "(x+7)/y"),
        LADDER.replace("\\", "\\\\"),
        LADDER[:-3].replace("Find the", "The") + r"\] can be written as $\frac{m}{n}$ in lowest terms. Find $m+n$.",
        BAKERY.replace("How many dollars does she take in", "How many rolls does she bake"),
        BAKERY.replace("Noor", "Piet").replace("she", "he").replace("rolls", "pies"),
        "已知函数f(x)=x²−6x+13,则函数在区间[1,7]上的最大值是多少?",
        "（2021年联赛）" + CHINESE_PROSE.replace("三十", "30") + "请逐步推理，并给出最终答案。",
    ],
)
def test_leaks_that_need_no_answer(text):
    assert leaks(text)
    assert leaks(text, finder=BLIND)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Ilse wants exactly 400 out of 1729 bulbs lit, and can toggle three in a line. How few moves will do?", "134"),
        ("一排1729盏灯全灭。每次操作可改变一盏灯及其两侧的灯的状态。要恰好点亮400盏灯，最少需要多少次操作？", "134"),
        (
            "Noor cuit 48 pains lundi, vendus 3 $ pièce, puis 15 de plus mardi, vendus 2 $. Combien gagne-t-elle ?",
            "270",
        ),
        (r"正实数 $x,y$ 满足 $xy=18$，$x\le 2y$，$\frac{x+7}{y}+\pi x^2$ 的最小值为 $\frac{m}{n}$，求 $m+n$。", "35"),
        ("Find the maximum of $f(x)=x^2-6x+13$ on the interval $[1,7]$.", "20"),
    ],
)
def test_retellings_and_translations_with_the_same_answer(text, answer):
    assert leaks(text, answer)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Compute $2^{10} + 1$.", "1025"),
        ("Compute $3 - 2^{10}$.", "1024"),
        ("Compute $2^{100}$.", "1024"),
        ("Compute $210$.", "210"),
        ("What is $17!/15!$?", "272"),
        ("What is $17$?", "17"),
        (BAKERY.replace("48", "@").replace("15", "48").replace("@", "15"), "270"),
        (BAKERY.replace("more", "fewer"), "210"),
        (SHADED.replace("O,3", "O,4"), "6"),
        (CHINESE_PROSE.replace("三十", "五十"), "3"),
        ("A pond holds 1729 fish, of which 400 are carp. What fraction are trout?", "0"),
    ],
)
def test_different_problems_stay(text, answer):
    assert not leaks(text, answer)
    assert not leaks(text, answer, BLIND)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Solve $2x+3=11$.", "Solve $2(x+3)=11$."),
        (r"Solve $\sqrt{x+9}=14$.", r"Solve $\sqrt{x}+9=14$."),
        ("Find the largest prime factor of $2^{10}-1$.", "Find the largest prime factor of $2^{10-1}$."),
        ("What is 12 times 31", "What is 12 times 31 plus 4"),
        ("17 + 25", "3 * 17 + 25"),
        ("3 + 4 + 5 + 6 + 7", "13 + 4 + 5 + 6 + 7"),
        ("True and not False is", "not True and not False is"),
    ],
)
def test_another_grouping_or_a_longer_expression_is_another_problem(one, other):
    assert not is_leak_of(one, other)
    assert not is_leak_of(other, one)


@pytest.mark.parametrize(
    "ending",
    [
        " The answer can be written as $m/n$ with $m$ and $n$ relatively prime. What is $m+n$?",
        r" There are $\binom{9}{4}=126$ ways out of $2^9=512$, which gives $\boxed{63/256}$.",
    ],
)
def test_either_text_may_have_more_at_its_end(ending):
    assert is_leak_of(COIN + ending, COIN)
    assert is_leak_of(COIN, COIN + ending)


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("count", [30, 250])
def test_a_templated_set_keeps_the_rows_with_other_values(name, count):
    problems, rows = benchmark.templated(TEMPLATES[name], count, seed=2)
    assert sum(dropped(LeakFinder(problems), rows[:200])) <= 4
    if name != "sorting":  # Without an answer, another word cannot be told from a rewording.
        assert sum(dropped(LeakFinder(without_answers(problems)), rows[:200])) <= 4


def test_a_reworded_row_from_a_template_is_found_by_its_values():
    problems, _ = benchmark.templated(TEMPLATES["determinant"], 250)
    rows = [(problem.text.replace("Compute", "What is").replace("pmatrix", "bmatrix"), "0") for problem in problems]
    assert all(dropped(LeakFinder(problems), rows))


@pytest.mark.parametrize("text", [BAKERY, "Which regular polygons can tile the plane on their own, edge to edge?"])
def test_a_problem_in_many_files_does_not_become_stock(text):
    finder = LeakFinder(problems_of([text] * 40))
    assert leaks(text.replace("on ", "upon ", 1), finder=finder)


def test_a_close_call_is_reported_and_an_unrelated_row_is_not():
    match = match_of(BAKERY.replace("48", "52"))
    assert match and not match.leak and match.problem.text == BAKERY and 0.8 <= match.score < 1
    assert match_of("How many primes are less than 50?") is None


def test_the_best_of_several_matches_wins():
    match = match_of(BAKERY, finder=LeakFinder(problems_of([BAKERY.replace("48", str(n)) for n in range(1, 200)])))
    assert (match.problem.row, match.score, match.leak) == (48, 1.0, True)


def test_a_result_does_not_depend_on_the_batch():
    rng = random.Random(3)
    rows = [(text, problem.answer) for vary in (SAME | DIFFERENT).values() for problem, text in varied(vary, 3)]
    rows += [("", ""), ("Compute $2^{1", ""), ("0}$.", ""), ("\0\\", ""), ("x " * 9000, ""), ("1,", ""), ("729", "")]
    rng.shuffle(rows)
    together = [(m.position, m.problem, m.score, m.leak) for m in find(FINDER, rows)]
    assert together == [(at, m.problem, m.score, m.leak) for at, row in enumerate(rows) if (m := match_of(*row))]


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_retelling_inside_a_huge_row_is_found_in_bounded_memory():
    padding = "Some unrelated remark about the weather. " * 25_000
    rows = [(padding + LAMPS.replace("picks", "chooses") + " " + padding, "1")]
    matches, peak = peak_of(lambda: find(LeakFinder(PROBLEMS), rows))
    assert [(match.problem.text, match.leak) for match in matches] == [(LAMPS, True)]
    assert peak < memory_needed(len(PROBLEMS), 1_000) + 4 * len(rows[0][0])


@pytest.mark.parametrize("name", ["arithmetic", "story", "long_list"])
def test_the_estimate_of_memory_covers_the_peak(name):
    problems, rows = benchmark.templated(TEMPLATES[name], 8000)
    _, peak = peak_of(lambda: find(LeakFinder(problems), rows[:50]))
    assert peak < memory_needed(len(problems), sum(len(problem.text) for problem in problems))


def test_the_estimate_loads_no_large_library():
    code = "import sys, stream_curate.rules.leaks.memory; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_build_rejects_the_leak_and_lists_the_close_call():
    write("eval.jsonl", [{"problem": BAKERY, "answer": "270"}])
    rows = [record(1, BAKERY.replace("Noor", "Piet")), record(2, BAKERY.replace("48", "52")), record(3)]
    result = build(rows, "--eval", "eval.jsonl")
    assert (result.ids, result.reasons) == (["2", "3"], {1: "contaminated"})
    assert len(lines_in(result.folder / "near_matches.jsonl")) == 1


@needs_shared
@pytest.mark.parametrize(
    ("case", "count"),
    [("diagram-in-middle", 1), ("templated", 250), ("eval-holds-solution", 1), ("small-transcription", 4)],
)
def test_the_cases(case, count):
    folder = SHARED / "cases" / f"leak-{case}"
    result = build((folder / "train.jsonl").read_bytes(), "--eval", folder / "eval.jsonl")
    assert Counter(result.reasons.values())["contaminated"] == count


@needs_shared
def test_the_labelled_leaks():
    found = list(benchmark.known_leaks(LeakFinder(benchmark.eval_problems())))
    counts, gone = Counter(row[:2] for row in found), Counter(row[:2] for row in found if row[4])
    for group, least in {("leak_rows", "leak"): 0.98, ("leak_rows", "retold"): 0.75, ("leak_pairs", "leak"): 1}.items():
        assert gone[group] >= least * counts[group] > 0
