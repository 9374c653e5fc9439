"""Print how well --drop-unfit judges model-labelled rows: python -m tests.benchmarks.fitness [--tuning]"""

import argparse
import hashlib
import json
from collections import Counter

import pyarrow as pa

from stream_curate.rules.fitness.finder import unfit_kinds
from stream_curate.rules.labels.scorers import Scorer
from tests.shared import SHARED


def labelled_rows(held_out):
    """The problem's hash decides its half. The rules were written from the half that is not held out."""
    rows = map(json.loads, (SHARED / "data/fitness.jsonl").read_bytes().splitlines())
    return [row for row in rows if hashlib.sha256(row["problem"].strip().encode()).digest()[0] % 2 == held_out]


def verdicts(rows):
    problems, answers = (pa.array([row[field].strip() for row in rows]) for field in ("problem", "answer"))
    kinds = unfit_kinds(problems, answers, Scorer.BOXED)
    return [kinds.get(position) for position in range(len(rows))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="judge the half that the rules were written from")
    rows = labelled_rows(held_out=not parser.parse_args().tuning)
    totals, dropped = Counter(), Counter()
    for row, kind in zip(rows, verdicts(rows), strict=True):
        side = "fit" if row["label"] == "fit" else "unfit"
        for group in {side, f"{side}, random sample" if row["random"] else side, row["label"]}:
            totals[group] += 1
            dropped[group] += kind is not None
    for group in sorted(totals, key=lambda group: ("fit" not in group, group)):
        print(f"{group:22} {dropped[group]:3} of {totals[group]:3} dropped ({dropped[group] / totals[group]:.1%})")


if __name__ == "__main__":
    main()
