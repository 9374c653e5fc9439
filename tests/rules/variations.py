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
    for name in (
        "rewording",
        "LaTeX spelling",
        "delimiters",
        "spacing",
        "credit" if len(text) > 40 else "spacing",
    ):
        text = SAME[name](text, rng) or text
    return text


SAME = {
    "spacing": replacing((r"\s+", "  "), (r"([=+])", r" \1 "), (r"\. ", ".\n")),
    "no spaces in formulas": in_formulas(r"(?<![a-z\\]) +| +(?![a-zA-Z])", ""),
    "upper case": lambda text, rng: re.sub(r"(?<![\\\w[/])[a-z]+", lambda word: word[0].upper(), text),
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
    "operator": once(r"\\le\b|<(?![a-z/])", lambda sign, rng: {"<": ">"}.get(sign, r"\ge")),
    "sign": once(r"(?<==)\s*(?=\d)", lambda space, rng: "-"),
}
# Those that change nothing but the spelling.
SPELLINGS = ["spacing", "no spaces in formulas", "full-width forms", "delimiters", "no delimiters", "x y for xy"]
WRAPPERS = [
    "@",
    "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n@<|im_end|>\n<|im_start|>assistant\n",
    "<question>@</question>",
    "Problem 7: @ 5 points",
    "Problem 12\n@\n3 points",
    "Here is one for you @ good luck",
    "Q: What is 1+1?\nA: 2\n\nQ: @\nA:",
    '{"task": "@", "limit": 30}',
]


def boolean(rng):
    def expression(depth):
        if depth == 0:
            return rng.choice(["True", "False", "not True", "not False"])
        joined = f"{expression(depth - 1)} {rng.choice(['and', 'or'])} {expression(rng.randrange(depth))}"
        return rng.choice([joined, f"( {joined} )", f"not ( {joined} )"])

    text = expression(rng.choice([2, 3]))
    return f"{text} is", str(eval(text))


def determinant(rng):
    a, b, c, d = (rng.randint(-4, 4) for _ in range(4))
    return rf"Compute the determinant of $\begin{{pmatrix}} {a} & {b} \\ {c} & {d} \end{{pmatrix}}$.", str(
        a * d - b * c
    )


def arithmetic(rng):
    text = " ".join(f"{rng.choice('+-*')} {rng.randint(1, 20)}" for _ in range(rng.randint(2, 5)))[2:]
    return f"Calculate {text}", str(eval(text))


def equation(rng):
    a, b, x = rng.randint(2, 12), rng.randint(1, 30), rng.randint(-9, 9)
    sign = rng.choice([1, -1])
    return f"Solve for $x$: ${a}x {'+' if sign > 0 else '-'} {b} = {a * x + sign * b}$.", str(x)


def story(rng):
    boxes, each, given = rng.randint(2, 30), rng.randint(2, 60), rng.randint(1, 99)
    name, thing = ["Ada", "Bo", "Chen", "Dara"][given % 4], ["pears", "stamps", "marbles"][each % 3]
    text = (
        f"{name} packs {boxes} boxes with {each} {thing} in each, and is then given {given} more {thing} by a friend."
    )
    return f"{text} How many {thing} does {name} have now?", str(boxes * each + given)


def legs(rng):
    animals = {"dog": 4, "duck": 2, "spider": 8, "ant": 6, "snake": 0, "crab": 10, "cow": 4, "bee": 6}
    herd = {animal: rng.randint(1, 12) for animal in rng.sample(sorted(animals), rng.randint(2, 4))}
    listed = ", ".join(f"{count} {animal}s" for animal, count in herd.items())
    text = f"Your task is to count how many legs there are in total when given a list of animals. You have {listed}."
    return text, str(sum(animals[animal] * count for animal, count in herd.items()))


def sorting(rng):
    words = rng.sample(re.findall(r"\w+", "ash birch cedar elm fir hazel larch maple oak pine rowan spruce yew"), 5)
    return f"Sort the following words alphabetically: {' '.join(words)}", " ".join(sorted(words))


def long_list(rng):
    numbers = [rng.randrange(10) for _ in range(60)]
    return f"What is the sum of these numbers? {', '.join(map(str, numbers))}", str(sum(numbers))


# Each makes a problem and its answer.
TEMPLATES = {
    make.__name__: make for make in (boolean, determinant, arithmetic, equation, story, legs, sorting, long_list)
}
