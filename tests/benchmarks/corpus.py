"""Three dirty JSONL shards and a blocklist. About 7% of the records are rejects, as in a real export.

The text is spliced from DeepScaleR where that lies beside the project, and otherwise from the sample.
"""

import json
import math
import random
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
SHAPES = {
    "typical": "DeepScaleR's sizes, shuffled integer ids: 543 bytes a record",
    "sorted": "ids already ascending",
    "uuid": "text ids",
    "short": "tiny problems, no solutions",
    "long": "a 12 KB reasoning trace in every record",
    "repeated": "99% duplicates",
    "escaped": "Chinese text as \\u escapes, and unused fields",
    "retold": "as typical, but a tenth are earlier problems respelled and lightly reworded",
    "templated": "twenty templates filled with numbers; few distinct answers, and no two problems the same",
}
SPAN = 45
POOL = 50_000
RETELLINGS = [
    ("\\frac", "\\dfrac"), ("$", ""), (" = ", "="), (", ", ","), ("Find", "Determine"), ("What is", "Compute"),
    ("such that", "so that"), (" the ", " "), ("\\le ", "\\leq "), ("smallest", "least"),
]  # fmt: skip


def material():
    if DATA.is_dir():
        solved = json.loads((DATA / "train/deepscaler_aime.json").read_bytes())
        real = solved + json.loads((DATA / "train/deepscaler_math.json").read_bytes())
    else:
        lines = (ROOT / "docs/sample/shard-1.jsonl").read_text("utf-8").splitlines()
        solved = real = [json.loads(line) for line in lines if line.endswith("}")]
    problems, solutions = " ".join(r["problem"] for r in real), " ".join(r["solution"] for r in solved)
    return problems, solutions, [r["answer"] for r in real if r["answer"]]


def write(folder, rows, shape="typical", seed=7):
    rng = random.Random(seed)
    problems, solutions, answers = material()
    if shape == "escaped":
        problems = problems.translate({ord(c): 0x4E00 + 97 * i for i, c in enumerate("etaoinsh")})

    def text(source, mean):
        spans = max(1, round(rng.lognormvariate(math.log(mean / SPAN) - 0.18, 0.6)))
        starts = (int(rng.random() * (len(source) - SPAN)) for _ in range(spans))
        return " ".join(source[start : start + SPAN] for start in starts)

    templates = [text(problems, 215) for _ in range(20)] if shape == "templated" else []
    ids = list(range(rows))
    if shape != "sorted":
        rng.shuffle(ids)
    folder.mkdir(parents=True, exist_ok=True)
    shards = [(folder / f"shard{n}.jsonl").open("w", encoding="utf-8") for n in range(3)]
    blocked, pool = [], []
    for position, record_id in enumerate(ids):
        if shape == "uuid":
            record_id = str(uuid.UUID(int=rng.getrandbits(128)))
        problem = f"{text(problems, 30 if shape == 'short' else 215)} {rng.randrange(10**6)}"
        answer, solution, roll = rng.choice(answers), "", rng.random()
        if shape == "long" or (shape != "short" and rng.random() < 0.18):
            solution = text(solutions, 12_000 if shape == "long" else 1300)
        if shape == "templated":
            a, b = divmod(position // len(templates), 1000)
            problem, answer = f"{templates[position % len(templates)]} Let $a={a}$ and $b={b}$.", str((a + b) % 10)
        elif shape == "retold" and pool and roll > 0.9:
            problem, answer = rng.choice(pool)
            for old, new in rng.sample(RETELLINGS, 4):
                problem = problem.replace(old, new)
            problem = rng.choice(["", "", "Problem. "]) + problem + rng.choice(["", " ", " Give the result."])
        elif pool and (roll < 0.035 or (shape == "repeated" and roll < 0.99)):
            problem, answer = rng.choice(pool)
            problem = f" {problem}\n" if roll < 0.035 else problem
        elif pool and roll < 0.042:
            problem = rng.choice(pool)[0]
        elif roll < 0.047:
            answer = rng.choice(["", " ", "''", '""'])
        elif len(pool) < POOL:
            pool.append((problem, answer))
        else:
            pool[rng.randrange(POOL)] = (problem, answer)
        record = {"id": record_id, "problem": problem, "answer": answer, "solution": solution}
        if shape == "escaped":
            record |= {"source": "cn_k12", "meta": {"level": position % 5, "tags": ["a", "b"]}}
        roll = rng.random()
        if roll < 0.010:
            blocked.append(f"{record_id}\n")
        elif roll < 0.013:
            record["answer"] = None
        line = json.dumps(record, ensure_ascii=shape == "escaped")
        shards[position * 3 // rows].write((line[: len(line) // 2] if roll > 0.997 else line) + "\n")
    for shard in shards:
        shard.close()
    (folder / "blocklist.txt").write_text("".join(blocked))
