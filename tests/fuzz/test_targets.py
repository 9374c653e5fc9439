"""The fuzzer's seeds, and a quick, seeded round of blind mutations of them."""

import random

import pytest

from tests.fuzz.targets import SEEDS

PIECES = [
    b'"',
    b"\\",
    b"[",
    b"]",
    b"{",
    b"}",
    b",",
    b"\n",
    b"\xff",
    b"0",
    b"-",
    b".5",
    b"\\ud800",
    b"\xef\xbb\xbf",
    b" ",
    b"",
]


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_mutations(target):
    rng = random.Random(0)
    for seed in SEEDS[target]:
        target(seed)
        for _ in range(120):
            data = bytearray(seed)
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(data) + 1)
                data[at : at + rng.randrange(3)] = rng.choice(PIECES)
            target(bytes(data))
