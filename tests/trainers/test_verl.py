"""Our output in real verl."""

import json
import shlex
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_curate.rules.labels.doubts import doubtful_labels
from stream_curate.rules.labels.scorers import _SCORERS, Scorer, scorer_for
from stream_curate.rules.length.limit import PromptLimit, fetch
from tests.shared import SHARED, needs_shared
from tests.trainers.support import MODEL, TRAIN, answers_to, launch_settings, write_records

RESPONSES = {
    Scorer.BOXED: "Adding up, we get $\\boxed{%s}$.",
    Scorer.ANSWER_LINE: "Adding up, we get the result.\nAnswer: %s",
    Scorer.GSM8K: "Adding up, we get the result.\n#### %s",
    Scorer.SYMPY: "Adding up, we get $\\boxed{%s}$.",
}
# A label, and the correct answer as a solver writes it.
SPELLINGS = [
    ("27", "27"),
    ("025", "25"),
    ("27.0", "27"),
    ("0.80", "0.8"),
    ("27.", "27"),
    ("$27$", "27"),
    ("$$27$$", "27"),
    ("{27}", "27"),
    ("$782", "782"),
    (r"\(27\)", "27"),
    (r"\boxed{27}", "27"),
    (r"\boxed{n=5}", "n=5"),
    ("1,000", "1000"),
    ("-1,000", "-1000"),
    ("1,000.5", "1000.5"),
    (r"1,\!000", "1000"),
    (r"1{,}000", "1000"),
    (r"1\,000", "1000"),
    (r"\frac{5}{3}", r"\frac{5}{3}"),
    (r"\frac{5}{3}.", r"\frac{5}{3}"),
    ("$1$, $2$", "1, 2"),
    ("Half of 4 is 2.\n#### 2", "2"),
]


@pytest.mark.parametrize(("preset", "scorer"), [("boxed", Scorer.BOXED), ("answer-line", Scorer.ANSWER_LINE)])
def test_a_preset_loads_and_rewards_only_the_correct_response(trainer, build, tmp_path, preset, scorer):
    pairs = [("What is 6 times 7?", "42"), ("What is half of 1/3?", r"\frac{1}{6}"), ("求 2 - 5。", "-3")]
    file = build(write_records(tmp_path / "input.jsonl", pairs), "--preset", preset) / TRAIN
    for path in [file, file.with_suffix(".jsonl")]:
        rows = trainer("load", file=path, tokenizer=MODEL, limit=512)["rows"]
        cases = []
        for row, (problem, answer) in zip(rows, pairs, strict=True):
            [message] = row["prompt"]
            assert message["role"] == "user"
            assert problem in message["content"]
            responses = [RESPONSES[scorer] % answer, RESPONSES[scorer] % "41", "I give up."]
            cases += [(row["data_source"], response, row["label"]) for response in responses]
        assert trainer("rewarded", cases=cases) == [True, False, False] * len(pairs)


def test_the_plain_preset_loads_and_needs_a_reward_function(trainer, build, tmp_path):
    file = build(write_records(tmp_path / "input.jsonl", [("What is 6 times 7?", "42")]), "--preset", "plain") / TRAIN
    [row] = trainer("load", file=file, tokenizer=MODEL, limit=512)["rows"]
    assert row["prompt"] == [{"role": "user", "content": "What is 6 times 7?"}]
    assert trainer("rewarded", cases=[(row["data_source"], r"\boxed{42}", row["label"])]) == [None]


def settings_on_card(folder):
    return [word for word in shlex.split(launch_settings(folder).replace("\\\n", "")) if "=" in word]


@pytest.mark.parametrize(
    ("options", "scorer"),
    [
        (["--preset=boxed"], Scorer.BOXED),
        (["--preset=answer-line"], Scorer.ANSWER_LINE),
        (["--preset=plain"], Scorer.BOXED),
        (["--data-source=openai/gsm8k", "--prompt-template={problem} End with #### and the number."], Scorer.GSM8K),
    ],
)
def test_every_file_loads_and_scores_by_the_cards_settings(trainer, build, small_job, options, scorer):
    folder = build(*small_job, *options, "--name=a, b")
    by_card = {"folder": folder, "settings": settings_on_card(folder)}
    train, held_out = trainer("load_by_settings", tokenizer=MODEL, **by_card)
    rows = [*train, *held_out]
    assert [row["data_source"] for row in held_out] == [train[0]["data_source"]] * 4 + ["aime_x"] * 4
    assert all(row["prompt"][0] == {"role": "system", "content": "Be brief."} for row in rows)

    def rewarded(answers):
        responses = [RESPONSES[scorer] % answer for answer in answers]
        return trainer("rewarded_by_settings", rows=rows, responses=responses, **by_card)

    assert rewarded(answers_to(row["prompt"] for row in rows)) == [True] * 24
    assert rewarded(["-5"] * 24) == [False] * 24
    assert rewarded(["0"] * 24)[20:] == [False, False, True, False]


