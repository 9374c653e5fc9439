"""What public data sets call their fields."""

import re

from stream_curate.read.batch import FieldPath
from stream_curate.read.fields.selector import parse_paths

# The likeliest come first.
USUAL_NAMES = {
    "id": "id,extra_info.source_id,uid,uuid,unique_id,problem_id,question_id,source_id",
    "problem": "problem,question,prompt,messages,conversations,query,problem_statement,instruction,input",
    "answer": "answer,reward_model.ground_truth,final_answer,ground_truth,expected_answer,gt_answer,gt,target,label",
    "solution": "solution,extra_info.solution,generated_solution,reasoning,rationale,response",
}

# A name that is none of those can still hold a telling word, as `sQuestion` and `r1_solution_1` do.
TELLING_WORDS = {
    "id": "id uid uuid guid qid pid identifier idx index key hash",
    "problem": "problem question prompt statement query message conversation chat exercise task q text 问题 题目",
    "answer": "answer ans truth gold correct gt result target label reference a 答案",
    "solution": "solution rationale reasoning explanation cot derivation analysis response output completion 解析",
    "story": "body story context passage premise preamble background scenario stem table",
    "options": "option choice alternative candidate 选项",
    # These describe a record, so `answer_type` is no answer and `problem_source` no problem.
    "about": "type kind source level difficulty category subject topic domain subfield field tag split language lang "
    "url year grade score rate count length len token style format valid is has model ability unit template",
}

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")


def usual_paths(field: str) -> tuple[FieldPath, ...]:
    names = USUAL_NAMES[field]
    return parse_paths(f"{names},{names.title()},{names.upper()}")


def words_in(name: str) -> tuple[str, ...]:
    """In lower case and in the singular: `lSolutions` has `l` and `solution`."""
    words = map(str.lower, _WORD.findall(name))
    return tuple(word.removesuffix("s") if len(word) > 3 and word[-2:] not in ("ss", "is") else word for word in words)
