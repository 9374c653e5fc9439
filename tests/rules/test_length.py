import json
import subprocess
import sys

import pytest

from stream_curate.errors import CurateError
from stream_curate.rules.length import limit as length
from stream_curate.rules.length.limit import PromptLimit, fetch
from tests.shared import ROOT
from tests.support import build, record

pytest.importorskip("tokenizers")

TEMPLATE = "{{ bos_token }}{{ messages[0].content }}{% if add_generation_prompt %}\n>{% endif %}"
OVERHEAD = 2  # The special token and ">": templates drop the newline after a block.
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
SINGLE_DIGITS = {"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": True}, BYTE_LEVEL]}


def write_tokenizer(folder, pipeline=(), **config):
    """A byte-level BPE that knows `ab`, ` ab` and `12`."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    symbols = [*map(chr, printable), *map(chr, range(256, 512 - len(printable))), "ab", "Ġab", "12"]
    vocab = {symbol: number for number, symbol in enumerate(symbols)}
    model = {"type": "BPE", "vocab": vocab, "merges": ["a b", "Ġ ab", "1 2"]}
    content = {"version": "1.0", "added_tokens": [], "pre_tokenizer": BYTE_LEVEL, "model": model, **dict(pipeline)}
    folder.mkdir()
    (folder / "tokenizer.json").write_text(json.dumps(content))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": TEMPLATE, "bos_token": "<s>"} | config))
    return folder


@pytest.fixture
def prepare(tmp_path):
    def prepare(pipeline=(), system=None, model_type=None, **config):
        model = write_tokenizer(tmp_path / "model", pipeline, **config)
        (model / "config.json").write_text(json.dumps({"model_type": model_type}))
        fetch(str(model), tmp_path / "ready", system)
        return tmp_path / "ready"

    return prepare


def assert_counts(folder, prompt, tokens):
    assert PromptLimit(folder, tokens).too_long([prompt]) == []
    assert PromptLimit(folder, tokens - 1).too_long([prompt]) == [0]


@pytest.mark.parametrize(("prompt", "tokens"), [("ab ab", 2), ("xyz", 3), ("中" * 9, 27), ("a<s>b", 3)])
def test_the_template_counts_and_the_limit_is_inclusive(prepare, prompt, tokens):
    assert_counts(prepare(), prompt, tokens + OVERHEAD)


def test_positions_are_returned(prepare):
    assert PromptLimit(prepare(), 10).too_long(["x", "x" * 9, "ab" * 8, "1" * (4 << 20)]) == [1, 3]


def test_text_that_grows_when_normalised_is_not_waved_through(prepare):
    assert_counts(prepare({"normalizer": {"type": "NFC"}}), "\u0958" * 9, 54 + OVERHEAD)


def test_a_tokenizer_that_adds_text_is_not_waved_through(prepare):
    doubling = {"type": "Replace", "pattern": {"String": "x"}, "content": "yy"}
    assert_counts(prepare({"normalizer": doubling}), "x" * 9, 18 + OVERHEAD)


def test_truncation_in_the_file_is_ignored(prepare):
    truncation = {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    assert_counts(prepare({"truncation": truncation}), "x" * 9, 9 + OVERHEAD)


@pytest.mark.parametrize(("name", "tokens"), [("GPT2Tokenizer", 1), ("PreTrainedTokenizerFast", 2)])
def test_text_is_split_as_transformers_splits_it_for_the_class(prepare, name, tokens):
    assert_counts(prepare({"pre_tokenizer": SINGLE_DIGITS}, tokenizer_class=name), "12", tokens + OVERHEAD)


@pytest.mark.parametrize(
    ("model_type", "declared", "is_qwen"),
    [
        (None, "Qwen2Tokenizer", True),
        ("qwen2", "LlamaTokenizerFast", True),  # As DeepSeek-R1's Qwen models have it.
        ("qwen2", "PreTrainedTokenizerFast", True),
        ("qwen3", "Qwen2TokenizerFast", True),
        ("qwen3", None, True),
        ("qwen3_5", "Qwen2Tokenizer", True),
        ("qwen3", "PreTrainedTokenizerFast", False),
        ("phi3", "Qwen2Tokenizer", False),
    ],
)
def test_qwen_composes_accents_and_splits_digits_whatever_the_file_says(prepare, model_type, declared, is_qwen):
    folder = prepare(model_type=model_type, tokenizer_class=declared)
    assert_counts(folder, "e\u0301" * 2, (4 if is_qwen else 6) + OVERHEAD)
    assert_counts(folder, "12", (2 if is_qwen else 1) + OVERHEAD)


ROLES = (
    "{% if messages[0].role != 'system' %}ssssss{% endif %}"
    "{% for message in messages %}{{ message.role[0] + message.content }}{% endfor %}"
)


@pytest.mark.parametrize(("system", "tokens"), [(None, 6), ("xy", 3), ("x" * 20, 21)])
def test_a_system_message_counts_in_place_of_the_templates_own(prepare, system, tokens):
    assert_counts(prepare(chat_template=ROLES, system=system), "z", tokens + 2)


def test_the_command_counts_the_system_prompt(tmp_path):
    model = write_tokenizer(tmp_path / "model", chat_template=ROLES)
    rows = [record(1, "x" * 3), record(2, "x" * 4)]
    options = ["--preset", "plain", "--tokenizer", model, "--max-prompt-tokens", 15]
    assert build(rows, *options).reasons == {}
    assert build(rows, *options, "--system-prompt", "y" * 10).reasons == {2: "too_long"}


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ raise_exception('no such role') if messages[1] else messages[0].content }}", "no such role"),
        ("{{ messages[-1].content }}", "leaves that message out"),
        ("{{ messages[0].content }}", "leaves out the user's"),
    ],
)
def test_a_template_that_takes_no_system_message_is_refused(prepare, template, cause):
    with pytest.raises(CurateError, match=f"with a system message.*{cause}.*--prompt-template"):
        prepare(chat_template=template, system="Be brief.")


@pytest.mark.parametrize(("unit", "tokens"), [(" ab", 1), ("中ab，", 7)])
def test_a_long_prompt_is_counted_exactly_in_pieces(prepare, monkeypatch, unit, tokens):
    monkeypatch.setattr(length, "_PIECE_BYTES", 32)
    monkeypatch.setattr(length, "_HUGE_PROMPT", 100)
    assert_counts(prepare(), unit * 200, tokens * 200 + OVERHEAD)


def test_named_templates_generation_blocks_and_helpers(prepare):
    template = "{% generation %}{{ messages[0].content | tojson }}{% endgeneration %}{{ strftime_now('%%') }}"
    assert_counts(prepare(chat_template=[{"name": "default", "template": template}]), "<é", 6)


def test_a_template_file_comes_before_the_configuration(tmp_path):
    model = write_tokenizer(tmp_path / "model")
    (model / "chat_template.jinja").write_text("{{ messages[0].content }}")
    fetch(str(model), tmp_path / "ready")
    assert_counts(tmp_path / "ready", "xyz", 3)


def test_a_row_on_which_the_template_fails_is_dropped(prepare):
    template = "{{ raise_exception('no') if 'x' in messages[0].content else messages[0].content }}"
    assert PromptLimit(prepare(chat_template=template), 99).too_long(["a", "x"]) == [1]


@pytest.mark.parametrize(
    ("template", "cause"), [(None, "no chat template"), ("{% if", "fails"), ("Hello", "leaves out")]
)
def test_an_unusable_template_is_refused(prepare, template, cause):
    with pytest.raises(CurateError, match=f"{cause}.*chat_template.jinja"):
        prepare(chat_template=template)


def test_missing_and_broken_files_are_refused(tmp_path):
    for name, cause in [(tmp_path / "absent", "neither a folder"), (tmp_path, "save_pretrained")]:
        with pytest.raises(CurateError, match=cause):
            fetch(str(name), tmp_path / "ready")
    for content in ["{", "[]", "{}"]:
        (tmp_path / "tokenizer.json").write_text(content)
        with pytest.raises(CurateError, match="cannot read"):
            fetch(str(tmp_path), tmp_path / "ready")


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(CurateError, match=r"pip install '\.\[tokenizer\]'"):
        fetch(str(tmp_path), tmp_path / "ready")


def test_a_name_is_looked_up_through_the_hubs_cache(tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(CurateError, match=r"downloading it failed.*local folder"):
        fetch("someone/tiny", tmp_path / "ready")

    cached, commit = tmp_path / "models--someone--tiny", "0" * 40
    for part in ["refs", "snapshots"]:
        (cached / part).mkdir(parents=True)
    (cached / "refs/main").write_text(commit)
    write_tokenizer(cached / "snapshots" / commit)
    assert fetch("someone/tiny", tmp_path / "ready") > 0
    assert_counts(tmp_path / "ready", "ab", 1 + OVERHEAD)

    (cached / "refs/v2").write_text(other := "1" * 40)
    write_tokenizer(cached / "snapshots" / other, chat_template="{{ messages[0].content }}")
    for revision in ("v2", other):
        fetch(f"someone/tiny@{revision}", tmp_path / "ready")
        assert_counts(tmp_path / "ready", "abab", 2)
    with pytest.raises(CurateError, match=r"tiny@v3 .* the revision"):
        fetch("someone/tiny@v3", tmp_path / "ready")


def test_fetching_loads_no_tokenizer(tmp_path):
    script = """
import pathlib, sys
from stream_curate.rules.length.limit import fetch
fetch(sys.argv[1], pathlib.Path(sys.argv[2]))
assert not {"tokenizers", "huggingface_hub", "transformers"} & set(sys.modules)
"""
    command = [sys.executable, "-c", script, write_tokenizer(tmp_path / "model"), tmp_path / "ready"]
    subprocess.run(command, cwd=ROOT, check=True)