@needs_shared
@pytest.mark.parametrize(("preset", "scorer"), [("boxed", Scorer.BOXED), ("answer-line", Scorer.ANSWER_LINE)])
def test_the_real_benchmarks_score(trainer, build, small_job, preset, scorer):
    """The responses are made from the published answers, not from the labels that we wrote."""
    files = sorted(SHARED.glob("data/eval/*"))
    folder = build(small_job[0], "--benchmarks", f"--preset={preset}", *(f"--eval={file}" for file in files))
    by_card = {"folder": folder, "settings": settings_on_card(folder)}
    _, rows = trainer("load_by_settings", tokenizer=MODEL, **by_card)
    published = [(file.stem, answer) for file in files for answer in published_answers(file)]
    assert [row["data_source"] for row in rows] == [name for name, _ in published]
    answers = trainer("plainly", labels=[answer for _, answer in published])
    responses = [RESPONSES[scorer] % answer for answer in answers]
    verdicts = trainer("rewarded_by_settings", rows=rows, responses=responses, **by_card)
    failed = [(row["label"], text) for row, text, verdict in zip(rows, answers, verdicts, strict=True) if not verdict]
    print(f"\n{preset}: {len(rows) - len(failed)} of {len(rows)} benchmark rows score. Not: {failed}")
    assert len(failed) < len(rows) / 200
    assert not any(
        trainer("rewarded_by_settings", rows=rows, responses=[RESPONSES[scorer] % ""] * len(rows), **by_card)
    )


def published_answers(file):
    if file.suffix == ".parquet":
        return [row["reward_model"]["ground_truth"] for row in pq.read_table(file).to_pylist()]
    if file.suffix == ".jsonl":
        return [json.loads(line)["answer"].rpartition("#### ")[2] for line in file.read_bytes().splitlines()]
    answers = (row["answer"] for row in json.loads(file.read_bytes()))
    return [str(answer[-1] if type(answer) is list else answer).strip() for answer in answers]


def test_we_pick_the_scorer_that_verl_picks(trainer):
    names = [*_SCORERS, "aime", "aime_2024", "AIME", "MATH", "DeepScaleR", "deepscaler", "numina_math", ""]
    cases = [(name, RESPONSES[scorer_for(name) or Scorer.BOXED] % "42", "42") for name in names]
    assert trainer("rewarded", cases=cases) == [True if scorer_for(name) else None for name in names]


@pytest.mark.parametrize("data_source", ["lighteval/MATH", "math_dapo", "openai/gsm8k", "numina_cn_k12"])
def test_we_doubt_the_labels_that_verl_fails_and_repairs_cure_them(trainer, data_source):
    scorer = scorer_for(data_source)
    labels = [label for label, _ in SPELLINGS]
    doubts = doubtful_labels(pa.array(labels), scorer, pa.array(["How many?"] * len(labels)))
    repairs = [(SPELLINGS[doubt.position][1], doubt.repaired) for doubt in doubts if doubt.repaired]
    pairs = [(answer, label) for label, answer in SPELLINGS] + repairs
    verdicts = trainer("rewarded", cases=[(data_source, RESPONSES[scorer] % answer, label) for answer, label in pairs])
    failed = [label for label, verdict in zip(labels, verdicts, strict=False) if not verdict]
    assert [labels[doubt.position] for doubt in doubts] == failed
    assert all(verdicts[len(labels) :])


