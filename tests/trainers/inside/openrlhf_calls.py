"""The half of test_openrlhf.py that runs beside OpenRLHF."""

import contextlib
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import openrlhf
from openrlhf.datasets import PromptDataset
from openrlhf.datasets.utils import blending_datasets
from transformers import AutoTokenizer


def option_names():
    """The launcher's options are read from its text, since to run it would start Ray."""
    return re.findall(r'"(--[\w.]+)"', Path(openrlhf.__file__).parent.joinpath("cli/train_ppo_ray.py").read_text())


def load(folder, files, model, input_key, label_key):
    """The source, the prompt and the label of each row."""
    data = SimpleNamespace(input_key=input_key, label_key=label_key, apply_chat_template=True)
    strategy = SimpleNamespace(args=SimpleNamespace(data=data), print=print, is_rank_0=lambda: False)
    with contextlib.chdir(folder):
        rows = blending_datasets(files, strategy=strategy)
    return [row[:3] for row in PromptDataset(rows, AutoTokenizer.from_pretrained(model), strategy)]


def rewards(file, prompts, responses, labels):
    """Each sample is scored alone, as OpenRLHF does it."""
    reward = runpy.run_path(file)["reward_func"]
    samples = zip(prompts, responses, labels, strict=True)
    return [reward([prompt + text], [prompt], [label])["rewards"].item() for prompt, text, label in samples]
