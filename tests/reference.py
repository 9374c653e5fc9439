"""The rules over UTF-8 JSONL, in memory and as plainly as possible. It shares no code with the product."""

import json
import re
from collections import defaultdict

DATA_SOURCE = "DigitalLearningGmbH/MATH-lighteval"
INSTRUCTION = " Let's think step by step and output the final answer within \\boxed{}."
BOM = b"\xef\xbb\xbf"


def read_id(value):
    """(sort key, text of the id), or None for an unusable id."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if type(value) not in (int, str) or not 0 < len(text := str(value).strip()) <= 256:
        return None
    if re.fullmatch(r"-?[0-9]+", text) and -(2**63) <= int(text) < 2**63:
        return (0, int(text)), text
    return (1, text), text


def depth(text):
    level = deepest = 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|[][{}]', text):
        level += (token in "[{") - (token in "]}")
        deepest = max(deepest, level)
    return deepest


def is_blank(line, limit=4 * 2**20):
    line = line.removeprefix(BOM).removesuffix(b"\r")
    return len(line) <= limit and not line.strip()


def read_record(line, limit=4 * 2**20):
    """(key, id, problem, answer, solution), or None for a malformed line."""
    line = line.removeprefix(BOM).removesuffix(b"\r")
    try:
        fields = json.loads(line.decode())
        key, source_id = read_id(fields["id"])
        problem, answer, solution = fields["problem"], fields["answer"], fields["solution"]
        for text in (source_id, problem, answer, solution):
            str.encode(text)  # Fails on other types and on lone surrogates.
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if len(line) > limit or depth(line.decode()) > 200 or not problem.strip():
        return None
    return key, source_id, problem.strip(), answer.strip(), solution


def guarded_problem(line, blocked, limit=4 * 2**20):
    """The problem of a malformed line, if that and a blocked id can be read."""
    try:
        fields = json.loads(line.removeprefix(BOM).decode())
        if len(line) <= limit and read_id(fields["id"])[0] in blocked:
            return str.encode(fields["problem"]).decode().strip()
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return None


def curate(shards, blocked_ids=(), keep_blocklisted_copies=False):
    """`shards` maps names to bytes. Returns the rows, and (reason, kept_id) by each reject's (name, line)."""
    blocked = {read_id(value)[0] for value in blocked_ids}
    rejects, groups, blocked_problems = {}, defaultdict(list), set()
    lines = [((name, n), line) for name, data in shards.items() for n, line in enumerate(data.split(b"\n"), 1)]
    for position, (place, line) in enumerate(lines):
        if is_blank(line):
            continue
        if (record := read_record(line)) is None:
            rejects[place] = "malformed", None
            blocked_problems.add(guarded_problem(line, blocked))
            continue
        key, source_id, problem, answer, solution = record
        if key in blocked:
            rejects[place] = "blocklisted", None
            blocked_problems.add(problem)
        elif answer in ("", "''", '""'):
            rejects[place] = "invalid_answer", None
        else:
            groups[problem].append((key, position, place, source_id, problem, answer, solution))

    kept = []
    for problem, copies in groups.items():
        first, *others = sorted(copies)
        if any(copy[5] != first[5] for copy in others):
            rejects |= {copy[2]: ("conflicting_answer", None) for copy in copies}
            continue
        rejects |= {copy[2]: ("duplicate", first[3]) for copy in others}
        if problem in blocked_problems and not keep_blocklisted_copies:
            rejects[first[2]] = "contaminated", None
        else:
            kept.append(first)

    rows = [
        {
            "data_source": DATA_SOURCE,
            "prompt": [{"role": "user", "content": problem + INSTRUCTION}],
            "ability": "math",
            "reward_model": {"style": "rule", "ground_truth": answer},
            "extra_info": {"index": index, "solution": solution, "source_id": source_id},
        }
        for index, (*_, source_id, problem, answer, solution) in enumerate(sorted(kept))
    ]
    return rows, rejects
