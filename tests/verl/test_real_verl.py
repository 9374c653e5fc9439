"""Our output in real verl. It installs verl and downloads a tokenizer, so it runs only on request:

    STREAM_CURATE_VERL=1 python -m pytest tests/verl -s

STREAM_CURATE_VERL_ENV names an environment to keep between runs; STREAM_CURATE_VERL_TORCH, a torch wheel to install.
"""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pyarrow as pa
import pytest

from stream_curate.rules.labels.doubts import doubtful_labels
from stream_curate.rules.labels.scorers import _SCORERS, Scorer, scorer_for
from stream_curate.rules.length.limit import PromptLimit, fetch
from tests.shared import ROOT, SHARED, needs_shared

pytestmark = pytest.mark.skipif(os.environ.get("STREAM_CURATE_VERL") != "1", reason="set STREAM_CURATE_VERL=1")

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Enough to import verl's dataset and scorers. Its other requirements are for training.
NEEDS = [
    "codetiming",
    "datasets",
    "omegaconf",
    "pillow",
    "pylatexenc",
    "ray",
    "tensordict<=0.10",
    "transformers==5.9.0",
]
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


@pytest.fixture(scope="module")
def verl(tmp_path_factory):
    """Call a function of inside_verl.py in verl's own environment."""
    work = tmp_path_factory.mktemp("verl")
    environment = Path(os.environ.get("STREAM_CURATE_VERL_ENV") or work / "env").absolute()
    python = environment / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    if not any(environment.glob("lib/*/site-packages/verl")):
        install = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, os.environ.get("STREAM_CURATE_VERL_TORCH", "torch"), *NEEDS], check=True)
        subprocess.run([*install, "--no-deps", "verl==0.9.1"], check=True)

    def call(function, **arguments):
        request, reply = work / "request.json", work / "reply.json"
        request.write_text(json.dumps(arguments, default=str))
        command = [python, Path(__file__).with_name("inside_verl.py"), function, request, reply]
        settings = os.environ | {"HF_DATASETS_CACHE": str(work / "datasets")}
        done = subprocess.run(command, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads(reply.read_bytes())

    return call


def write_records(path, pairs):
    records = (
        {"id": number, "problem": problem, "answer": answer, "solution": ""}
        for number, (problem, answer) in enumerate(pairs)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="module")
def deepscaler(tmp_path_factory):
    files = sorted((SHARED / "data/train").glob("deepscaler_level*.json"))
    pairs = [(row["prompt"], row["answer"]) for file in files for row in json.loads(file.read_bytes())]
    return write_records(tmp_path_factory.mktemp("input") / "deepscaler.jsonl", pairs)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @cache
    def build(source, *options):
        output = tmp_path_factory.mktemp("output")
        command = [sys.executable, "-m", "stream_curate", "build", source, "-o", output, "--quiet", *options]
        subprocess.run(command, cwd=ROOT, check=True)
        return output / "data/deepscaler_curated.parquet"

    return build


@pytest.mark.parametrize(("preset", "scorer"), [("boxed", Scorer.BOXED), ("answer-line", Scorer.ANSWER_LINE)])
def test_a_preset_loads_and_rewards_only_the_correct_response(verl, build, tmp_path, preset, scorer):
    pairs = [("What is 6 times 7?", "42"), ("What is half of 1/3?", r"\frac{1}{6}"), ("求 2 - 5。", "-3")]
    file = build(write_records(tmp_path / "input.jsonl", pairs), "--preset", preset)
    for path in [file, file.with_suffix(".jsonl")]:
        rows = verl("load", file=path, tokenizer=TOKENIZER, limit=512)["rows"]
        cases = []
        for row, (problem, answer) in zip(rows, pairs, strict=True):
            [message] = row["prompt"]
            assert message["role"] == "user"
            assert problem in message["content"]
            responses = [RESPONSES[scorer] % answer, RESPONSES[scorer] % "41", "I give up."]
            cases += [(row["data_source"], response, row["label"]) for response in responses]
        assert verl("rewarded", cases=cases) == [True, False, False] * len(pairs)


def test_the_plain_preset_loads_and_needs_a_reward_function(verl, build, tmp_path):
    file = build(write_records(tmp_path / "input.jsonl", [("What is 6 times 7?", "42")]), "--preset", "plain")
    [row] = verl("load", file=file, tokenizer=TOKENIZER, limit=512)["rows"]
    assert row["prompt"] == [{"role": "user", "content": "What is 6 times 7?"}]
    assert verl("rewarded", cases=[(row["data_source"], r"\boxed{42}", row["label"])]) == [None]


def test_we_pick_the_scorer_that_verl_picks(verl):
    names = [*_SCORERS, "aime", "aime_2024", "AIME", "MATH", "DeepScaleR", "deepscaler", "numina_math", ""]
    cases = [(name, RESPONSES[scorer_for(name) or Scorer.BOXED] % "42", "42") for name in names]
    assert verl("rewarded", cases=cases) == [True if scorer_for(name) else None for name in names]


@pytest.mark.parametrize("data_source", ["lighteval/MATH", "math_dapo", "openai/gsm8k", "numina_cn_k12"])
def test_we_doubt_the_labels_that_verl_fails_and_repairs_cure_them(verl, data_source):
    scorer = scorer_for(data_source)
    labels = [label for label, _ in SPELLINGS]
    doubts = doubtful_labels(pa.array(labels), scorer, pa.array(["How many?"] * len(labels)))
    repairs = [(SPELLINGS[doubt.position][1], doubt.repaired) for doubt in doubts if doubt.repaired]
    pairs = [(answer, label) for label, answer in SPELLINGS] + repairs
    verdicts = verl("rewarded", cases=[(data_source, RESPONSES[scorer] % answer, label) for answer, label in pairs])
    failed = [label for label, verdict in zip(labels, verdicts, strict=False) if not verdict]
    assert [labels[doubt.position] for doubt in doubts] == failed
    assert all(verdicts[len(labels) :])


@needs_shared
@pytest.mark.parametrize(("preset", "scorer"), [("boxed", Scorer.BOXED), ("answer-line", Scorer.ANSWER_LINE)])
def test_deepscaler_labels_that_a_correct_response_fails_on(verl, build, deepscaler, preset, scorer):
    file = build(deepscaler, "--preset", preset)
    rows = verl("load", file=file, tokenizer=TOKENIZER)["rows"]
    repaired = verl("load", file=build(deepscaler, "--preset", preset, "--repair-answers"), tokenizer=TOKENIZER)["rows"]
    assert [row["id"] for row in repaired] == [row["id"] for row in rows]
    warnings = map(json.loads, (file.parent.parent / "warnings.jsonl").read_bytes().splitlines())
    listed = {warning["index"] for warning in warnings if warning["kind"] == "unrewardable_label"}

    def failures(answers, rows):
        pairs = zip(answers, rows, strict=True)
        cases = [(row["data_source"], RESPONSES[scorer] % answer, row["label"]) for answer, row in pairs]
        return {index for index, verdict in enumerate(verl("rewarded", cases=cases)) if not verdict}

    # The responses come from the labels before repair, and are the same for both builds.
    labels = [row["label"] for row in rows]
    answers = verl("plainly", labels=labels)
    before, after = failures(answers, rows), failures(answers, repaired)
    changed = sum(old != new for old, new in zip(rows, repaired, strict=True))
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
def test_the_length_limit_keeps_the_rows_that_verl_keeps(verl, build, deepscaler, tmp_path):
    whole = build(deepscaler, "--preset", "boxed")
    theirs = verl("load", file=whole, tokenizer=TOKENIZER, limit=512)
    limited = build(deepscaler, "--tokenizer", TOKENIZER, "--max-prompt-tokens", "512")
    assert verl("load", file=limited, tokenizer=TOKENIZER)["rows"] == theirs["rows"]
    assert len(theirs["rows"]) == 38_763

    # A row near one limit tests little, so every count is compared.
    lines = whole.with_suffix(".jsonl").read_bytes().splitlines()
    prompts = [json.loads(line)["prompt"][0]["content"] for line in lines]
    assert_same_counts(verl, TOKENIZER, prompts, tmp_path)
    limit, start = PromptLimit(tmp_path, 512), time.process_time()
    limit.too_long(prompts)
    ours = time.process_time() - start
    print(f"\nRows a processor second: {len(prompts) / ours:,.0f}; verl's {len(prompts) / theirs['seconds']:,.0f}.")


@needs_shared
@pytest.mark.parametrize(
    ("tokenizer_class", "model_type"),
    [("LlamaTokenizer", "llama"), ("Qwen2Tokenizer", "qwen2"), ("LlamaTokenizerFast", "qwen2")],
)
def test_other_tokenizer_classes_count_as_in_verl(verl, deepscaler, tmp_path, tokenizer_class, model_type):
    prompts = [json.loads(line)["problem"] for line in deepscaler.read_bytes().splitlines()[::20]]
    verl("make_tokenizer", folder=tmp_path, tokenizer_class=tokenizer_class, model_type=model_type, texts=prompts)
    long_prompt = " ".join(prompts)
    assert_same_counts(verl, str(tmp_path), [*prompts, "求 e\u0301 <s> 😀", long_prompt], tmp_path / "ready")


def assert_same_counts(verl, tokenizer, prompts, folder):
    fetch(tokenizer, folder)
    limit = PromptLimit(folder, 0)
    for prompt, count in zip(prompts, verl("lengths", tokenizer=tokenizer, prompts=prompts), strict=True):
        assert limit._exceeds(prompt, count - 1), prompt[:200]
        assert not limit._exceeds(prompt, count), prompt[:200]
