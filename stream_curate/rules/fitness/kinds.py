"""The kinds of unfit row. A row of several kinds is reported as the first that is not exempt."""

KINDS = {
    "multiple_choice": "lists options to pick from, or its label is an option's letter",
    "missing_options": 'asks "which of the following" and has none',
    "yes_no": "has the label yes, no, true or false",
    "proof": "asks only to prove a stated result",
    "needs_figure": "cannot be solved without a picture or table that is not there",
    "multi_part": "asks several separate questions",
    "answer_given": "holds its own answer or solution",
    "unrewardable_label": "has a label that the scorer can never match, even after repair",
}