@needs_shared
@pytest.mark.parametrize(("preset", "scorer"), [("boxed", Scorer.BOXED), ("answer-line", Scorer.ANSWER_LINE)])
def test_deepscaler_labels_that_a_correct_response_fails_on(trainer, build, deepscaler, preset, scorer):
    file = build(deepscaler, "--preset", preset) / TRAIN
    rows = trainer("load", file=file, tokenizer=MODEL)["rows"]
    repaired = trainer("load", file=build(deepscaler, "--preset", preset, "--repair-answers") / TRAIN, tokenizer=MODEL)[
        "rows"
    ]
    # A repair can settle a conflict between copies, so the second build keeps a few more rows.
    by_id = {row["id"]: row for row in repaired}
    repaired = [by_id[row["id"]] for row in rows]
    warnings = map(json.loads, (file.parent.parent / "warnings.jsonl").read_bytes().splitlines())
    listed = {warning["index"] for warning in warnings if warning["kind"] == "unrewardable_label"}

    def failures(answers, rows):
        pairs = zip(answers, rows, strict=True)
        cases = [(row["data_source"], RESPONSES[scorer] % answer, row["label"]) for answer, row in pairs]
        return {index for index, verdict in enumerate(trainer("rewarded", cases=cases)) if not verdict}

    # The responses come from the labels before repair, and are the same for both builds.
    labels = [row["label"] for row in rows]
    answers = trainer("plainly", labels=labels)
    before, after = failures(answers, rows), failures(answers, repaired)
    changed = sum(old["label"] != new["label"] for old, new in zip(rows, repaired, strict=True))
    print(
        f"\n{preset}: {len(rows)} labels, {len(listed)} listed, {changed} repaired. A plain response fails on "
        f"{len(before)} ({len(before - listed)} not listed) and, after repair, on {len(after)} ({len(after - before)} "
        f"new). A copy of the label fails on {len(failures(labels, rows))}."
    )
    assert len(after) < len(before) / 2
    assert len(before & listed) > 0.75 * len(before)
    # The plain response copies broken or bare braces as they are, so some listed labels pass it.
    assert len(listed - before) < 0.1 * len(listed)
    assert len(after - before) == 0
    assert len(failures(["-987654321"] * len(rows), repaired)) == len(rows)


@needs_shared
def test_the_length_limit_keeps_the_rows_that_verl_keeps(trainer, build, deepscaler, tmp_path):
    whole = build(deepscaler, "--preset", "boxed") / TRAIN
    theirs = trainer("load", file=whole, tokenizer=MODEL, limit=512)
    limited = build(deepscaler, "--tokenizer", MODEL, "--max-prompt-tokens", "512") / TRAIN
    assert ids_of(trainer("load", file=limited, tokenizer=MODEL)["rows"]) == ids_of(theirs["rows"])
    assert len(theirs["rows"]) == 38_763

    # A row near one limit tests little, so every count is compared.
    lines = whole.with_suffix(".jsonl").read_bytes().splitlines()
    prompts = [json.loads(line)["prompt"][0]["content"] for line in lines]
    assert_same_counts(trainer, MODEL, prompts, tmp_path)
    limit, start = PromptLimit(tmp_path, 512), time.process_time()
    limit.too_long(prompts)
    ours = time.process_time() - start
    print(f"\nRows a processor second: {len(prompts) / ours:,.0f}; verl's {len(prompts) / theirs['seconds']:,.0f}.")


@needs_shared
def test_the_length_limit_agrees_under_a_system_prompt(trainer, build, deepscaler):
    system = "--system-prompt=You are a patient teacher. Explain each step in plain words, then check it twice."
    theirs = trainer("load", file=build(deepscaler, system) / TRAIN, tokenizer=MODEL, limit=128)["rows"]
    limited = build(deepscaler, system, "--tokenizer", MODEL, "--max-prompt-tokens", "128")
    assert ids_of(trainer("load", file=limited / TRAIN, tokenizer=MODEL)["rows"]) == ids_of(theirs)
    print(f"\nUnder a system prompt and a limit of 128, both keep {len(theirs)} rows.")
    assert 10_000 < len(theirs) < 30_000


def ids_of(rows):
    return [row["id"] for row in rows]


@needs_shared
@pytest.mark.parametrize(
    ("tokenizer_class", "model_type"),
    [("LlamaTokenizer", "llama"), ("Qwen2Tokenizer", "qwen2"), ("LlamaTokenizerFast", "qwen2")],
)
def test_other_tokenizer_classes_count_as_in_verl(trainer, deepscaler, tmp_path, tokenizer_class, model_type):
    prompts = [json.loads(line)["problem"] for line in deepscaler.read_bytes().splitlines()[::20]]
    trainer("make_tokenizer", folder=tmp_path, tokenizer_class=tokenizer_class, model_type=model_type, texts=prompts)
    long_prompt = " ".join(prompts)
    assert_same_counts(trainer, str(tmp_path), [*prompts, "求 e\u0301 <s> 😀", long_prompt], tmp_path / "ready")


def assert_same_counts(trainer, tokenizer, prompts, folder):
    fetch(tokenizer, folder)
    limit = PromptLimit(folder, 0)
    for prompt, count in zip(prompts, trainer("lengths", tokenizer=tokenizer, prompts=prompts), strict=True):
        assert limit._exceeds(prompt, count - 1), prompt[:200]
        assert not limit._exceeds(prompt, count), prompt[:200]
