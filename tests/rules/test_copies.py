"""Which rows are copies of one another, or of a blocklisted record."""

import itertools
import random
import sys

import pytest

from stream_curate.model.arrays import strings_of
from stream_curate.rules.copies.sketch import sketches_of
from stream_curate.text.characters import plain_latex
from stream_curate.text.keys import LONGEST_REWORDED, rough_keys
from tests.support import build, curated, record, write

pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")

TRAIN = "A train leaves the station at 45 km/h and a car follows 3 hours later at 60 km/h. When does it catch up?"
RETOLD = "A train leaves a station at 45 km/h. Three hours later, a car follows it at 60 km/h. Find when it catches up."
CIRCLE = "A circle of radius 17 has a chord $AB$ of length 30. Find its distance from the center."
DIAGRAM = "\n[asy] draw(circle((0,0),{})); [/asy]"

COPIES = [
    (TRAIN, RETOLD),
    ("Find the smallest prime greater than 1,000.", "What is the least prime larger than $1000$?"),
    (r"If $x+\frac34=5$, find $x^2$.", "Given that x + 3/4 = 5, compute the value of x²."),
    ("What is the value of $f(-1)$ if $f(x)=x^{2}-2x$?", "Let $f(x)=x^2-2x$. Compute $f(-1)$."),
    ("Let $2p=6$. (1) Find $p$; (2) Find $p^2$.", "Let $2p=6$.\n(1) Find $p$;\n(2) Find $p^2$.\nGive the answer."),
    ("已知圆的半径为17，求它的面积。", "（2019•北京模拟）已知圆的半径为17，求它的面积。"),
    (CIRCLE, CIRCLE + DIAGRAM.format(250)),
    (CIRCLE + DIAGRAM.format(250), CIRCLE + DIAGRAM.format(170)),
    (CIRCLE, f"Problem 41. {CIRCLE} (15 points)"),
    (CIRCLE, CIRCLE + "\n(A) 6 (B) 8 (C) 120 (D) 240\n(E) 480"),
    (CIRCLE, f"Solve the following math problem step by step. {CIRCLE} Put your final answer within \\boxed{{}}."),
    ("已知长方形的长为15，宽为8，求它的对角线的长度。", "若一个长方形的长是15，宽是8，则其对角线长度为多少？"),
]
LOOK_ALIKES = [
    ("What is the value of $f(-1)$ if $f(x)=x^{2}-2x$?", "Let $f(x)=x^2-2x$. What is the value of $f(f(f(-1)))$?"),
    ("Compute 6/3*2.", "What is 6*3/2?"),
    ("Find the distance to this point: (3, 4)", "Find the distance to this point: (4, 3)"),
    ("Find the last digit of the power. (The base is 15)", "Find the last digit of the power. (The base is 25)"),
    ("Compute 7 + 1 - 0.", "Compute 7 + 0 - 1."),
    ("Let $a=3$ and $b=5$. Is $ab$ odd?", "Suppose that $a=5$ and $b=3$. Is $ab$ odd?"),
    ("Find the square of -14.", "Find the square of 14."),
    ("Compute $2+2$.", "What is $2 \\cdot 2$?"),
    ("Solve $2(x+3)=x$.", "Solve $2x+3=x$."),
    ("What is the largest four-digit multiple of 4?", "Find the largest four-digit multiple of 6."),
    ("Alice has 13 apples and buys 5 more. How many has she?", "Bob has 13 pears and buys 5 more. How many has he?"),
    ("Ann gives Ben 30 of her 60 coins. How many are left?", "Ben gives Ann 30 of his 60 coins. How many are left?"),
    (TRAIN, TRAIN.replace("train", "cargo ship").replace("car ", "ferry ")),
    ("Find the maximum of $f(x)=x^3-x$ on a closed set.", "What is the minimum of $f(x)=x^3-x$ on a closed set?"),
    ("How many of the 20 tiles in a box are painted red?", "How many of the 20 tiles in a box are not painted red?"),
    ("How many ways can the letters of RADII be arranged?", "How many ways can the letters of PROOF be arranged?"),
    ("Find the shaded area." + DIAGRAM.format(2), "What is the shaded area?" + DIAGRAM.format(3)),
    ("Which is a mammal? (A) cat (B) cod (C) ant (D) owl", "Which is a mammal? (A) dog (B) eel (C) bee (D) hen"),
    ("Find the value.", "What is the answer?"),
    ("小明有13个苹果，又买了5个，一共有多少个？", "小红有13个橘子，又买了5个，一共有多少个？"),
]


