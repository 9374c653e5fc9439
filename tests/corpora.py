"""Small random corpora, dense in everything that the rules tell apart."""

import json

from tests.support import record

TEXTS = [
    'a "quoted" \\frac{1}{2}',
    "line\nbreak\ttab\x0crac\x00\x07\x1f",
    "长方形 😀",
    "sep\u2028\x85arator",
    "[{,}]\\",
    "é" * 300,
]
BLANKS = ["", "", " ", "\n", "\u3000", "\x1c\t"]
BROKEN = [
    b'{"id": 3, "problem": "cut',
    b"[1, 2]",
    b"null",
    b'{"id": 1}{"id": 2}',
    b'{"id": 4, "x": "\xff"}',
    b"",
    b" \r",
]


def random_id(rng, kinds):
    number = rng.randrange(-5, 150)
    return rng.choice(
        [
            number,
            rng.choice([float(number), str(number), f" {number:04} ", "-0", 2**63 - 1, -(2**63), 2**63, 256 << 20]),
            rng.choice(
                [f"t{number}", f"https://example.org/problems/{number}", f"{number}\0", "é", "😀", "\uffff", "7.0"]
            ),
        ][:kinds]
    )


def random_records(rng, count):
    kinds, problems = rng.choice([1, 2, 3]), rng.choice([3, count, 5 * count])
    rows = []
    for _ in range(count):
        number = rng.randrange(problems)
        problem = f"{rng.choice(BLANKS)}{number} {TEXTS[number % len(TEXTS)]}.{rng.choice(BLANKS)}"
        answer = rng.choice(["", " ''", '""', "other"]) if rng.random() < 0.08 else f"{number}{rng.choice(BLANKS)}"
        rows.append(record(random_id(rng, kinds), problem, answer, rng.choice(TEXTS + BLANKS)))
    return [*rows, record(10**6, "Always kept")]


def dirty_lines(rng, rows):
    """JSONL in varied spellings, with broken lines and broken fields among it."""
    lines = []
    for row in rows:
        if rng.random() < 0.05:
            lines.append(rng.choice(BROKEN))
        if rng.random() < 0.05:
            field = rng.choice(list(row))
            lines.append(json.dumps(row | {field: rng.choice([None, 1.5, True, ["x"], {}, "\ud800", " "])}).encode())
        extra = rng.choice([{}] * 8 + [{"more": float("nan")}, {"more": {"a": ["\ud800"]}}])
        line = json.dumps(row | extra, ensure_ascii=bool(extra) or rng.random() < 0.5).encode()
        lines.append(rng.choice([b""] * 20 + [b"\xef\xbb\xbf"]) + line + rng.choice([b"", b"\r"]))
    return lines
