"""Wrappers come off a problem, and nothing that gives or asks something goes with them."""

import json
import random

import pytest

from stream_curate.model.presets import PRESETS
from stream_curate.text import wrappers
from stream_curate.text.wrappers import is_only_instruction, split_wrapper, strip_wrapper
from tests.shared import SHARED, needs_shared

PROBLEMS = [
    r"Evaluate $\log_264$.",
    "What is $7!$?",
    "Name a colour",
    "Can you find the answer in a dictionary of French?",
    "Solve for x: x + 1 = 5",
    "Ann and Bo play a game. Who wins?",
    "A coin is tossed twice. Find the chance of two heads. Express your answer as a common fraction.",
    "The chance is $m/n$ in lowest terms.\nGive m+n.",
    "A rod is cut in half. How long is each part? Give your answer in metres.",
    "已知 $x+1=3$，求 $x$ 的值。",
    r"Nine play, and five are picked. There are $\boxed{\text{number}}$ ways (answer with a number).",
    r"Two dice are rolled. The likeliest total is \boxed{}.",
    "Find the least odd prime and box your final answer.",
    "A bot logs this. User: hi Assistant: hello. How many letters did it log?",
]
WRAPPINGS = [
    *(preset.prompt("@") for preset in PRESETS.values()),
    "@ Please reason step by step, and put your final answer within \\boxed{{}}.",
    '@ Let\'s think step by step and output the final answer after "####".',
    "@\n\nShow the result as \\boxed{your result}",
    "@\nPlease reason step by step, and put your final answer within \\boxed{}.\nAnswer:",
    "@\n\nPresent the answer in LaTex format: \\boxed{Your answer}",
    "@\nWork through it with care. Wrap the result in $\\boxed{}$, e.g. \\boxed{7}. Good luck!",
    "@ Show your work in <think> </think> tags. And return the final answer in <answer> </answer> tags.",
    "Return your final response within \\boxed{}. @",
    "Solve the following math problem step by step: @",
    "Solve the following math problem. Make sure to put the answer (and only answer) inside \\boxed{}.\n\n@",
    "Solve the following math problem efficiently and clearly.  The last line of your response should be of the "
    "following format: 'Therefore, the final answer is: $\\boxed{ANSWER}$. I hope it is correct' (without quotes) "
    "where ANSWER is just the final number or expression that solves the problem. Think step by step before "
    "answering.\n\n@",
    "You are a world-class mathematician. Take your time.\n\n### Problem\n@\n\n### Solution",
    "Can you solve the following problem? @ Explain your reasoning. Finish with 'The answer is X'. /think",
    "@\nThe final answer goes in \\boxed{}, which a program will read.",
    "Question: @\nAnswer:",
    "Q: @\nA: Let's think step by step.",
    "Problem:\n@\n\nSolution:",
    "<problem>@</problem>",
    "@\n请逐步推理，并将最终答案放在\\boxed{}中。",
    "请解答下面的数学题，并把答案写在 \\boxed{} 里。\n问题：@\n答案：",
    "<|im_start|>system\nUse 2 lines.<|im_end|>\n<|im_start|>user\n@<|im_end|>\n<|im_start|>assistant\n<think>",
    "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nToday is 26 Jul 2024<|eot_id|>"
    "<|start_header_id|>user<|end_header_id|>\n\n@<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
    "<s>[INST] <<SYS>>\nBe kind.\n<</SYS>>\n\n@ [/INST]",
    "<｜begin▁of▁sentence｜>Be kind.<｜User｜>@<｜Assistant｜><think>\n",
    "<bos><start_of_turn>user\n@<end_of_turn>\n<start_of_turn>model\n",
    "<|system|>\nBe kind.</s>\n<|user|>\n@</s>\n<|assistant|>",
    "Below is an instruction that describes a task. Write a response that appropriately completes the request.\n\n"
    "### Instruction:\n@\n\n### Response: Let's think step by step.",
    "### Instruction:\nSolve the problem.\n\n### Input:\n@\n\n### Response:",
    "A conversation between User and Assistant. The user asks a question, and the Assistant solves it. "
    "User: @ Assistant: <think>",
    "System: Be kind.\nUser: @\nAssistant:",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapper_comes_off_whole(wrapping):
    for inner in ["@", PRESETS["boxed"].prompt("@"), PRESETS["answer-line"].prompt("@")]:
        texts = [wrapping.replace("@", inner.replace("@", problem)) for problem in PROBLEMS]
        assert [strip_wrapper(text) for text in texts] == PROBLEMS
        assert ["".join(split_wrapper(text)) for text in texts] == [text.strip() for text in texts]


@pytest.mark.parametrize("text", ["Solve the following problem.", "Think step by step.", "<|im_start|>user", "Answer:"])
def test_a_wrapper_alone_stays(text):
    assert is_only_instruction(text)
    assert strip_wrapper(text) == text


def test_the_result_does_not_depend_on_earlier_texts():
    parts = [
        *PROBLEMS,
        *(half for wrapping in WRAPPINGS for half in wrapping.split("@")),
        "Good luck",
        "? step by step.",
        "**",
    ]
    chance = random.Random(1)
    for _ in range(1500):
        before, after = chance.choice(WRAPPINGS).split("@")
        strip_wrapper(before + chance.choice(PROBLEMS) + after)
        text = before + chance.choice(["", " ", "\n"]).join(chance.sample(parts, chance.randint(1, 2))) + after
        remembering = split_wrapper(text)
        wrappers._recent.clear()
        assert split_wrapper(text) == remembering, text


@needs_shared
def test_real_problems_come_out_of_a_wrapper_as_they_went_in():
    problems = [
        row["prompt"].strip() for row in json.loads((SHARED / "data/train/deepscaler_level3.json").read_bytes())
    ]
    changed = [text for text in problems if strip_wrapper(PRESETS["boxed"].prompt(text)) != text]
    assert len(changed) < len(problems) / 500
