"""Seeded changes to a problem's text. Those in SAME keep the problem; those in DIFFERENT make another."""

import re

DIAGRAM = re.compile(r"\[asy\].*?\[/asy\]", re.DOTALL)
FORMULA = re.compile(r"\$[^$]+\$")


def replacing(*pairs):
    def vary(text, rng):
        for old, new in pairs:
            text = re.sub(old, new, text)
        return text

    return vary


def once(pattern, change, count=1):
    """Change one random match outside the diagrams."""

    def vary(text, rng):
        for _ in range(count):
            found = list(re.finditer(pattern, DIAGRAM.sub(lambda diagram: " " * len(diagram[0]), text)))
            if not found:
                return None
            spot = rng.choice(found)
            text = text[: spot.start()] + change(spot[0], rng) + text[spot.end() :]
        return text

    return vary


def around(*templates):
    return lambda text, rng: rng.choice(templates).replace("@", text)


def in_formulas(pattern, replacement):
    return lambda text, rng: FORMULA.sub(lambda formula: re.sub(pattern, replacement, formula[0]), text)


def slip(word, rng):
    at = rng.randrange(1, len(word) - 1)
    middle = rng.choice([word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1], "x" + word[at + 1]])
    return word[:at] + middle + word[at + 2 :]


def decay(text, rng):
    controls = dict(zip("ftbr", "\f\t\b\r", strict=True))
    return re.sub(r"(?<!\\)\\([ftbr])", lambda escape: controls[escape[1]], text)


def full_width(text, rng):
    return "".join(chr(ord(c) + 0xFEE0) if c in "0123456789,?()=+" else c for c in text)


def several(text, rng):
    for name in ("typos", "rewording", "LaTeX spelling", "delimiters", "spacing", "credit", "instruction"):
        text = SAME[name](text, rng) or text
    return text


def other_question(text, rng):
    start, found, _ = DIAGRAM.sub("", text).rpartition(rng.choice([". Find", ". What", ". How", ". Compute"]))
    questions = ["How many of these are even?", "What is the largest prime factor of $N+1$?", "Find the shortest path."]
    return f"{start}. {rng.choice(questions)}" if found else None


def longer_formula(text, rng):
    ending = re.search(r"[.?]?\$[.?]?$", text)
    return ending and text[: ending.start()] + rng.choice([" + 1", r" \cdot 7", "^2", " - x"]) + "$."


OPPOSITES = {"largest": "smallest", "maximum": "minimum", "sum": "product", "area": "perimeter", "even": "odd"}
OPPOSITES |= {"greatest": "least", "positive": "negative", "more": "fewer"}
OPPOSITES |= {new: old for old, new in OPPOSITES.items()}

SAME = {
    "spacing": replacing((r"\s+", "  "), (r"([=+])", r" \1 "), (r"\. ", ".\n")),
    "no spaces in formulas": in_formulas(r"(?<![a-z\\]) +| +(?![a-zA-Z])", ""),
    "upper case": lambda text, rng: text.upper(),
    "lower case": lambda text, rng: text.lower(),
    "Unicode symbols": replacing(
        *[(rf"\\{name}\b", symbol) for name, symbol in {"leq?": "≤", "geq?": "≥", "pi": "π", "times": "×"}.items()],
        *[(r"\^\\circ", "°"), (r"\\theta", "θ"), (r"\^2(?!\d)", "²"), ("-", "−"), ("'", "’"), (" ", "\xa0")],
        *[(r"\\sqrt", "√"), ("fi(?=[rn][sde])", "ﬁ")],
    ),
    "full-width forms": full_width,
    "LaTeX spelling": replacing(
        *[(r"\\frac", r"\\dfrac"), (r"\\leq?\b", r"\\leqslant"), (r"\\geq?\b", r"\\geqslant"), (r"\\cdots", r"\\dots")],
        *[(r"([_^])(\w)", r"\1{\2}"), (r"\\left\b|\\right\b", ""), (r"align\*", "aligned"), (r"\\cdot\b", r"\\times")],
    ),
    "sized brackets": in_formulas(r"\(([^()\\]*)\)", r"\\left(\1\\right)"),
    "delimiters": replacing((r"(?<![$\\])\$([^$]+)\$(?!\$)", r"\\( \1 \\)")),
    "no delimiters": replacing((r"\$|(?<!\\)\\[\[\]]", "")),
    "environments": replacing((r"(?s)\$\$(.+?)\$\$|\\\[(.+?)\\\]", r"\\begin{equation*}\1\2\\end{equation*}")),
    "x y for xy": in_formulas(r"(?<![\\a-zA-Z])([a-zA-Z])([a-zA-Z])(?![a-zA-Z])", r"\1 \2"),
    "decayed escapes": decay,
    "forum markup": lambda text, rng: f"[b]Problem 3.[/b] {once(' [a-z]{4,} ', emphasis)(text, rng) or text}\n\n[i]",
    "dropped diagram": replacing((DIAGRAM, "")),
    "typos": once(r"(?<= )[a-z]{4,}(?=[ ,.])", slip, count=2),
    "rewording": replacing(
        *[("Find", "Determine"), ("What is", "Find"), ("Compute", "What is the value of"), ("Evaluate", "Calculate")],
        *[("How many", "Find the number of"), ("smallest", "least"), ("such that", "for which"), ("If ", "Suppose ")],
    ),
    "credit": around("@ (Proposed by A. Petrov)", "(2019 HMMT, Problem 7) @", "12. @", "@\n\nSource: AMC 12A 2021 #4"),
    "instruction": around(
        "@ Let's think step by step and output the final answer within \\boxed{}.",
        "Solve the following math problem. The last line should be of the form Answer: $Answer.\n\n@",
        "@\nRound to 2 decimal places if needed.",
    ),
    "integer answer": around(
        "@ The answer can be written as $\\frac{m}{n}$, where $m$ and $n$ are relatively prime. Find $m+n$.",
        "@ If the answer is $N$, find the remainder when $N$ is divided by 1000.",
        "@ The original answer is in the form $k\\sqrt{m}$. Please give the value of k + m.",
    ),
    "several at once": several,
}


def emphasis(word, rng):
    return rng.choice([" [i]@[/i] ", " **@** ", " <b>@</b> "]).replace("@", word.strip())


DIFFERENT = {
    "number": once(r"\d+", lambda number, rng: str(int(number) + rng.randint(1, 3))),
    "operator": once(r"\+|\\le\b|<(?![a-z/])", lambda sign, rng: {"+": "-", "<": ">"}.get(sign, r"\ge")),
    "sign": once(r"(?<==)\s*(?=\d)", lambda space, rng: "-"),
    "expression": once(
        r"(?<=[$(=+])[xn](?=[$)=+-])", lambda letter, rng: rng.choice(["2@", "@^3", "(@+1)"]).replace("@", letter)
    ),
    "key word": once(rf"(?<= )(?:{'|'.join(OPPOSITES)})(?= )", lambda word, rng: OPPOSITES[word]),
    "question": other_question,
    "longer formula": longer_formula,
}
