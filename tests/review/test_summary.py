from tests.support import jsonl, record, records, run, write


def test_only_the_rules_in_force_are_listed_and_the_rest_is_named():
    plain = run("-o", "plain", stdin=jsonl(records(3))).stderr
    assert "Not looked for: copies in other spelling or words and unfit rows" in plain
    assert not {"blocklisted", "near_duplicate", "unfit", "too_long"} & {
        line.split(" ")[0] for line in plain.split("\n")
    }

    rows = [*records(3), record(3, "Is 7 a prime number?", "yes")]
    thorough = run("-o", "out", "--thorough", "--validation", "1", stdin=jsonl(rows)).stderr
    for text in ("near_duplicate", "    1 yes_no", "    1 in the validation split", "Validation: out/validation/"):
        assert text in thorough
    assert "Not looked for" not in thorough


def test_each_evaluation_file_shows_its_field_and_first_problem():
    exam = write("exam.jsonl", [{"question": "How many\nedges has a cube?\x1b[2J" + " Count them all." * 9}])
    printed = run("-o", "out", "--eval", exam, stdin=jsonl(records(3))).stderr
    assert "0 in exam.jsonl (1 problem, from the field question)" in printed
    assert "first: How many edges has a cube?\\x1b[2J Count" in printed and "…\n" in printed
