"""The half of test_trl.py that runs beside TRL."""

import contextlib
import functools
from unittest import mock

import trl
from datasets import load_dataset
from trl.rewards import accuracy_reward


def load(files):
    return load_dataset("parquet", data_files=files, split="train").to_list()


def rewards(responses, solutions):
    return list(map(_reward, responses, solutions))


def _reward(response, solution):
    try:
        return accuracy_reward([[{"role": "assistant", "content": response}]], [solution])[0]
    except RuntimeError:
        return "raised"


def train(folder, script, model):
    """Run the card's script, with settings that make it two small steps on the CPU and one evaluation."""
    small = functools.partial(
        trl.GRPOConfig,
        use_cpu=True,
        bf16=False,
        max_steps=2,
        num_generations=2,
        per_device_train_batch_size=2,
        per_device_eval_batch_size=8,
        max_completion_length=8,
        logging_steps=1,
        eval_steps=2,
        save_strategy="no",
        report_to="none",
    )
    names = {}
    with contextlib.chdir(folder), mock.patch.object(trl, "GRPOConfig", small):
        exec(script.replace("MODEL", model), names)
    return {"steps": names["trainer"].state.global_step, "log": names["trainer"].state.log_history}
