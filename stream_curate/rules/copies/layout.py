"""A sketch is a fixed-width summary of a problem's tokens: all that is needed to compare it with another.

The tokens are either wording (`find`, `the`, `such that`) or content (other words, numbers and formulas).
"""

import numpy as np

from stream_curate.rules.copies.words import ALTERNATIVES

SAMPLES = ("first sample", "second sample", "third sample")
SKETCH = np.dtype(
    [
        # Hashes of sequences.
        ("content", "u8"),
        ("frame", "u4"),  # The wording, with one blank for each stretch of content.
        ("shape", "u4"),  # The content, with a blank for each number and operator.
        ("prose", "u4"),  # The words of the content.
        ("arithmetic", "u4"),  # The numbers and formulas, without their letters.
        ("signed_numbers", "u4"),  # The numbers that are no indices, and the plus and minus signs.
        ("lettering", "u4"),  # Which of the letters are the same, whatever they are.
        ("word_count", "u2"),
        ("letter_count", "u2"),
        ("arithmetic_count", "u4"),
        ("givens", "u4"),  # A hash of the set of numbers over 2.
        ("figure", "u8"),  # A hash of what the diagrams and options hold, or 0 if there are none.
        ("choices", "u8"),  # A bit for each alternative of `words.ALTERNATIVES` that it names.
        *((name, "u4") for name in SAMPLES),  # Min-hashes of the terms.
        # Sets, with a bit for each member's hash.
        ("terms", "u8", 8),  # The words and numbers of the content, and the pairs of neighbours in formulas.
        ("numbers", "u8", 2),
        ("operations", "u8", 4),  # Each operator with what stands before it, and with what stands after it.
    ]
)

BIT_OF_WORD = {word: 1 << bit for bit, (_, words) in enumerate(ALTERNATIVES) for word in words}
CHOICE_BITS = np.array(
    [
        sum(1 << bit for bit, (its_choice, _) in enumerate(ALTERNATIVES) if its_choice == choice)
        for choice in dict(ALTERNATIVES)
    ],
    np.uint64,
)
"""For each choice, the bits of its alternatives."""
NEGATION, POINTS_AT_OPTIONS = np.uint64(BIT_OF_WORD["not"]), np.uint64(BIT_OF_WORD["following"])
