"""The search for copies against a plain one in memory. They share only the keys and the judgement of a pair."""

import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stream_curate import curate
from stream_curate.model.arrays import strings_of
from stream_curate.passes.copies import comparing
from stream_curate.rules.copies.likeness import SPLITS, Sketches
from stream_curate.rules.copies.sketch import sketches_of
from stream_curate.runtime import budget
from stream_curate.text.answers import answer_value
from stream_curate.text.keys import rough_keys, spelling_hashes
from tests.support import Result, files_in, record, tiny_plan, write

pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")

NOUNS = "goat river lamp garden coin tower wheel ladder basket window forest candle bridge mirror".split()  # noqa: SIM905


def corpus(seed):
    """Few enough numbers and answers that groups are large, and problems that differ by degrees."""
    rng = random.Random(seed)
    stems = [(rng.sample(NOUNS, 8), rng.choice([2, 5, 7, 15, 1200]), rng.choice([1, 2])) for _ in range(25)]
    rows = []
    for id in rng.sample(range(1000), 220):
        nouns, number, answer = rng.choice(stems)
        nouns = [*nouns[rng.randrange(3) :], *rng.sample(NOUNS, rng.randrange(2))]
        formula = rng.choice([f"$x={number}$", f"\\(x = {number}\\)"])
        opening = " ".join(rng.sample(["find", "what", "is", "here", "please", "now"], 2))
        problem = f"{opening} the {' '.join(nouns)} if {formula}."
        answer = rng.choices([f"{answer}", f"{answer}.0", "9", ""], [30, 5, 1, 2])[0]
        rows.append(record(f"problem-number-{id:04}" if seed % 3 == 0 else id, problem, answer))
    return rows, [row["id"] for row in rng.sample(rows, rng.choice([3, 40]))]


def reference(rows, blocked, near_duplicates, leaders):
    """The reason for each rejected id, and the ids that may be named as its cause."""
    rows = sorted(rows, key=lambda row: row["id"])
    problems = strings_of([row["problem"].encode() for row in rows])
    spellings, numbers = spelling_hashes(problems).tolist(), rough_keys(problems)[1].tolist()
    values = [row["answer"] and answer_value(row["answer"]) for row in rows]
    guards = [at for at, row in enumerate(rows) if row["id"] in blocked]
    found = {at: ("invalid_answer", []) for at, value in enumerate(values) if not value}
    found |= {at: ("blocklisted", []) for at in guards}

    def remaining():
        return [at for at in range(len(rows)) if at not in found]

    for copies in grouped(remaining(), lambda at: spellings[at] if near_duplicates else rows[at]["problem"]):
        if len({values[at] if near_duplicates else rows[at]["answer"] for at in copies}) > 1:
            found |= dict.fromkeys(copies, ("conflicting_answer", []))
        else:
            found |= dict.fromkeys(copies[1:], ("duplicate", copies[:1]))

    def originals(members, sketches, may_lead, splits=SPLITS):
        """Yield each copy in a group, with its original."""
        heads = [at for at in members if at in may_lead][:leaders]
        copies = set()
        for at in members:
            rivals = [head for head in heads if head not in copies and (head < at or may_lead is guards)]
            earlier = [head for head in heads if head < at and may_lead is not guards]
            templated = [any(is_template(sketches, row, earlier) for row in (at, rival)) for rival in rivals]
            pairs = np.full(len(rivals), at), np.array(rivals, int), np.array(templated, bool)
            if at not in guards and len(alike := sketches.copies_among(*pairs)[1]):
                copies.add(at)
                yield at, alike[0]
        if splits and sum(at in may_lead for at in members) > leaders:
            rest = [at for at in members if at not in heads and at not in copies]
            for smaller in grouped(rest, sketches.columns[splits[0]].__getitem__):
                yield from originals(smaller, sketches, may_lead, splits[1:])

    causes = {at: [guard for guard in guards if spellings[guard] == spellings[at]] for at in remaining()}
    sketches = Sketches(sketches_of(problems), when_in_doubt=True)
    for value in set(values):
        members = [at for at in guards if values[at] == value] + [at for at in causes if value in ("", values[at])]
        for group in grouped(members, numbers.__getitem__):
            for at, guard in originals(group, sketches, guards):
                causes[at].append(guard)
    found |= {at: ("contaminated", its_causes) for at, its_causes in causes.items() if its_causes}

    sketches = Sketches(sketches_of(problems), when_in_doubt=False)
    for group in grouped(remaining() if near_duplicates else [], lambda at: (numbers[at], values[at])):
        found |= {at: ("near_duplicate", [original]) for at, original in originals(group, sketches, group)}
    return {
        str(rows[at]["id"]): (reason, [str(rows[cause]["id"]) for cause in its_causes] or [None])
        for at, (reason, its_causes) in found.items()
    }


def is_template(sketches, row, witnesses):
    frames, prose, numbers = map(sketches.columns.get, ("frame", "prose", "signed_numbers"))
    return len({(prose[at], numbers[at]) for at in witnesses if frames[at] == frames[row]}) > 1


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


@pytest.mark.parametrize("seed", range(8))
def test_the_rejects_are_the_reference_s(seed, tiny_buffers, monkeypatch):
    rows, blocked = corpus(seed)
    near_duplicates, leaders = seed % 4 > 0, [2, 64][seed >= 6]
    monkeypatch.setattr(comparing, "LEADERS", leaders)
    blocklist = write("blocked", "".join(f"{id}\n" for id in blocked))
    curate(write("input", rows), "out", blocklist=blocklist, near_duplicates=near_duplicates, workers=1)

    expected, rejects, kept = reference(rows, blocked, near_duplicates, leaders), Result().rejects, Result().ids
    assert {each["id"]: each["reason"] for each in rejects} == {id: reason for id, (reason, _) in expected.items()}
    for each in rejects:
        assert (each.get("kept_id") or each.get("match", {}).get("blocklisted_id")) in expected[each["id"]][1]
        assert each["reason"] != "near_duplicate" or each["kept_id"] in kept
    assert {each["reason"] for each in rejects} >= {"contaminated", *["near_duplicate"] * near_duplicates}


@pytest.mark.parametrize(("seed", "near_duplicates"), [(1, True), (2, False), (3, True)])
def test_every_file_is_the_same_whatever_the_budget_and_the_executor(seed, near_duplicates, monkeypatch):
    rows, blocked = corpus(seed)
    monkeypatch.setattr(comparing, "LEADERS", 3)
    inputs = [write("a", rows[::2]), write("b", rows[1::2])]
    options = {"blocklist": write("blocked", "".join(f"{id}\n" for id in blocked)), "near_duplicates": near_duplicates}
    curate(inputs, "plain", **options)
    monkeypatch.setattr(budget, "plan", tiny_plan(run_bytes=1000))
    monkeypatch.setattr(budget, "CHUNK", 1000)
    monkeypatch.setattr("stream_curate.passes.first_pass._ROWS_WORTH_A_TASK", 1)
    with ThreadPoolExecutor(3) as executor:
        curate(inputs, "threads", executor=executor, workers=3, **options)
    assert files_in("plain") == files_in("threads")
