import random

import pyarrow as pa
import pytest

from stream_curate.rules.fitness import cues
from stream_curate.rules.fitness.finder import unfit_kinds
from stream_curate.rules.fitness.kinds import KINDS
from stream_curate.rules.labels.scorers import Scorer
from tests.benchmarks.fitness import labelled_rows, verdicts
from tests.shared import needs_shared

EXAMPLES = {
    "multiple_choice": [
        ("Which of these is prime? A. 21 B. 23 C. 25 D. 27. Answer with the letter of the option.", "23"),
        (r"What is $2^3$? $\textbf{(A) }6\qquad\textbf{(B) }8\qquad\textbf{(C) }9$", "8"),
        (r"What is $2^3$? $(\mathrm{A})\ 6 \quad (\mathrm{B})\ 8 \quad (\mathrm{C})\ 9 \quad (\mathrm{D})\ 5$", "8"),
        ("The value of $2^3$ is ( )\nA: $6$\nB: $8$\nC: $9$\nD: $5$", "8"),
        ("The value of $2^3$ is\n\n$A.$ $6$\n$B.$ $8$\n$C.$ $9$\n$D.$ $5$", "8"),
        ("The sum is ( )<br/>A．3<br/>B．4<br/>C．5<br/>D．6", "4"),
        ("a train runs 60 km in 2 hours . what is its speed ? a ) 20 , b ) 30 , c ) 40 , d ) 50 , e ) 60", "30"),
        ("How many are left?\nA 9\nB 11\nC 12\nD 16\nE 19", "11"),
        ("方程的解有（　）A、1个B、2个C、3个D、4个", "2"),
        ("计算2+3的结果是（）A.4B.5C.6D.7", "5"),
        ("Which of the following is prime: 21, 23, 25?", "23"),
        ("The value of $2^3$ is ( )", "B"),
        ("A fair die is rolled. The true claims are", "ACD"),
        ("The value of $2^3$ is", r"\textbf{(B)}\ 8"),
        ("其中正确的序号是____。", "①③"),
    ],
    "missing_options": [
        ("Which of the following is closest to 7?", r"\sqrt{50}"),
        ("Among the following functions, the one that is even is ( )", "y=x^2"),
        ("下列函数中，是偶函数的是（ ）", "y=x^2"),
    ],
    "yes_no": [
        ("Is 91 prime?", "No"),
        ("Decide whether every group of order 9 is abelian.", r"\text{Yes}"),
        ("Every square is even.", "false"),
        ("91是质数吗？", "不是"),
        ("Nine coins lie in a row. Is it possible to turn them all over in pairs?", "0"),
    ],
    "proof": [
        ("Show that the square of an odd number is odd.", "proof"),
        ("Let $a, b > 0$. Prove that $a/b + b/a \\ge 2$.", "2"),
        ("Given $n > 1$, prove: $n^2 > n$.", "n^2>n"),
        ("已知a>0，求证：a+1/a≥2。", "2"),
    ],
    "needs_figure": [
        ("Find the area of the shaded part.", "12"),
        ("How many triangles are in the figure below?", "13"),
        ("Find $x$.\n![](https://example.org/a/2024_05_06.jpg?height=200&width=310&top_left_y=1040)", "40"),
        ("The scores are in the table below. What is their median?", "7"),
        (r"As shown in the figure, $AB \parallel CD$ and $\angle 1 = 40^\circ$. Find $\angle 2$.", "140"),
        ("执行如图所示的程序框图，输出的S是多少？", "15"),
    ],
    "multi_part": [
        ("Let $f(x)=x^2-2x$.\n(1) Find $f(3)$;\n(2) If $f(a)=0$, find $a$.", "2"),
        ("1. How many primes are below 10?\n2. How many are below 20?", "8"),
        ("Let $f(x)=x^2$. $(Ⅰ)$ Prove that $f$ is even. $(Ⅱ)$ Find its minimum.", "0"),
        ("Let $f(x)=x^2$. $($I$)$ Find $f(2)$. $($II$)$ Find its minimum.", "0"),
        ("Given that $a = 3$ and $b = 4$, find:\na) $a+b$;\nb) $ab$.", "12"),
        ("Solve the equations:<br/>$(1)x^2=4$;<br/>$(2)x^3=8$.", "2"),
        ("已知f(x)=x²。（1）求f(2)；（2）求f(x)的最小值。", "0"),
        ("A box holds 12 eggs. How many are in 3 boxes? How many boxes hold 60?", "5"),
        ("If $x=2$, then $x^2=$ ____ and $x^3=$ ____.", "8"),
        ("Find the maximum and minimum values of $x^2$ on $[1,2]$.", "4"),
        ("How many divisors has 12? Also, find their sum.", "28"),
    ],
    "answer_given": [
        (r"The number of ways is $\boxed{36}$.", "36"),
        ("How many boxes are there? Answer: 28 boxes.", "28"),
        (
            "Find $x$ if $2x=6$.\n\nSolution. We divide both sides of the equation by two, and what is left is three.",
            "3",
        ),
        ("求2+3的值。【答案】5", "5"),
    ],
    "unrewardable_label": [("What is 9 times 9?", "N/A"), ("What is half of 1?", r"\frac{1}{2")],
    None: [
        ("Find all $n$ such that: (1) $n$ is prime; (2) $n < 3$.", "2"),
        ("A number meets these conditions:\n1. It is odd.\n2. It is below 3.\nFind it.", "1"),
        ("Solve the system: $x+y=3$ (1), $x-y=1$ (2).", "(2,1)"),
        ("If $f(1)=2$ and $f(2)=5$, find $f(3)$.", "10"),
        ("$P(A)=0.1$, $P(B)=0.2$, $P(C)=0.3$ and $P(D)=0.4$. Find $P(A)+P(D)$.", "0.5"),
        ("He starts at A. He walks 3 km to B. He rides 4 km to C. He swims 1 km to D. How far has he come?", "8"),
        ("Three speak:\nA: I am first.\nB: I am last.\nC: B lies.\nHow many can be right?", "2"),
        ("Find the roots of $(x-a)(x-b)=(x-c)(x-d)$ if $a+d=b+c=4$.", "2"),
        ("Let $A$ be an idempotent matrix. Find $A^5$.", "A"),
        ("In triangle $ABC$ the angle at $C$ is right. Name the longest side.", "AB"),
        ("Solve $x^2=-1$ in real numbers.", "No solution"),
        ("Can the sum be 10? If so, find the least such $n$.", "4"),
        ("Find, with proof, the least prime.", "2"),
        ("One can show that the sum converges. Compute it.", "2"),
        ("Prove that the ratio is constant, and find it.", "2"),
        ("As shown in the figure, in triangle $ABC$, $AB=AC=5$ and $BC=6$. Find its area.", "12"),
        ("Find the shaded area in the figure. [asy] fill(unitsquare); // (1) find (2) find\n[/asy]", "1"),
        ("See the table below.\n| x | 1 | 2 |\n| y | 3 | 5 |\nFind the slope.", "2"),
        ("She tries to figure out 3 times 4. What is it?", "12"),
        ("如图，在△ABC中，AB=AC=5，BC=6，求△ABC的面积。", "12"),
        ("Find the maximum and minimum values of $x^2$ on $[1,2]$.", "4, 1"),
        ("Find the sum of the maximum and minimum values of $x^2$ on $[1,2]$.", "5"),
        ("What is the chance? The answer is in the form $m/n$. Please provide the value of $m+n$.", "5"),
        ("Fill the gaps in 2, __, 6, __, 10. What is their sum?", "12"),
        (r"What is 6 times 7? Put your answer in \boxed{}, for example \boxed{42}.", "42"),
        ("What is 6 times 7?\nAnswer:", "42"),
        ("What is 6 times 7?", "$42$"),
        ("Find the last three digits of $9^{105}$.", "049"),
    ],
}
ROWS = [(problem, label, kind) for kind, rows in EXAMPLES.items() for problem, label in rows]


