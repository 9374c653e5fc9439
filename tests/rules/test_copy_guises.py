"""What hides a copy, and what only looks like one, through a whole build."""

import pytest

from tests.support import curated, record, write

ROOTS = "Find the sum of the roots of $x^2-5x+6=0$."
STAMPS = "Noor sold stamps to 48 of her friends in June, and half as many in July. How many did she sell altogether?"


def blocked_copy(blocked, other):
    rows = [record(1, blocked, "5"), record(2, other, "5"), record(3)]
    return curated(rows, blocklist=write("ids", "1\n")).reasons.get(2) == "contaminated"


@pytest.mark.parametrize(
    "heading", ["## Problem 15\n\n", "15) ", "**Problem 15.** ", "15．", "例15 ", "Exercise 215: "]
)
def test_a_numbered_heading_hides_no_copy(heading):
    assert blocked_copy(ROOTS, heading + ROOTS)


@pytest.mark.parametrize(("word", "other"), [("friends", "freinds"), ("altogether", "overall")])
def test_one_word_hides_no_blocked_problem(word, other):
    assert blocked_copy(STAMPS, STAMPS.replace(word, other))


def test_a_list_of_malformed_records_is_not_futile(recwarn):
    rows = [record(1, ROOTS, None), record(2, ROOTS), *map(record, range(3, 30))]
    assert curated(rows, blocklist=write("ids", "1\n")).reasons == {1: "malformed", 2: "contaminated"}
    assert not recwarn.list


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Find the number of integers from 1 to 300 that are even.", "How many integers from 1 to 300 are not even?"),
        (
            "A coin is tossed 16 times. Find the chance of at least 8 heads.",
            "A coin is tossed 16 times. What is the chance of at most 8 heads?",
        ),
        ("一个正方形的边长是4，求它的面积。", "一个正方形的边长是4，则它的周长为"),
    ],
)
def test_another_question_with_the_same_answer_stays(one, other):
    assert curated([record(1, one), record(2, other)], near_duplicates=True).ids == ["1", "2"]


def test_lines_of_data_are_no_options():
    rows = [record(1, "Find the median of the scores:\n70\n80\n90", "80"), record(2, "Is 9 a prime?", "**No**")]
    assert curated(rows, drop_unfit=True).ids == ["1"]
