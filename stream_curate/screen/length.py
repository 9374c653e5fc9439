"""Prompt length as verl's filter counts it: one user message, in the chat template, with the generation prompt.

verl counts with transformers, which is too large to import here. `fetch` writes down what transformers would make of
a tokenizer's files, and `PromptLimit` runs that on the `tokenizers` library alone.
"""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import ijson
import msgspec

from stream_curate.errors import CurateError

_Json = dict[str, Any]

_PIPELINE = "tokenizer.json"
_CHAT = "chat.json"
_HUB_FILES = (_PIPELINE, "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja", "config.json")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_DOWNLOAD = """
import sys
from huggingface_hub import snapshot_download
try:
    print(snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:], max_workers=1))
except Exception as error:
    sys.exit(" ".join(str(error).split())[:300] or type(error).__name__)
"""

# Tokenising takes up to 450 bytes of memory for a byte of text, so longer texts go in pieces.
_PIECE_BYTES = 32 << 10
_HUGE_PROMPT = 256 << 10
# Tokenizers end a token between a word and a space, and those without spaces to go by at the punctuation.
_LAST_CUTS = (re.compile(r".*[^\W_](?= )", re.DOTALL), re.compile(r".*[^\W_](?=[\n,.，。])", re.DOTALL))

# Fitted above the peaks of tokenizers 0.22 and 1.0: libraries and working room, then each word or merge rule.
_FIXED_MEMORY = 24 << 20
_MEMORY_PER_ENTRY = 400
_MEMORY_PER_UNIGRAM = 1400


class _Chat(msgspec.Struct):
    """What is needed, besides tokenizer.json, to count a prompt."""

    template: str
    variables: dict[str, str]
    added_tokens: list[_Json]  # Those that only the configuration names, or that it gives other flags.
    at_most_a_token_a_byte: bool
    normalises: bool


def fetch(name_or_path: str, folder: Path) -> int:
    """Prepare, in `folder`, a tokenizer from a local folder or the Hugging Face hub, without loading it.

    Return an upper estimate of the bytes that a `PromptLimit` adds to the memory of its process.
    """
    _require("tokenizers", "jinja2")
    source = _locate(name_or_path)
    if not (source / _PIPELINE).is_file():
        raise CurateError(
            f"--tokenizer {name_or_path} has no {_PIPELINE}: load it once with transformers' AutoTokenizer, call "
            "save_pretrained(FOLDER), and give --tokenizer FOLDER."
        )
    try:
        chat, pipeline = _read_tokenizer(source)
        memory = _memory_needed(source / _PIPELINE)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ijson.JSONError) as error:
        raise CurateError(f"Cannot read --tokenizer {name_or_path} ({error}): download or save it again.") from error
    _check_template(name_or_path, chat)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _PIPELINE).write_bytes(msgspec.json.encode(pipeline))
    (folder / _CHAT).write_bytes(msgspec.json.encode(chat))
    return memory


class PromptLimit:
    """Judges prompts against a limit, on one thread, with a tokenizer that `fetch` has prepared."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        _require("tokenizers", "jinja2")
        self._max_tokens = max_tokens
        self._chat = msgspec.json.decode((folder / _CHAT).read_bytes(), type=_Chat)
        self._render = _renderer(self._chat)
        self._tokenizer = _load(folder / _PIPELINE, self._chat.added_tokens)

    def too_long(self, prompts: Sequence[str]) -> list[int]:
        """Return the positions of the prompts that verl's filter would drop."""
        return [position for position, prompt in enumerate(prompts) if self._is_too_long(prompt)]

    def _is_too_long(self, prompt: str) -> bool:
        # A template copies its message several times over, so a huge one is judged by its start where that is enough.
        if len(prompt) > _HUGE_PROMPT and self._exceeds(prompt[:_HUGE_PROMPT], 2 * self._max_tokens):
            return True
        return self._exceeds(prompt, self._max_tokens)

    def _exceeds(self, prompt: str, limit: int) -> bool:
        try:
            text = self._render(prompt)
        except Exception:  # verl also drops a row on which the template fails, whatever the error.
            return True
        if self._surely_fits(text, limit):
            return False
        for piece in _pieces(text):
            limit -= len(self._tokenizer.encode(piece, add_special_tokens=False))
            if limit < 0:
                return True
        return False

    def _surely_fits(self, text: str, limit: int) -> bool:
        if not self._chat.at_most_a_token_a_byte or len(text) > limit:
            return False
        # Unicode normalisation can lengthen a text, but never changes ASCII.
        return text.isascii() or (not self._chat.normalises and len(text.encode()) <= limit)


