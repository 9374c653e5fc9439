import json
import re

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAIN, VALIDATION = "data/deepscaler_curated.parquet", "validation/deepscaler_curated.parquet"
BENCHMARK_ANSWERS = ["25", "27", "1", "72"]  # Those of `small_job`, as a model writes them.


def write_records(path, pairs):
    records = (
        {"id": number, "problem": problem, "answer": answer, "solution": ""}
        for number, (problem, answer) in enumerate(pairs)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def answers_to(prompts):
    """Work out the answers to all the prompts of `small_job`, whose benchmark comes last, without its labels."""
    products = (re.search(r"What is (\d+) times 7", str(prompt)) for prompt in prompts)
    return [*(str(int(found[1]) * 7) for found in products if found), *BENCHMARK_ANSWERS]


def launch_settings(folder):
    """The last block of code on the card."""
    return re.findall(r"```\w+\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[-1]
