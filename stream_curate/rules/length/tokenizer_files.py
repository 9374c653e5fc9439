"""What transformers would make of a tokenizer's files, and the memory that the result takes."""

from collections.abc import Callable, Iterator
from pathlib import Path

import ijson
import msgspec

from stream_curate.rules.length.chat_template import Chat
from stream_curate.rules.length.tokenizer_classes import Json, as_its_class_loads
from stream_curate.units import MIB

PIPELINE = "tokenizer.json"

# Fitted above the peaks of tokenizers 0.22 and 1.0: libraries and working room, then each word or merge rule.
_FIXED_MEMORY = 24 * MIB
_COPIES_OF_THE_FILE = 2
_MEMORY_PER_ENTRY = 400
_MEMORY_PER_UNIGRAM = 1400


def read_tokenizer(source: Path, system: str | None) -> tuple[Chat, Json]:
    # The vocabulary stays raw JSON: as Python objects it would take ten times the size of the file.
    raw = msgspec.json.decode((source / PIPELINE).read_bytes(), type=dict[str, msgspec.Raw])
    model = msgspec.json.decode(raw.pop("model"), type=dict[str, msgspec.Raw])
    pipeline: Json = {key: msgspec.json.decode(value) for key, value in raw.items()}
    pipeline["model"] = {
        key: value if key in ("vocab", "merges") else msgspec.json.decode(value) for key, value in model.items()
    }
    pipeline |= {"truncation": None, "padding": None}

    config = _read_json(source / "tokenizer_config.json")
    if "added_tokens_decoder" not in config:
        config |= _read_json(source / "special_tokens_map.json")
    pipeline, config = as_its_class_loads(pipeline, config, _read_json(source / "config.json"))

    variables = {
        key: _content(value)
        for key, value in config.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }
    chat = Chat(
        template=_template(source, config),
        system=system,
        variables=variables,
        added_tokens=_missing_tokens(pipeline, config, variables),
        at_most_a_token_a_byte=_at_most_a_token_a_byte(pipeline),
        normalises=pipeline.get("normalizer") is not None,
    )
    return chat, pipeline


def _read_json(path: Path) -> Json:
    return msgspec.json.decode(path.read_bytes(), type=Json) if path.is_file() else {}


def _content(token: str | Json) -> str:
    return token if isinstance(token, str) else str(token["content"])


def _template(source: Path, config: Json) -> str:
    file = source / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.is_file() else config.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    return template if isinstance(template, str) else ""


def _missing_tokens(pipeline: Json, config: Json, variables: dict[str, str]) -> list[Json]:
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


def _at_most_a_token_a_byte(pipeline: Json) -> bool:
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


def memory_needed(path: Path) -> int:
    def count(parse: Callable[..., Iterator[object]], prefix: str) -> int:
        with path.open("rb") as file:
            return sum(1 for _ in parse(file, prefix))

    entries = count(ijson.kvitems, "model.vocab") + count(ijson.items, "model.merges.item")
    unigrams = 0 if entries else count(ijson.items, "model.vocab.item")
    loading = _COPIES_OF_THE_FILE * path.stat().st_size
    return _FIXED_MEMORY + loading + _MEMORY_PER_ENTRY * entries + _MEMORY_PER_UNIGRAM * unigrams