def verdicts(result):
    """The reason for each rejected id, with the id that caused it."""
    return {
        int(each["id"]): (each["reason"], each.get("kept_id") or each.get("match", {}).get("blocklisted_id"))
        for each in result.rejects
    }


def rows_of(pair):
    return [record(0, pair[0]), record(1, pair[1]), record(2, "Always kept")]


def blocking(ids, rows, **options):
    return curated(rows, blocklist=write("blocked", "".join(f"{id}\n" for id in ids)), **options)


@pytest.mark.parametrize("pair", COPIES)
def test_a_problem_in_other_words_is_a_copy(pair):
    assert verdicts(curated(rows_of(pair), near_duplicates=True)) == {1: ("near_duplicate", "0")}
    assert verdicts(blocking([1], rows_of(pair))) == {0: ("contaminated", "1"), 1: ("blocklisted", None)}


@pytest.mark.parametrize("pair", LOOK_ALIKES)
def test_a_look_alike_with_the_same_answer_stays(pair):
    assert curated(rows_of(pair), near_duplicates=True).ids == ["0", "1", "2"]
    assert blocking([1], rows_of(pair)).ids == ["0", "2"]


def test_a_rewording_with_another_answer_stays():
    assert curated([record(1, TRAIN, "9"), record(2, RETOLD, "12")], near_duplicates=True).ids == ["1", "2"]


def test_rules_4_and_5_compare_spellings_and_values_only_when_asked():
    rows = [
        record(1, r"Find $\dfrac12 + x^{2}$ at 0.", "0.5"),
        record(2, r"Find \(\frac{1}{2}+x²\) at ０.", r"\frac{1}{2}"),
        record(3, "Name the point $P$.", "(1,2)"),
        record(4, "Name the point P.", "12"),
        record(5, "Add 7 and 5.", "012"),
        record(6, "Add 7 and 5.", "$12$"),
    ]
    conflict = {"conflicting_answer"}
    found = verdicts(build(rows, "--near-duplicates"))
    assert (found.pop(2), found.pop(6)) == (("duplicate", "1"), ("duplicate", "5"))
    assert (set(found), {reason for reason, _ in found.values()}) == ({3, 4}, conflict)
    assert build(rows).ids == blocking([9], rows).ids == ["1", "2", "3", "4"]


def test_repaired_labels_do_not_conflict():
    rows = [
        record(1, "Count the beans.", "1200 and 34 make 1234.\n#### 1234"),
        record(2, "Count the beans.", "1234"),
        record(3),
    ]
    assert curated(rows).ids == ["3"]
    assert curated(rows, repair_answers=True).answers == ["1234", "1"]


def test_a_blocklisted_record_guards_its_respellings_whatever_their_answer():
    rows = [record(1, r"Find $\dfrac34+x$.", "1"), record(2, r"Find \frac{3}{4} + x.", "2"), record(3)]
    for near_duplicates in (False, True):
        assert verdicts(blocking([1], rows, near_duplicates=near_duplicates))[2] == ("contaminated", "1")
    assert blocking([1], rows, keep_blocklisted_copies=True).ids == ["2", "3"]


@pytest.mark.parametrize("answer", [None, "", "''", 9.5, ["9"]])
def test_a_blocklisted_record_with_no_usable_answer_guards_its_rewordings(answer):
    rows = [record(1, TRAIN, answer), record(2, RETOLD, "9"), record(3, RETOLD.replace("45", "40"), "6")]
    assert blocking([1], rows).ids == ["3"]


