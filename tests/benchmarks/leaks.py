"""Print the leak matcher's quality figures: python -m tests.benchmarks.leaks [--show] [SECTION ...]"""

import argparse
import json
import random
import re
import time
import zlib
from collections import Counter
from dataclasses import replace

import pyarrow.parquet as pq

from stream_curate.model.arrays import strings_of
from stream_curate.model.evals import EvalProblem
from stream_curate.rules.leaks.finder import LeakFinder
from tests.rules.variations import TEMPLATES
from tests.shared import SHARED

DATA = SHARED / "data"


def read_eval(path):
    if path.suffix == ".parquet":
        rows = [(r["prompt"][0]["content"], r["reward_model"]["ground_truth"]) for r in pq.read_table(path).to_pylist()]
    else:
        text = path.read_text()
        records = map(json.loads, text.splitlines()) if path.suffix == ".jsonl" else json.loads(text)
        rows = [(record.get("problem") or record["question"], record["answer"]) for record in records]
    return [
        EvalProblem(path.name, row, text.strip(), ", ".join(answer) if isinstance(answer, list) else str(answer))
        for row, (text, answer) in enumerate(rows, 1)
    ]


def eval_problems():
    return [problem for path in sorted((DATA / "eval").iterdir()) for problem in read_eval(path)]


def training_rows():
    return {
        (f"train/{path.name}", row): (record["prompt"].strip(), str(record["answer"]).strip())
        for path in sorted((DATA / "train").glob("deepscaler_level*.json"))
        for row, record in enumerate(json.loads(path.read_text()))
    }


def labelled(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def find(finder, rows):
    """`rows` are pairs of a problem and an answer."""
    return finder.find(*(strings_of([row[part].encode() for row in rows]) for part in (0, 1)))


def dropped(finder, rows):
    leaks = {match.position for match in find(finder, rows) if match.leak}
    return [position in leaks for position in range(len(rows))]


def without_answers(problems):
    return [replace(problem, answer=None) for problem in problems]


def half(file, row):
    """The matcher was tuned on the leaks of half of the evaluation problems."""
    return "held out" if zlib.crc32(f"{file.split('/')[-1]}:{row}".encode()) % 2 else "tuned on"


def known_leaks(finder):
    """Yield the source, label, half and text of each labelled row, and whether it is dropped."""
    rows = labelled("leak_rows.jsonl")
    for row, gone in zip(rows, dropped(finder, [(row["problem"], row["answer"]) for row in rows]), strict=True):
        yield "leak_rows", row["label"], half(row["eval"], row["eval_row"]), row["problem"], gone
    pairs, train = labelled("leak_pairs.jsonl"), training_rows()
    rows = [train[pair["train_file"], pair["train_row"]] for pair in pairs]
    for pair, gone in zip(pairs, dropped(finder, rows), strict=True):
        yield "leak_pairs", pair["label"], half(pair["eval_file"], pair["eval_row"]), pair["train_problem"], gone


def labels(show):
    for name, problems in (("with answers", eval_problems()), ("without", without_answers(eval_problems()))):
        found = list(known_leaks(LeakFinder(problems)))
        counts, gone = Counter(row[:3] for row in found), Counter(row[:3] for row in found if row[4])
        for group in sorted(counts):
            print(f"{name}: {', '.join(group)}: {gone[group]} of {counts[group]} dropped")
        for _, label, part, text, is_gone in found:
            if show and part == "tuned on" and is_gone == (label == "different"):
                print(f"  {label}: {text!r}")


def retellings(show):
    """Pairs of similar DeepScaleR rows. The first of each is the evaluation problem, alone in its file."""
    counts, gone = Counter(), Counter()
    for number, pair in enumerate(labelled("copy_pairs.jsonl")):
        known, row = pair["a"], pair["b"]
        for name, answer in (("with answers", known["answer"]), ("without", None)):
            finder = LeakFinder([EvalProblem("pair", 1, known["problem"], answer)])
            [is_gone] = dropped(finder, [(row["problem"], row["answer"])])
            group = name, "different" if pair["label"] == "different" else "same", half("copy_pairs", number)
            counts[group] += 1
            gone[group] += is_gone
            if show and answer and group[2] == "tuned on" and is_gone == (group[1] == "different"):
                print(f"{pair['label']}:\n  {known}\n  {row}")
    for group in sorted(counts):
        print(f"{', '.join(group)}: {gone[group]} of {counts[group]} dropped")


def deepscaler(show):
    problems, rows = eval_problems(), list(training_rows().values())
    start = time.process_time()
    finder = LeakFinder(problems)
    built = time.process_time()
    matches = find(finder, rows)
    print(f"index {built - start:.2f} s; {(time.process_time() - built) / len(rows) * 1e6:.1f} µs a row")
    leaks = sum(match.leak for match in matches)
    print(f"{leaks} of {len(rows)} dropped ({leaks / len(rows):.2%}); {len(matches) - leaks} close calls")
    for match in matches if show else ():
        print(f"\n{match.leak=} {match.score}\n  {match.problem}\n  {rows[match.position]}")


def unreadable(show):
    """Chance matches in another language, where only numbers, formulas and answers are left to compare."""
    finder, rows = LeakFinder(eval_problems()), list(training_rows().values())

    def character(word):
        return chr(0x5600 + zlib.crc32(word[0].encode()) % 900)

    foreign = [(re.sub(r"(?<![\\a-zA-Z])[A-Za-z][a-z]+ ?", character, text), answer) for text, answer in rows]
    both = Counter(zip(dropped(finder, rows), dropped(finder, foreign), strict=True))
    print(f"with each word as a Han character: {both[False, True]} more of {len(rows)} dropped")


def templated(make, count, seed=1):
    """Evaluation problems from one template, and 500 rows from it that are none of them."""
    rng = random.Random(seed)
    made = list(dict(make(rng) for _ in range(3 * (count + 500))).items())
    return [EvalProblem("made", row, *entry) for row, entry in enumerate(made[:count], 1)], made[count : count + 500]


def templates(show):
    for name, make in TEMPLATES.items():
        for count in (30, 250, 5000):
            problems, rows = templated(make, count)
            if rows:
                finder = LeakFinder(problems)
                start = time.process_time()
                leaks = [match for match in find(finder, rows) if match.leak]
                cost = (time.process_time() - start) / len(rows) * 1e6
                print(f"{name}, {count} problems: {len(leaks)} of {len(rows)} others dropped; {cost:.0f} µs a row")
                for match in leaks[:2] if show else ():
                    print(f"  {match.problem}\n  {rows[match.position]}")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (labels, retellings, deepscaler, unreadable, templates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--show", action="store_true", help="also print the texts")
    arguments = parser.parse_args()
    for name in arguments.sections or sections:
        sections[name](arguments.show)
