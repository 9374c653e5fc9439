"""For some classes of tokenizer, transformers 5 takes only the vocabulary and the merges from tokenizer.json.

It normalises and splits the text in the class's own way, whatever the file says. This follows release 5.27.
"""

from typing import Any

Json = dict[str, Any]

# Where Qwen splits text. The releases differ in whether a combining mark belongs to a word.
_QWEN_SPLITS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[LETTER]+|\p{N}| ?[^\sLETTER\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_QWEN_LETTERS = {"Qwen2Tokenizer": r"\p{L}", "Qwen3_5Tokenizer": r"\p{L}\p{M}"}
_END_OF_TEXT = "<|endoftext|>"


def as_its_class_loads(pipeline: Json, config: Json, model_config: Json) -> tuple[Json, Json]:
    """Take tokenizer.json, tokenizer_config.json and config.json, and return the first two as they take effect."""
    name, prefix = _class_name(config, model_config), config.get("add_prefix_space")
    bytes_as_letters = {"type": "ByteLevel", "add_prefix_space": bool(prefix), "trim_offsets": True}
    normaliser = None
    if name in _QWEN_LETTERS:
        pattern = {"Regex": _QWEN_SPLITS.replace("LETTER", _QWEN_LETTERS[name]).replace(r"[\p{L}]", r"\p{L}")}
        split = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
        splitter: Json = {"type": "Sequence", "pretokenizers": [split, bytes_as_letters | {"use_regex": False}]}
        normaliser = {"type": "NFC"}
        tokens = dict.fromkeys(("unk_token", "eos_token", "pad_token"), _END_OF_TEXT)
    elif name == "GPT2Tokenizer":
        splitter = bytes_as_letters | {"use_regex": True}
        tokens = dict.fromkeys(("unk_token", "bos_token", "eos_token"), _END_OF_TEXT)
    elif name == "LlamaTokenizer" and pipeline["model"].get("byte_fallback"):
        scheme = "never" if prefix is False else "always" if config.get("legacy") else "first"
        splitter = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}
        tokens = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    else:
        return pipeline, config
    model = pipeline["model"] | {"dropout": None, "ignore_merges": False}
    return pipeline | {"normalizer": normaliser, "pre_tokenizer": splitter, "model": model}, tokens | config


def _class_name(config: Json, model_config: Json) -> str:
    """The class that `AutoTokenizer` picks. Empty for other families of models, whose files are used as they stand."""
    family = model_config.get("model_type") or ""
    declared = str(config.get("tokenizer_class") or model_config.get("tokenizer_class") or "").removesuffix("Fast")
    # Published models of these two families often declare a wrong class, so transformers overrules them.
    if family == "qwen2":
        return "Qwen2Tokenizer"
    if family.startswith("qwen3_5"):
        return "Qwen3_5Tokenizer"
    if family.startswith(("qwen2", "qwen3")):
        return declared or "Qwen2Tokenizer"
    if family == "gpt2":
        return declared or "GPT2Tokenizer"
    return declared if family in ("", "llama") else ""
