"""The rules that only pass on what reading a record has shown."""

import numpy as np

from stream_curate.model.reasons import INVALID_ANSWERS
from stream_curate.model.records import Records
from stream_curate.model.verdicts import Evidence, Verdicts
from stream_curate.rules.rule import Rule, Setting


def _malformed(records: Records, _: Setting) -> Verdicts:
    return Verdicts(list(records.faults), {at: Evidence(detail) for at, detail in records.faults.items()})


def _invalid_answers(records: Records, _: Setting) -> Verdicts:
    answers = records.answers
    invalid = np.zeros(len(records), np.bool_)
    for spelling in INVALID_ANSWERS:
        alike = np.flatnonzero(answers.sizes == len(spelling))
        for place, byte in enumerate(spelling):
            alike = alike[answers.data[answers.offsets[alike] + place] == byte]
        invalid[alike] = True
    return Verdicts(np.flatnonzero(invalid))


def _filtered(records: Records, _: Setting) -> Verdicts:
    return Verdicts(() if records.unwanted is None else np.flatnonzero(records.unwanted))


MALFORMED = Rule("malformed", "it is not a JSON object with a usable id, problem, answer and solution", _malformed)
INVALID_ANSWER = Rule("invalid_answer", "its answer is empty, or only a pair of quotes", _invalid_answers)
FILTERED = Rule(
    "filtered", "it fails a --where test", _filtered, applies=lambda recipe: any(each.where for each in recipe.inputs)
)
