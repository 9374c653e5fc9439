"""Print the leak matcher's quality figures: python -m tests.benchmarks.leaks [--show] [SECTION ...]"""

import argparse
import json
import random
import time
from collections import Counter

import pyarrow.parquet as pq

from stream_curate.rules.leaks.answer_forms import agreement
from stream_curate.rules.leaks.finder import EvalProblem, LeakFinder
from stream_curate.rules.leaks.likeness import judge
from stream_curate.rules.leaks.statement import parse
from tests.rules.variations import DIFFERENT, SAME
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


def find(finder, rows):
    return finder.find([text.strip().encode() for text, _ in rows], [answer.encode() for _, answer in rows])


def without_answers(problems):
    return [EvalProblem(problem.file, problem.row, problem.text, None) for problem in problems]


def dropped_pairs(problems):
    """Each labelled pair, with whether its row is dropped."""
    rows = training_rows()
    pairs = [json.loads(line) for line in (DATA / "leak_pairs.jsonl").read_text().splitlines()]
    matches = find(LeakFinder(problems), [rows[pair["train_file"], pair["train_row"]] for pair in pairs])
    dropped = {match.position for match in matches if match.leak}
    return [(pair, position in dropped) for position, pair in enumerate(pairs)]


def pairs(problems, show):
    for title, chosen in (("with answers", problems), ("without answers", without_answers(problems))):
        results = dropped_pairs(chosen)
        total = Counter(pair["label"] for pair, _ in results)
        dropped = Counter(pair["label"] for pair, drop in results if drop)
        print(f"Labelled pairs dropped, {title}:", ", ".join(f"{dropped[k]} of {n} {k}" for k, n in total.items()))
        for pair, drop in results:
            if show and drop != (pair["label"] == "leak"):
                print(f"  {pair['train_problem']!r}\n  {pair['eval_problem']!r}\n")


def deepscaler(problems, show):
    rows = list(training_rows().values())
    started = time.process_time()
    finder = LeakFinder(problems)
    built = time.process_time()
    matches = find(finder, rows)
    each = (time.process_time() - built) / len(rows)
    leaks = Counter(match.problem.file for match in matches if match.leak)
    print(
        f"DeepScaleR: {leaks.total()} of {len(rows)} dropped {dict(leaks)}, {len(matches) - leaks.total()} close calls"
    )
    print(f"CPU time: {built - started:.2f} s to build, {each * 1e6:.1f} µs a row")
    for match in sorted(matches, key=lambda match: (not match.leak, -match.score)) if show else ():
        print("LEAK" if match.leak else "NEAR", match.score, match.problem.file, match.problem.row)
        print(f"  {rows[match.position]!r}\n  {(match.problem.text, match.problem.answer)!r}")


def varied(problems, vary, rng):
    return [(problem, text) for problem in problems if (text := vary(problem.text, rng)) not in (None, problem.text)]


def variations(problems, show):
    """The share of varied evaluation problems that is dropped, when the answers agree, differ or are absent."""
    finder, blind = LeakFinder(problems), LeakFinder(without_answers(problems))
    print(f"{'Dropped':28}{'rows':>6}{'same answer':>14}{'other answer':>14}{'no answers':>14}")
    for should_drop, table in ((True, SAME), (False, DIFFERENT)):
        for name, vary in table.items():
            rng = random.Random(name)
            cases = varied(problems, vary, rng)
            cases = rng.sample(cases, min(len(cases), SAMPLE))
            line, wrong = f"{'leak' if should_drop else 'stay'}: {name:22}{len(cases):6}", {}
            for column, (used, answer) in enumerate(((finder, None), (finder, "987123"), (blind, "987123"))):
                rows = [(text, answer or problem.answer.rpartition("####")[2]) for problem, text in cases]
                dropped = {match.position for match in find(used, rows) if match.leak}
                line += f"{len(dropped) / len(cases):14.1%}"
                for position in range(len(cases)):
                    if (position in dropped) != should_drop:
                        wrong.setdefault(position, []).append(column)
            print(line)
            for position in list(wrong)[:3] if show else ():
                print(f"  {wrong[position]} {cases[position][0].text!r}\n  {cases[position][1]!r}")


def brute_force(problems, show):
    """Count the leaks that the careful comparison accepts and the candidate filter loses."""
    small = [problem for problem in problems if problem.file == "amc22_23.json"]
    for title, chosen in (("all files", problems), ("one small file", small)):
        finder, rng = LeakFinder(chosen), random.Random(0)
        shortest = sorted(chosen, key=lambda problem: len(problem.text))[:150]
        cases = [case for vary in SAME.values() for case in varied(shortest + rng.sample(chosen, 50), vary, rng)]
        rows = [(text, problem.answer) for problem, text in cases]
        dropped = {match.position for match in find(finder, rows) if match.leak}
        lost = [
            text
            for position, (problem, text) in enumerate(cases)
            if position not in dropped
            and (verdict := judge(parse(problem.text), parse(text), agreement(problem.answer, problem.answer)))
            and verdict.leak
        ]
        print(f"Filter, {title}: loses {len(lost)} of {len(dropped) + len(lost)} leaks", *lost * show, sep="\n  ")


SAMPLE = 500
SECTIONS = {"pairs": pairs, "deepscaler": deepscaler, "variations": variations, "filter": brute_force}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--show", action="store_true", help="print the matches and the mistakes")
    options = parser.parse_args()
    problems = eval_problems()
    for name in options.sections or SECTIONS:
        SECTIONS[name](problems, options.show)


if __name__ == "__main__":
    main()
