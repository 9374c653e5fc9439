"""TRL's `accuracy_reward` parses the gold answer out of `solution`.

A bare label would be searched for its first expression, so that `2\\sqrt{3}` rewarded 2. In a box it is read whole.
"""

from dataclasses import replace

from stream_curate.model.layouts.layout import ANSWER, Part, Row

ROW: Row = {
    "data_source": Part.DATA_SOURCE,
    "prompt": Part.MESSAGES,
    "solution": replace(ANSWER, meaning="the trimmed answer, in a box", around=("\\boxed{", "}")),
    "extra_info": Part.INFO,
}
