"""Our output in real OpenRLHF's dataset class and grader, by the settings on the card."""

import shlex
from itertools import pairwise

import pytest

from tests.trainers.support import MODEL, answers_to, launch_settings


@pytest.mark.parametrize(("preset", "response"), [("boxed", "So $\\boxed{%s}$."), ("answer-line", "So.\nAnswer: %s")])
def test_the_files_load_and_reward_only_correct_responses(trainer, build, small_job, preset, response):
    folder = build(*small_job, "--trainer=openrlhf", f"--preset={preset}")
    words = shlex.split(launch_settings(folder).replace("\\\n", ""))
    assert {word for word in words if word.startswith("--")} <= set(trainer("option_names"))
    settings = dict(pairwise(words))
    reading = {"input_key": settings["--data.input_key"], "label_key": settings["--data.label_key"], "model": MODEL}
    rows = [
        row
        for option in ("--data.prompt_dataset", "--eval.dataset")
        for row in trainer("load", folder=folder, files=settings[option], **reading)
    ]
    sources, prompts, labels = zip(*rows, strict=True)
    assert sources[20:] == ("aime_x",) * 4
    assert all(prompt.startswith("<|im_start|>system\nBe brief.") for prompt in prompts)

    def rewards(responses):
        ended = [text + "<|im_end|>" for text in responses]
        file = folder / settings["--reward.remote_url"]
        return trainer("rewards", file=file, prompts=prompts, responses=ended, labels=labels)

    assert rewards(response % answer for answer in answers_to(prompts)) == [1] * 24
    assert rewards([response % "-5"] * 24) == rewards(["I give up."] * 24) == [0] * 24
