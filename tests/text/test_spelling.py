import random
import tracemalloc
from itertools import combinations, pairwise

import pytest

from stream_curate.model.arrays import strings_of
from stream_curate.text.spelling import spelling_keys
from stream_curate.text.tokens import Kind, tokenize

# The spellings of one group render alike, and no two groups do.
GROUPS = [
    [r"\frac{1}{2}", r"\dfrac12", r"\tfrac 1{2}", r"\frac {1} {2}", "½", r"{1 \over 2}", "\frac{1}{2}"],
    [r"\frac{12}{3}"],
    [r"\frac{1}{23}", r"\frac1{23}"],
    [r"\frac{x+1}{2}", r"\dfrac{x + 1}2"],
    [r"\frac{x}{2}+1"],
    ["x^{10}", "x¹⁰", "x<sup>10</sup>", "{x}^{10}"],
    ["x^10", "x^{1}0"],
    ["x^2", "x^{2}", "x²", "x ^ 2"],
    ["x_2", "x₂", "x_{2}"],
    ["X^2"],
    ["2^{n+1}"],
    ["2^n+1", "2^{n} + 1"],
    [r"e^\pi", r"e^{\pi}", "e^π"],
    ["(1,2)", r"\left( 1,\, 2 \right)", "（１，２）"],
    ["12", "$12$", r"\(12\)", r"\[ 12 \]", r"\begin{equation*}12\end{equation*}", r"\text{12}"],
    ["1 2", r"1\quad 2"],
    ["1.2"],
    [r"\{1\}", r"\lbrace 1 \rbrace", r"\left\{1\right\}"],
    ["[0,1)"],
    ["(0,1]"],
    ["2(x+3)", r"2\bigl(x+3\bigr)"],
    ["2x+3", "2 x\n+\xa03"],
    ["2+3", r"2 \plus{} 3", "2^{}_{}+3"],
    ["2-3", "2−3"],
    ["23"],
    [r"a \le b", r"a\leqslant b", "a≤b", r"a \leq{b}", "a &le; b"],
    ["a<b", r"a \lt b", "a &lt; b"],
    [r"\sin h", "sin h", r"\operatorname{sin} h"],
    [r"\sinh"],
    [r"\in t", "∈t"],
    [r"\int"],
    [r"\sqrt{2}x", r"\sqrt2 x", "√2x"],
    [r"\sqrt{2x}"],
    [r"30^\circ", r"30^{\circ}", "30°"],
    [r"\binom{5}{2}", r"\dbinom52", r"{5 \choose 2}"],
    [r"1,\ldots,n", r"1, \cdots, n", "1,…,n", "1,...,n"],
    [r"5\text{ cm}", r"5\,\mathrm{cm}", "5 cm"],
    [r"1&-2\\3&4", r"1 & -2 \\ 3 & 4"],
    [r"1-2\\3&4"],
    ["café", "cafe\u0301"],
    ["求x的值。", "求 $x$ 的值."],
]
NOISE = [
    *"${}()[]\\^_-+*=.,&<\n\f\t\0 01aX½²求十éя\u200b",
    "\\frac",
    "\\text{",
    "[asy]",
    "\\begin{align}",
    "\\over ",
    "</b>",
]


def keys(texts):
    found = spelling_keys(strings_of([text.encode() for text in texts]))
    return [found.data[start:end].tobytes() for start, end in pairwise(found.offsets)]


def tokens(texts):
    found = tokenize(strings_of([text.encode() for text in texts]))
    pairs = list(zip(found.hashes.tolist(), found.kinds.tolist(), strict=True))
    return [pairs[start:end] for start, end in pairwise(found.offsets)]


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group[0])
def test_spellings_of_one_thing_have_one_key(group):
    assert len(set(keys(group))) == 1, keys(group)


def test_unlike_things_stay_unlike():
    for one, other in combinations(keys([group[0] for group in GROUPS]), 2):
        assert one != other


def test_texts_have_one_key_exactly_when_their_parts_render_alike():
    rng = random.Random(1)
    choices = [tuple(rng.choices(range(len(GROUPS)), k=rng.randint(1, 3))) for _ in range(1500)] * 3
    found = keys([" ; ".join(rng.choice(GROUPS[group]) for group in choice) for choice in choices])
    assert len(set(found)) == len(set(choices)) == len(set(zip(choices, found, strict=True)))


@pytest.mark.parametrize("read", [keys, tokens])
def test_a_row_does_not_depend_on_its_neighbours(read):
    rng = random.Random(2)
    texts = ["".join(rng.choices(NOISE, k=rng.randrange(12))) for _ in range(1500)]
    texts[700] = "Is $x^{2}$ even? " * 30_000
    assert read(texts) == [read([text])[0] for text in texts]
    assert read([]) == []


def test_a_slice_of_an_array_is_read_from_its_own_start():
    found = spelling_keys(strings_of([b"a", b"b \xc2\xb2", b"c"])[1:2])
    assert [found.data.tobytes()] == keys(["b^2"])


@pytest.mark.parametrize("unit", ["\\a", "{", "1,", "²", "求", "\\text{a}", "{a\\over "])
@pytest.mark.parametrize(("read", "most"), [(spelling_keys, 24), (tokenize, 60)])
def test_a_long_row_is_read_in_bounded_memory(unit, read, most):
    row = strings_of([unit.encode() * (2**20 // len(unit.encode()))])
    tracemalloc.start()
    read(row)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most << 20


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"In $\triangle ABC$, $\angle A = 30^\circ$", r"in triangle $A B C$ angle A=30"),
        (r"$xy \cdot 1,\!000$", r"x y × 1000"),
        (r"Find it [asy]draw((0,0)--(1,1));[/asy] [i]now[/i]", "find it now"),
        ("a 3-digit number", "a 3 digit number"),
        ("共三十五个头，一百零四只脚", "共35个头104只脚"),
        (r"\overline{AB} \in \mathbb R", r"AB ∈ ℝ"),
    ],
)
def test_tokens_ignore_more_than_spelling(one, other):
    assert tokens([one]) == tokens([other])


def test_the_kinds_of_tokens():
    [found] = tokens([r"Add two: $(x - 2.5) \cup 2$ 的 слово"])
    assert " ".join(Kind(kind).name for _, kind in found) == (
        "WORD NUMERAL STOP BRACKET LETTER OPERATOR NUMBER BRACKET COMMAND NUMBER WORD WORD"
    )
    assert found[1][0] == found[9][0]