def test_contaminated_comes_after_rules_4_and_5_and_before_near_duplicates():
    again = TRAIN.replace("When does", "After what time does")
    rows = [record(1, RETOLD), record(2, RETOLD), record(3, again), record(4, TRAIN), record(5)]
    assert verdicts(blocking([4], rows, near_duplicates=True)) == {
        1: ("contaminated", "4"),
        2: ("duplicate", "1"),
        3: ("contaminated", "4"),
        4: ("blocklisted", None),
    }


def test_a_near_duplicate_never_names_a_rejected_row():
    again = TRAIN.replace("When does", "After what time does")
    rows = [record(1, TRAIN), record(2, TRAIN, "2"), record(3, RETOLD), record(4, again)]
    assert verdicts(curated(rows, near_duplicates=True))[4] == ("near_duplicate", "3")


def test_no_chain_of_small_steps_joins_unlike_problems():
    nouns = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", "lmnr")]
    openings = map(" ".join, itertools.permutations(["now", "here", "please", "find", "then"]))
    rows = [record(n, f"{next(openings)} {' '.join(nouns[n : n + 30])}.") for n in range(60)]
    result = curated(rows, near_duplicates=True)
    found = verdicts(result)
    assert len(found) > 30
    assert all(kept in result.ids and 0 < id - int(kept) < 8 for id, (_, kept) in found.items())


def test_templates_keep_their_rows():
    names, things = ["Ann", "Ben", "Chloe", "Will"], ["apples", "toy cars", "cups of tea", "all-in-one kits"]
    problems = [
        *(
            f"{name} has {a} {thing} and then gets {b} more {thing} from a friend. How many does {name} have now?"
            for name, thing, a, b in itertools.product(names, things, range(4), range(4))
        ),
        *(
            f"What is the last digit of ${a} {first} {b} {second} {c}$?"
            for a, b, c in itertools.product(range(-2, 4), repeat=3)
            for first, second in itertools.product(["+", "-", r"\times"], repeat=2)
            if min(b, c) >= 0
        ),
    ]
    assert curated([record(n, text) for n, text in enumerate(problems)], near_duplicates=True).rejects == []


def test_very_long_problems_are_compared_by_spelling():
    long = "Add 1, 2 and $x^2$. " * (LONGEST_REWORDED // 20 - 9)
    rows = [record(1, long), record(2, long.replace(" ", "  ").replace("^2", "²")), record(3, long + "Then 3." * 50)]
    assert verdicts(curated(rows, near_duplicates=True)) == {2: ("duplicate", "1")}


def test_every_character_that_is_spelled_as_a_digit_is_keyed_as_one():
    characters = [chr(code) for code in range(0x80, min(sys.maxunicode, 0x20000)) if not 0xD800 <= code < 0xE000]
    texts = [
        f"{each} 7"
        for each in [*characters, "&frac12;", "&#55;"]
        if any(map("0123456789".__contains__, plain_latex(each)))
    ]
    written, plain = (strings_of([text.encode() for text in each]) for each in (texts, map(plain_latex, texts)))
    assert rough_keys(written)[0].tolist() == rough_keys(plain)[0].tolist()


def test_a_problem_s_keys_and_sketch_do_not_depend_on_its_neighbours():
    rng = random.Random(1)
    parts = ["1", "23", "456", " ", "\\frac", "ac", "(", ")", ".", "D", "A) B) C) D", "[asy]", "[/asy]", "Task ", "²"]
    parts += ["-", "*", " a ", " find ", " cats ", "x", "{", "}", "^", "\\", "&", "#55;", "十"]
    texts = ["".join(rng.choices(parts, k=rng.randrange(9))).encode() for _ in range(400)]

    def summaries(texts):
        problems = strings_of(texts)
        return list(zip(*map(list, rough_keys(problems)), map(bytes, sketches_of(problems)), strict=True))

    assert summaries(texts) == [summaries([text])[0] for text in texts]
