"""Our output in real TRL."""

from collections import Counter

from tests.shared import needs_shared
from tests.support import lines_in
from tests.trainers.support import MODEL, TRAIN, VALIDATION, answers_to, launch_settings


def test_all_files_load_together_and_reward_only_correct_responses(trainer, build, small_job):
    folder = build(*small_job, "--trainer=trl")
    rows = trainer("load", files=[folder / name for name in (TRAIN, VALIDATION, "benchmarks/aime_x.parquet")])
    solutions = [row["solution"] for row in rows]
    responses = [f"So it is $\\boxed{{{answer}}}$." for answer in answers_to(row["prompt"] for row in rows)]
    assert trainer("rewards", responses=responses, solutions=solutions) == [1] * 24
    assert trainer("rewards", responses=["So it is $\\boxed{-5}$."] * 24, solutions=solutions) == [0] * 24


def test_the_cards_script_trains_for_two_steps(trainer, build, small_job):
    folder = build(*small_job, "--trainer=trl", "--license=mit")
    done = trainer("train", folder=folder, script=launch_settings(folder), model=MODEL)
    assert done["steps"] == 2
    logged = {key for entry in done["log"] for key in entry}
    assert {"rewards/accuracy_reward/mean", "eval_validation_loss", "eval_aime_x_loss"} <= logged


@needs_shared
def test_correct_responses_to_deepscaler_are_rewarded(trainer, build, deepscaler):
    """Each response boxes the label as the input has it."""
    labels = {str(record["id"]): record["answer"] for record in lines_in(deepscaler)}
    rows = trainer("load", files=[build(deepscaler, "--trainer=trl") / TRAIN])
    pairs = Counter((labels[row["extra_info"]["source_id"]].strip(), row["solution"]) for row in rows)
    responses = [f"Adding up, we get $\\boxed{{{label}}}$." for label, _ in pairs]
    rewards = trainer("rewards", responses=responses, solutions=[solution for _, solution in pairs])
    outcomes = Counter()
    for reward, count in zip(rewards, pairs.values(), strict=True):
        outcomes[reward] += count
    print(f"\nOf {len(rows)} rows TRL rewards {outcomes[1]}, scores 0 on {outcomes[0]} and skips {outcomes[None]}.")
    print(
        "It raises on", outcomes["raised"], [pair[1] for pair, it in zip(pairs, rewards, strict=True) if it == "raised"]
    )
    assert outcomes[1] >= 0.99 * len(rows)