def _pieces(text: str) -> Iterator[str]:
    """Cut where a token ends anyway. Only a piece with no such place is cut blindly, which can add a token or two."""
    start = 0
    while start < len(text):
        piece = text[start : start + _PIECE_BYTES]
        if not piece.isascii():
            piece = piece.encode()[:_PIECE_BYTES].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = next((cut[0] for pattern in _LAST_CUTS if (cut := pattern.match(piece))), piece)
        yield piece
        start += len(piece)


def _require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise CurateError(
                f"--tokenizer needs {module}, which is not installed: "
                "run pip install '.[tokenizer]' in a clone of stream-curate."
            )


def _locate(name_or_path: str) -> Path:
    path = Path(name_or_path).expanduser()
    if path.is_dir():
        return path
    if path.exists() or not _HUB_NAME.fullmatch(name_or_path):
        raise CurateError(
            f"--tokenizer {name_or_path} is neither a folder nor a model's name: give the folder that holds "
            f"{_PIPELINE}, or a name such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    _require("huggingface_hub")
    # In a process of its own, because the hub's client would stay in memory for the whole build.
    command = [sys.executable, "-P", "-c", _DOWNLOAD, name_or_path, *_HUB_FILES]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise CurateError(
            f"--tokenizer {name_or_path} is not a folder, and downloading it failed ({cause}): check the name, set "
            "HF_TOKEN for a gated model, or give a local folder."
        )
    return Path(done.stdout.splitlines()[-1])


def _read_tokenizer(source: Path) -> tuple[_Chat, _Json]:
    # The vocabulary stays raw JSON: as Python objects it would take ten times the size of the file.
    raw = msgspec.json.decode((source / _PIPELINE).read_bytes(), type=dict[str, msgspec.Raw])
    model = msgspec.json.decode(raw.pop("model"), type=dict[str, msgspec.Raw])
    pipeline: _Json = {key: msgspec.json.decode(value) for key, value in raw.items()}
    pipeline["model"] = {
        key: value if key in ("vocab", "merges") else msgspec.json.decode(value) for key, value in model.items()
    }
    pipeline |= {"truncation": None, "padding": None}

    config = _read_json(source / "tokenizer_config.json")
    if "added_tokens_decoder" not in config:
        config |= _read_json(source / "special_tokens_map.json")
    if _read_json(source / "config.json").get("model_type") in (None, "llama", "gpt2"):
        _rebuild_for_class(pipeline, config)

    variables = {
        key: _content(value)
        for key, value in config.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }
    chat = _Chat(
        template=_template(source, config),
        variables=variables,
        added_tokens=_missing_tokens(pipeline, config, variables),
        at_most_a_token_a_byte=_at_most_a_token_a_byte(pipeline),
        normalises=pipeline.get("normalizer") is not None,
    )
    return chat, pipeline


def _read_json(path: Path) -> _Json:
    return msgspec.json.decode(path.read_bytes(), type=_Json) if path.is_file() else {}


def _content(token: str | _Json) -> str:
    return token if isinstance(token, str) else str(token["content"])


def _rebuild_for_class(pipeline: _Json, config: _Json) -> None:
    """transformers 5 splits text its own way for these classes, whatever the file says."""
    name = (config.get("tokenizer_class") or "").removesuffix("Fast")
    prefix = config.get("add_prefix_space")
    if name == "GPT2Tokenizer":
        splitter = {"type": "ByteLevel", "add_prefix_space": bool(prefix), "trim_offsets": True, "use_regex": True}
    elif name == "LlamaTokenizer" and pipeline["model"].get("byte_fallback"):
        scheme = "never" if prefix is False else "always" if config.get("legacy") else "first"
        splitter = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}
    else:
        return
    pipeline |= {"normalizer": None, "pre_tokenizer": splitter}


