"""Print how well builds find model-labelled copies: python -m tests.benchmarks.copies [--tuning]"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

from stream_curate import CurateWarning, curate
from tests.shared import SHARED
from tests.support import Result, record, write


def labelled_pairs(held_out):
    """The rules were written from the even lines of the file, and the odd ones are held out."""
    pairs = list(map(json.loads, (SHARED / "data/copy_pairs.jsonl").read_bytes().splitlines()))[held_out::2]
    return {
        "copies with one answer": [each for each in pairs if each["label"] == "same" and have_one_answer(each)],
        "look-alikes": [each for each in pairs if each["label"] == "different"],
    }


def have_one_answer(pair):
    return pair["a"]["answer"] == pair["b"]["answer"]


def causes(folder, rows, blocked=(), **options):
    """Build, and return for each rejected id the one that it names, or None."""
    if blocked:
        options["blocklist"] = write(folder / "blocked", "".join(f"{id}\n" for id in blocked))
    with warnings.catch_warnings(action="ignore", category=CurateWarning):
        curate(write(folder / "input", rows), folder / "out", overwrite=True, **options)
    named = {
        int(each["id"]): each.get("kept_id") or each.get("match", {}).get("blocklisted_id")
        for each in Result(folder / "out").rejects
    }
    return {id: cause and int(cause) for id, cause in named.items()}


def joined_alone(folder, pairs, blocking):
    """How many pairs a build of only that pair joins, or how often blocking the first drops the second."""
    count = 0
    for pair in pairs:
        rows = [record(1, **pair["a"]), record(2, **pair["b"]), record(3, "Always kept")]
        count += (causes(folder, rows, [1]) if blocking else causes(folder, rows, near_duplicates=True)).get(2) == 1
    return count


def joined_in_deepscaler(folder, kinds):
    """How many pairs of each kind end as one row. A pair that conflicting answers take a row from is left out."""
    real = [row for path in sorted(SHARED.glob("data/train/*level*.json")) for row in json.loads(path.read_bytes())]
    labelled = [pair[side] for pairs in kinds.values() for pair in pairs for side in "ab"]
    texts = [*((row["prompt"], row["answer"]) for row in real), *((row["problem"], row["answer"]) for row in labelled)]
    ids = {text: id for id, text in enumerate(texts)}
    named = causes(folder, [record(id, *text) for id, text in enumerate(texts)], near_duplicates=True)

    def kept_for(row):
        id = ids[row["problem"], row["answer"]]
        while id in named:
            id = named[id]
        return id

    for pairs in kinds.values():
        ends = [both for pair in pairs if None not in (both := (kept_for(pair["a"]), kept_for(pair["b"])))]
        yield sum(first == second for first, second in ends), len(ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="judge the half that the rules were written from")
    kinds = labelled_pairs(held_out=not parser.parse_args().tuning)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = {
            f"{option}, each pair alone": [
                (joined_alone(folder, pairs, blocking), len(pairs)) for pairs in kinds.values()
            ]
            for blocking, option in enumerate(["--near-duplicates", "--blocklist"])
        }
        figures["--near-duplicates, in all of DeepScaleR"] = list(joined_in_deepscaler(folder, kinds))
    for build, counts in figures.items():
        for kind, (joined, total) in zip(kinds, counts, strict=True):
            print(f"{build:40} {kind:23} {joined:3} of {total:3} joined ({joined / total:.1%})")


if __name__ == "__main__":
    main()
