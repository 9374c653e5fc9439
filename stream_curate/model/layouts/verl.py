"""verl picks the scorer by `data_source`, and hands it `ground_truth`."""

from stream_curate.model.layouts.layout import ANSWER, Part, Row

ROW: Row = {
    "data_source": Part.DATA_SOURCE,
    "prompt": Part.MESSAGES,
    "ability": "math",
    "reward_model": {"style": "rule", "ground_truth": ANSWER},
    "extra_info": Part.INFO,
}
