"""The rules, by precedence: a record gets the first reason that applies.

A rule's code is its place in the table, and a kept record has the highest code, so the smallest code always wins.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.records import Records
from stream_curate.model.verdicts import Evidence
from stream_curate.recipe import Recipe
from stream_curate.rules import basic, contaminated, too_long, unfit
from stream_curate.rules.rule import Rule, Setting

RULES = (
    basic.MALFORMED,
    Rule("blocklisted", "its id is on a blocklist", applies=lambda recipe: bool(recipe.blocklist)),
    basic.INVALID_ANSWER,
    basic.FILTERED,
    Rule("duplicate", "a record with the same problem and answer comes before it", cause=("kept_id",)),
    Rule("conflicting_answer", "the copies of its problem do not all have the same answer"),
    contaminated.RULE,
    too_long.RULE,
    unfit.RULE,
    Rule(
        "near_duplicate",
        "a kept row has the same problem and answer in other words",
        applies=lambda recipe: recipe.near_duplicates,
        cause=("kept_id",),
    ),
)

REASONS = [rule.reason for rule in RULES]
KEPT = len(RULES)
MALFORMED = REASONS.index("malformed")
BLOCKLISTED = REASONS.index("blocklisted")
DUPLICATE = REASONS.index("duplicate")
CONFLICTING_ANSWER = REASONS.index("conflicting_answer")
CONTAMINATED = REASONS.index("contaminated")
NEAR_DUPLICATE = REASONS.index("near_duplicate")


def votes(codes: Any) -> Any:
    """Whether a record counts when copies are compared. It does unless a rule above `duplicate` rejected it."""
    return codes >= DUPLICATE


def rules_of(recipe: Recipe) -> list[Rule]:
    return [rule for rule in RULES if rule.applies(recipe)]


def check_records(records: Records, setting: Setting) -> tuple[NDArray[np.uint16], dict[int, Evidence]]:
    """Each record's code as far as it can be told alone, and the evidence that goes with that code."""
    codes = np.full(len(records), KEPT, np.uint16)
    evidence: dict[int, Evidence] = {}
    places = np.arange(len(records))
    for code, rule in enumerate(RULES):
        if not (rule.check and rule.applies(setting.recipe)):
            continue
        # Leaving out the records that are rejected already takes a copy, which pays only where they are many.
        if len(pending := np.flatnonzero(codes[places] == KEPT)) <= len(places) // 2:
            if not len(pending):
                break
            records, places = records.take(pending), places[pending]
        verdicts = rule.check(records, setting)
        found = {at: each for position, each in verdicts.evidence.items() if codes[at := int(places[position])] == KEPT}
        rejected = places[np.asarray(verdicts.rejected, np.intp)]
        codes[rejected] = np.minimum(codes[rejected], code)
        evidence = {at: each for at, each in evidence.items() if codes[at] != code} | found
    return codes, evidence