def kind_of(problem, label, exempt=(), scorer=Scorer.BOXED):
    return unfit_kinds(pa.array([problem]), pa.array([label]), scorer, exempt).get(0)


@pytest.mark.parametrize(("problem", "label", "kind"), ROWS)
def test_a_row_has_its_kind(problem, label, kind):
    assert kind_of(problem, label) == kind


def test_a_verdict_does_not_depend_on_the_batch():
    assert list(EXAMPLES) == [*KINDS, None]
    rows = random.Random(0).choices(ROWS, k=500)
    problems, labels, kinds = (pa.array(column)[7:] for column in zip(*rows, strict=True))
    expected = {position: kind for position, kind in enumerate(kinds.to_pylist()) if kind}
    assert list(unfit_kinds(problems, labels, Scorer.BOXED).items()) == list(expected.items())
    assert unfit_kinds(problems, labels, Scorer.BOXED, KINDS) == {}
    assert unfit_kinds(problems[:0], labels[:0], None) == {}


@pytest.mark.parametrize("kind", KINDS)
def test_an_exempt_kind_stays_unless_the_row_is_of_another_too(kind):
    others = {(label, kind_of(problem, label, [kind])) for problem, label in EXAMPLES[kind]}
    assert {pair for pair in others if pair[1]} == ({("proof", "unrewardable_label")} if kind == "proof" else set())


def test_a_label_is_unrewardable_only_for_its_scorer():
    assert [kind_of("Halve 1.", "1/2", (), scorer) for scorer in (Scorer.GSM8K, Scorer.BOXED, None)] == [
        "unrewardable_label",
        None,
        None,
    ]
    assert kind_of("Halve 1.", "nan", (), None) == "unrewardable_label"


@pytest.mark.parametrize("chunk", [5, 1 << 16])
def test_cues_are_found_exactly_where_a_text_holds_them(chunk, monkeypatch):
    monkeypatch.setattr(cues, "CHUNK_BYTES", chunk)
    draw = random.Random(1)

    def text(least, most):
        return "".join(draw.choices(["a", "A", "e", " ", "图"], [8, 1, 2, 1, 1], k=draw.randint(least, most)))

    groups = [[text(2, 5), text(2, 5)] for _ in range(40)] + [["a" * 9], ["a" * 15 + "e"]]
    texts = [text(0, 30) for _ in range(600)] + ["a" * 15, "e", "a" * 15 + "e"]
    expected = [sum(any(cue in one for cue in group) << bit for bit, group in enumerate(groups)) for one in texts]
    assert cues.Cues(groups).found_in(pa.array(texts)[3:]).tolist() == expected[3:]


def test_a_huge_problem_is_judged_by_its_ends():
    assert kind_of("(A) (1) ?__ [asy][/asy] " * 100_000 + "What is it? A. 1 B. 2 C. 3 D. 4", "2") == "multiple_choice"


@needs_shared
def test_most_unfit_rows_go_and_few_fit_ones():
    rows = labelled_rows(held_out=False)
    dropped = {True: [], False: []}
    for row, kind in zip(rows, verdicts(rows), strict=True):
        dropped[row["label"] == "fit"].append(kind is not None)
    assert sum(dropped[False]) >= 0.85 * len(dropped[False])
    assert sum(dropped[True]) <= 0.05 * len(dropped[True])
