"""What public data sets call their fields."""

from stream_curate.read.batch import FieldPath
from stream_curate.read.fields.selector import parse_paths

# The likeliest come first.
USUAL_NAMES = {
    "id": "id,extra_info.source_id,uid,uuid,unique_id,problem_id,question_id,source_id",
    "problem": "problem,question,prompt,messages,conversations,query,problem_statement,instruction,input",
    "answer": "answer,reward_model.ground_truth,final_answer,ground_truth,expected_answer,gt_answer,gt,target,label",
    "solution": "solution,extra_info.solution,generated_solution,reasoning,rationale,response",
}


def usual_paths(field: str) -> tuple[FieldPath, ...]:
    names = USUAL_NAMES[field]
    return parse_paths(f"{names},{names.title()},{names.upper()}")