def _template(source: Path, config: _Json) -> str:
    file = source / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.is_file() else config.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    return template if isinstance(template, str) else ""


def _missing_tokens(pipeline: _Json, config: _Json, variables: dict[str, str]) -> list[_Json]:
    flags = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")
    known = {token["content"]: token for token in pipeline.get("added_tokens", [])}
    missing = {}
    for token in config.get("added_tokens_decoder", {}).values():
        wanted = {flag: token[flag] for flag in flags if flag in token}
        if not wanted.items() <= known.get(token["content"], {}).items():
            missing[token["content"]] = wanted
    extra = config.get("extra_special_tokens") or config.get("additional_special_tokens") or []
    for content in [*variables.values(), *map(_content, extra.values() if isinstance(extra, dict) else extra)]:
        if content and content not in known:
            missing.setdefault(content, {"content": content, "normalized": False, "special": True})
    return list(missing.values())


def _at_most_a_token_a_byte(pipeline: _Json) -> bool:
    """Byte-level BPE starts from a token a byte and only merges, provided that no earlier step adds to the text."""
    splitter = pipeline.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    others = [step for step in steps if step.get("type") not in ("Split", "Digits", "Punctuation")]
    return (
        "merges" in pipeline["model"]
        and not pipeline["model"].get("byte_fallback")
        and pipeline.get("normalizer") in (None, {"type": "NFC"})
        and [(step.get("type"), step.get("add_prefix_space")) for step in others] == [("ByteLevel", False)]
    )


def _memory_needed(path: Path) -> int:
    def count(parse: Callable[..., Iterator[object]], prefix: str) -> int:
        with path.open("rb") as file:
            return sum(1 for _ in parse(file, prefix))

    entries = count(ijson.kvitems, "model.vocab") + count(ijson.items, "model.merges.item")
    unigrams = 0 if entries else count(ijson.items, "model.vocab.item")
    return _FIXED_MEMORY + 2 * path.stat().st_size + _MEMORY_PER_ENTRY * entries + _MEMORY_PER_UNIGRAM * unigrams


def _check_template(name: str, chat: _Chat) -> None:
    remedy = "give the tokenizer of the chat model that you will train, or a folder with a chat_template.jinja in it"
    if not chat.template:
        raise CurateError(f"--tokenizer {name} has no chat template, and verl needs one: {remedy}.")
    probe = "What is 1 + 1?"
    try:
        rendered = _renderer(chat)(probe)
    except Exception as error:  # A template is a program, and can fail in any way.
        raise CurateError(f"The chat template of --tokenizer {name} fails ({error}): {remedy}.") from error
    if probe not in rendered:
        raise CurateError(f"The chat template of --tokenizer {name} leaves out the user's message: {remedy}.")


def _renderer(chat: _Chat) -> Callable[[str], str]:
    """Compile the template with the settings and helpers that chat templates are written for."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def refuse(message: str) -> NoReturn:
        raise ValueError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    # A generation block only marks text for training masks; it renders as its body.
    source = re.sub(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})", r"\1with\2", chat.template)
    template = environment.from_string(source)
    variables = chat.variables | {
        "add_generation_prompt": True,
        "tools": None,
        "documents": None,
        "raise_exception": refuse,
        "strftime_now": datetime.now().strftime,
    }
    return lambda prompt: template.render(variables, messages=[{"role": "user", "content": prompt}])


def _load(path: Path, added_tokens: list[_Json]) -> Any:
    # Untyped on purpose: from release 1.0 a tokenizer must be compiled, and would start threads of its own.
    tokenizers: Any = import_module("tokenizers")
    compiles = hasattr(tokenizers.Tokenizer, "compile")
    if compiles:
        tokenizers.set_max_threads(1)
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
        tokenizer.add_tokens([tokenizers.AddedToken(**token) for token in added_tokens])
        return tokenizer.compile() if compiles else tokenizer
    except Exception as error:  # The library raises a bare Exception.
        raise CurateError(
            f"The tokenizer's {_PIPELINE} does not load ({error}): download it again, or upgrade tokenizers."
        ) from error
