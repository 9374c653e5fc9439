import itertools
import json
import random
from collections import defaultdict
from fractions import Fraction

import pyarrow as pa
import pytest
from xxhash import xxh3_64_intdigest

from stream_curate.text import answers
from stream_curate.text.answers import answer_value, value_hashes
from tests.shared import SHARED, needs_shared

# The labels of a line are one value, and no two lines are.
VALUES = [
    ["12", "012", "$12$", "12.0", "+12", r"\boxed{12}", r"$\boxed{12}$.", "１２", r"\frac{24}{2}", r"\text{12}"],
    ["0.5", "1/2", r"\dfrac12", r"\frac {1} {2}", ".50", "½", r"\(\tfrac{2}{4}\)", "\frac{1}{2}", r"\frac 1 2"],
    ["-0.5", r"-\frac12", r"\frac{-1}{2}", "−1/2", r"- \dfrac {1}{2}", r"\frac{1}{-2}", r"-\frac{-1}{-2}"],
    ["0", "-0", "0.00", "000"],
    ["1250", "1,250", r"1,\!250", "1{,}250", r"\$1,250.00", r"1\,250", r"\(1,250\)"],
    ["1, 250"],
    ["(1,250)", r"\left( 1, 250 \right)"],
    ["(1250)"],
    ["(1,2)", "$(1, 2)$"],
    ["(2,1)"],
    ["1,2"],
    ["1 2"],
    ["1.2"],
    [r"\{1,2\}"],
    ["[0,1)"],
    ["(0,1]"],
    ["2(x+3)", "2 (x + 3)"],
    ["2x+3"],
    ["2+3"],
    ["23"],
    ["2^3", "2^{3}", "2³"],
    ["2^{10}"],
    ["2^{1}0"],
    ["23_4", "23_{4}"],
    ["3/2", r"1\frac12", "1 1/2", "1½"],
    ["11/2"],
    [r"2\frac{3}{2}"],
    ["7/2"],
    [r"\frac{1}{23}"],
    [r"\frac{1}{2}3"],
    ["50%", r"50\%", r"50.0 \%"],
    ["50", r"50^\circ", r"50^{\circ}", "50°"],
    [r"5\text{ cm}", "5 cm"],
    [r"5\text{ m}"],
    ["0.333"],
    ["0.333..."],
    ["1/3"],
    ["1/0"],
    [r"2\sqrt{3}", r"2 \sqrt3", r"$2\sqrt {3}$."],
    [r"\sqrt{23}"],
    [r"\sqrt{2}3"],
    [r"\pi r", "πr"],
    ["x=3"],
    ["y=3"],
    ["X=3"],
    ["3"],
    ["3!"],
    ["①③"],
    ["13", r"\textbf{13}"],
    ["|3|"],
    ["3:00"],
    [r"x \le 1", r"x\leq1", "x ≤ 1"],
    ["x<1"],
    [r"\begin{pmatrix}1\\2\end{pmatrix}", r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}"],
    [r"\begin{pmatrix}1&2\end{pmatrix}"],
    [r"\boxed{1}\boxed{2}"],
    ["$"],
    ["$$"],
    ["9" * 5000],
    ["9" * 4999 + "8"],
]


def test_alike_answers_have_one_value_and_unlike_ones_have_two():
    lines = defaultdict(list)
    for label in itertools.chain(*VALUES):
        lines[answer_value(label)].append(label)
    assert list(lines.values()) == VALUES


def written(number, draw):
    scale = draw.randint(1, 3)
    top, bottom, sign = abs(number.numerator) * scale, number.denominator * scale, "-" * (number < 0)
    forms = [f"{top}/{bottom}", rf"\frac{{{top}}}{{{bottom}}}", rf"\dfrac {{{top}}} {{{bottom}}}"]
    if 1000 % number.denominator == 0:
        forms += [f"{abs(float(number)):.3f}", f"{abs(float(number)):,.4f}", f"0{abs(float(number)):.3f}"]
    return draw.choice(["%s", "$%s$", r"\boxed{%s}", r"\(%s\)", " %s."]) % (sign + draw.choice(forms))


def test_a_number_has_its_own_value_however_it_is_written():
    draw = random.Random(0)
    for _ in range(3000):
        number = Fraction(draw.randint(-5000, 5000), draw.choice([1, 1, 2, 3, 7, 8, 10, 12]))
        assert answer_value(written(number, draw)) == str(number)


def test_expressions_have_one_value_exactly_when_they_have_the_same_symbols():
    symbols = [["x"], ["y"], ["+"], ["-"], ["(", r"\left("], [")", r"\right)"], ["["], ["]"], [";"], ["=7"]]
    symbols += [[r"\pi ", "π"], [r"\le ", r"\leq ", "≤"], [r"\sqrt{2}", r"\sqrt2"], ["z^2", "z^{2}", "z²"]]
    draw, meanings, values = random.Random(1), {}, {}
    for _ in range(20_000):
        meaning = tuple(draw.choices(range(len(symbols)), k=draw.randint(1, 4)))
        value = answer_value("".join(draw.choice(symbols[n]) + draw.choice(["", " ", r"\;"]) for n in meaning))
        assert meanings.setdefault(value, meaning) == meaning
        assert values.setdefault(meaning, value) == value


def test_hashes_are_those_of_the_values_whatever_the_cache_holds(monkeypatch):
    monkeypatch.setattr(answers, "_MOST_CACHED", 50)
    monkeypatch.setattr(answers, "_HASHES", answers._Hashes())
    parts = [*"0012-./,${}^ x²", r"\frac", r"\text", r"\boxed{", "\\", "%"]
    draw = random.Random(2)
    labels = ["".join(draw.choices(parts, k=draw.randint(0, 6))) for _ in range(10_000)] + VALUES[-1]
    expected = [xxh3_64_intdigest(answer_value(label).encode()) for label in labels]
    assert value_hashes(pa.array(labels)[3:]).tolist() == expected[3:]
    assert len(answers._HASHES) <= 50
    assert value_hashes(pa.array(labels)[:0]).tolist() == []


@needs_shared
def test_math_verify_agrees_on_the_conflicts_of_deepscaler():
    math_verify = pytest.importorskip("math_verify")
    labels = defaultdict(set)
    for file in (SHARED / "data/train").glob("deepscaler_level*.json"):
        for row in json.loads(file.read_bytes()):
            labels[row["prompt"].strip()].add(row["answer"].strip())
    pairs = {pair for group in labels.values() for pair in itertools.combinations(sorted(group), 2)}
    parsed = {label: math_verify.parse(f"${label.strip('$')}$") for label in set(itertools.chain(*pairs))}
    theirs = {(one, other) for one, other in pairs if math_verify.verify(parsed[one], parsed[other])}
    ours = {(one, other) for one, other in pairs if answer_value(one) == answer_value(other)}
    assert ours <= theirs
    assert len(ours) >= 0.6 * len(theirs)
