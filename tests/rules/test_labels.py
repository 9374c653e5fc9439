import json
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from stream_curate.rules.labels import doubts as labels
from stream_curate.rules.labels import markup as label_markup
from stream_curate.rules.labels import numbers as label_numbers
from stream_curate.rules.labels.doubts import Doubt, decayed_escapes, doubtful_labels
from stream_curate.rules.labels.repairs import repaired_answers
from stream_curate.rules.labels.scorers import Scorer
from stream_curate.text import escapes
from tests.shared import ROOT, SHARED, needs_shared


def strings(values):
    return pa.array(values, pa.string())


def judge(label, scorer=Scorer.BOXED, problem="How many are there?"):
    doubts = doubtful_labels(strings([label]), scorer, strings([problem]))
    return doubts[0] if doubts else None


@pytest.mark.parametrize(
    ("label", "repaired"),
    [
        ("025", "25"),
        ("000", "0"),
        ("27.0", "27"),
        ("-100.00", "-100"),
        ("0.80", "0.8"),
        ("-0.0", "0"),
        ("$27$", "27"),
        ("$$27$$", "27"),
        (r"\boxed{27}", "27"),
        ("\\[\n\\boxed{\\frac{1}{2}}\n\\]", r"\frac{1}{2}"),
        (r"$\boxed{1,000}$.", "1000"),
        ("1,000", "1000"),
        ("12,441,600", "12441600"),
        (r"10,\!000", "10000"),
        (r"24{,}000\text{ feet}", r"24000\text{ feet}"),
        ("$782", r"\$782"),
        ("50%", r"50\%"),
        (r"-\frac{5}{3}.", r"-\frac{5}{3}"),
        ("Half of 4 is 2.\n#### 2", "2"),
        ("#### 72", "72"),
        ("He gets 30*45 = <<30*45=1350>>1350 dollars.\n#### 1,350", "1350"),
        (r"So the answer is $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"$\frac{4}{9}", r"\frac{4}{9}"),
        ("$1$, $2$", "1, 2"),
        ("rac{1}{2}", r"\frac{1}{2}"),
        ("2\times 3", r"2\times 3"),
        ("\u22125", "-5"),
        ("\uff15", "5"),
        ("5。", "5"),
    ],
)
def test_a_safe_repair_leaves_nothing_to_doubt(label, repaired):
    assert judge(label).repaired == repaired
    assert judge(repaired) is None


@pytest.mark.parametrize(
    "label",
    [
        "$1$ or $2$",
        r"\(a\), \(b\)",
        r"\boxed{1}, \boxed{2}",
        r"\boxed{}",
        r"\frac{1}{2",
        "{5}",
        "0110",
        "27.000",
        "['5']",
        r"2\boxed{3}",
        "The triangle is isosceles and its base is twice as long as the height",
    ],
)
def test_a_label_with_two_readings_is_listed_but_left_alone(label):
    assert judge(label).repaired is None


@pytest.mark.parametrize(
    "label",
    ["0", "100", "0.5", "1,2", "(1,000)", "1, 000", r"\$25", r"5\%", r"\{1\}", "4:40 a.m.", "0.333...", r"1\\[2pt]2"],
)
def test_an_ordinary_label_is_not_doubted(label):
    assert judge(label) is None


@pytest.mark.parametrize(
    ("label", "problem"),
    [
        ("049", "Find the last three digits of $9^{105}$."),
        ("057", "Which is drawn next from the table 77 04 74?"),
        ("049", "求末三位数。"),
        ("15,450", "The GCD and the LCM of 45 and 150 are what values?"),
        ("2,600", "How many must he buy, and how much does he make?"),
        ("110,143", "Find all such numbers."),
        ("100,010,001", "List the binary strings with one 1."),
        ("5,120", "Solve for $x$: $(x-5)(x-120)=0$."),
        ("15,120", "Find the two numbers whose sum is 135 and product is 1800."),
        ("2,100", "Which integers $n$ satisfy $n^2-102n+200=0$?"),
        ("3,125", "Give the point where the lines meet."),
        ("120,150", "Two coats cost 270 dollars, one 30 more than the other. How much is each?"),
        ("037", "Find the repetend of 1/27."),
        ("011", "Write 3 as three bits."),
        ("10.30", "When does the train arrive?"),
    ],
)
def test_the_problem_can_forbid_a_repair(label, problem):
    assert judge(label, problem=problem).repaired is None
    assert judge(f"${label}$", problem=problem).repaired == label


@pytest.mark.parametrize(
    ("label", "problem", "repaired"),
    [
        ("045", "Each cell holds a digit, and the sum is 999. Find the number of ways to fill the grid.", "45"),
        ("021", "Find the sum of the last three digits of $N$.", "21"),
        ("2,950", "Tomas sells 59 pairs for $50 each. What is his income?", "2950"),
        ("27,720", "There are many ordered pairs. What is the smallest possible value for $n$?", "27720"),
        ("1,350", "Find the sum of all values of $n$.", "1350"),
        ("1,350", "一共有多少种方法？", "1350"),
        ("So 2,950.\n#### 2,950", "What are their combined weights?", "2950"),
    ],
)
def test_only_the_question_can_forbid_a_repair(label, problem, repaired):
    assert judge(label, problem=problem).repaired == repaired


@pytest.mark.parametrize("label", ["1,050", "$1,050$", "$0110$", "$27.000$"])
def test_a_label_that_may_still_fail_does_not_count_as_repaired(label):
    assert judge(label, problem="Berechne 21:20 als Dezimalzahl.").repaired is None


@pytest.mark.parametrize("scorer", [*Scorer, None])
def test_placeholders_and_worked_solutions_trouble_every_scorer(scorer):
    for label in ["proof", "notfound", "N/A", "nan", "NaN", r"\text{Proof}", "见解析", "?"]:
        assert judge(label, scorer) == Doubt(0, "unrewardable_label", label_markup.PLACEHOLDER, None)
    assert judge("It is 1,350.\n#### 1,350", scorer).repaired == "1350"


def test_zeros_that_the_problem_asks_for_are_no_fault():
    assert judge("14.0", problem="Answer to the nearest tenth.") is None
    assert judge("3.00", problem="Round 2.996 to 2 d.p.") is None
    assert judge("3.0", problem="Round 2.96 to the nearest 0.1.") is None
    assert judge("3.0", problem="Round 2.96 to the nearest integer.").repaired == "3"
    assert judge("38.50", problem="How much do the tickets cost?") is None


@pytest.mark.parametrize(
    ("label", "scorers"),
    [
        ("025", "BOXED ANSWER_LINE GSM8K"),
        ("$27$", "BOXED GSM8K"),
        ("1,000", "BOXED GSM8K"),
        ("1,000.5", "BOXED ANSWER_LINE GSM8K"),
        (r"\(27\)", "BOXED ANSWER_LINE GSM8K"),
        (r"\boxed{n=5}", "BOXED ANSWER_LINE GSM8K SYMPY"),
        ("1,\n2", "ANSWER_LINE GSM8K"),
        (r"\\frac{1}{2}", "ANSWER_LINE GSM8K"),
        ("7" * 400, "ANSWER_LINE"),
        (r"\frac{1}{2}", "GSM8K"),
    ],
)
def test_the_verdict_depends_on_the_scorer(label, scorers):
    assert [scorer.name for scorer in Scorer if judge(label, scorer)] == scorers.split()
    assert judge(label, None) is None


def random_labels():
    parts = ["0", "1", "25", "000", ",", ".", "$", r"\$", "%", r"\%", "{", "}", r"\boxed{", r"\(", r"\)", "-", "x", "="]
    parts += [r",\!", "{,}", r"\,", "\n", "\f", "rac{", r"^\circ", " ", "\\", "\u2212", "。", "['", "']", r"\\pi"]
    parts += ["#### ", "nan", "?", r"\text{", "it is so and ", r"\fbox{", "1.0", "ext{"]
    draw = random.Random(0)
    answers = strings(["".join(draw.choices(parts, k=draw.randint(0, 5))).strip() for _ in range(20_000)])
    return answers, strings(["How many?"] * len(answers))


@pytest.mark.parametrize("scorer", [*Scorer, None])
def test_repairs_are_those_listed_and_leave_no_doubt(scorer):
    answers, problems = random_labels()
    listed = {doubt.position: doubt.repaired for doubt in doubtful_labels(answers, scorer, problems) if doubt.repaired}
    repaired = repaired_answers(answers, scorer, problems)
    assert listed
    assert repaired.to_pylist() == [listed.get(position, label) for position, label in enumerate(answers.to_pylist())]
    assert [
        listed[doubt.position] for doubt in doubtful_labels(repaired, scorer, problems) if doubt.position in listed
    ] == []
    assert all(label == label.strip() and label not in ("''", '""') for label in listed.values())


@pytest.mark.parametrize("scorer", [*Scorer, None])
def test_the_sieve_loses_no_label(scorer, monkeypatch):
    answers, problems = random_labels()
    sifted = doubtful_labels(answers, scorer, problems)
    monkeypatch.setattr(labels, "suspect_positions", lambda distinct, _: np.arange(len(distinct)))
    assert sifted == doubtful_labels(answers, scorer, problems)


@pytest.mark.parametrize(
    "problem", ["$\frac{1}{2}$", "2 \times 3", "\boxed{}", "$\\left(x\right)$", "$x \neq 4$", "\text{cm}", "é\angle A"]
)
def test_a_decayed_command_is_found(problem):
    [doubt] = decayed_escapes(strings([problem]))
    assert (doubt.kind, doubt.repaired) == ("decayed_escape", None)


@pytest.mark.parametrize(
    "problem",
    [r"\frac{1}{2}", "a\tb\r\nc", "the \ffirst", "x\n\tan apple", "$x$\nequals", "d) 1\ne) 2", "\textra", "\n", ""],
)
def test_honest_white_space_is_not_flagged(problem):
    assert decayed_escapes(strings([problem])) == []
    assert escapes.restore_escapes(problem) == problem


def test_every_decayed_command_is_restored():
    decayed = "If $x \ne \frac{1}{2} \times \theta$,\n\tan apple falls."
    assert escapes.restore_escapes(decayed) == r"If $x \ne \frac{1}{2} \times \theta$," + "\n\tan apple falls."


@pytest.mark.parametrize("piece", [7, 1 << 18])
def test_the_sieve_loses_no_command(piece, monkeypatch):
    monkeypatch.setattr(escapes, "_SIEVE_BYTES", piece)
    problems = strings([f"${decayed} " for decayed in escapes._DECAYED])
    assert [doubt.position for doubt in decayed_escapes(problems)] == list(range(len(problems)))


def test_positions_count_from_the_start_of_a_slice():
    answers = strings(["025", "1", "025", "$2$", "025"])[1:4]
    problems = strings(["\frac", "a\f", "rac", "\frac \frac", "\frac"])[1:4]
    assert doubtful_labels(answers, Scorer.BOXED, problems) == [
        Doubt(1, "unrewardable_label", label_numbers.LEADING_ZERO, "25"),
        Doubt(2, "unrewardable_label", label_markup.DELIMITERS, "2"),
    ]
    assert [doubt.position for doubt in decayed_escapes(problems)] == [2]
    assert doubtful_labels(answers[:0], Scorer.BOXED, problems[:0]) == decayed_escapes(problems[:0]) == []


def test_pandas_is_never_imported():
    script = r"""
import struct, sys
import pyarrow as pa
from stream_curate.rules.labels.doubts import Scorer, decayed_escapes, doubtful_labels
texts = pa.StringArray.from_buffers(2, pa.py_buffer(struct.pack("3i", 0, 3, 7)), pa.py_buffer(b"025\frac"))
assert all(doubtful_labels(texts, scorer, texts) for scorer in Scorer) and decayed_escapes(texts)
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@needs_shared
def test_every_decayed_fraction_in_deepscaler_is_found():
    files = (SHARED / "data/train").glob("deepscaler_level*.json")
    problems = [row["prompt"] for file in files for row in json.loads(file.read_bytes())]
    found = {doubt.position for doubt in decayed_escapes(strings(problems))}
    assert found >= {position for position, problem in enumerate(problems) if "\frac" in problem}
    assert 19 <= len(found) <= 40
