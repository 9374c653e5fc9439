"""Repairs and unfit rows through the real command."""

from tests.support import build, lines_in, record, run

PARQUET = "out/data/deepscaler_curated.parquet"


def test_labels_that_a_repair_makes_equal_do_not_conflict():
    eggs = "A crate holds 30 rows of 45 eggs. How many eggs is that?"
    labels = ["That is 30*45 = <<30*45=1350>>1350.\n#### 1,350", "1350", "1,350", "$1350$", "#### 1350"]
    rows = [record(id, eggs, label) for id, label in enumerate(labels)] + [record(9, answer="51")]
    assert build(rows).answers == ["51"]

    result = build(rows, "--repair-answers")
    assert result.answers == ["1350", "51"]
    assert list(result.reasons.values()) == ["duplicate"] * 4
    [warning] = lines_in("out/warnings.jsonl")
    assert (warning["answer"], warning["repaired"]) == (labels[0], "1350")
    run("audit", PARQUET)


def test_placeholders_are_listed_and_audited_and_unfit():
    labels = ["proof", "notfound", "N/A", "nan"]
    rows = [record(id, answer=label) for id, label in enumerate([*labels, "7"])]
    assert build(rows).answers == [*labels, "7"]
    assert [warning["answer"] for warning in lines_in("out/warnings.jsonl")] == labels
    assert "placeholder" in run("audit", PARQUET, status=3).stdout

    result = build(rows, "--drop-unfit")
    assert [(reject["reason"], reject["kind"]) for reject in result.rejects] == [("unfit", "unrewardable_label")] * 4


def test_options_make_a_row_unfit_though_its_label_is_a_value():
    rows = [record(0, "Which of these is prime? A. 21 B. 23 C. 25 D. 27.", "23"), record(1)]
    assert [reject["kind"] for reject in build(rows, "--drop-unfit").rejects] == ["multiple_choice"]
    assert build(rows, "--drop-unfit", "--keep-unfit", "multiple_choice").answers == ["23", "1"]
