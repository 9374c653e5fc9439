"""The half of test_verl.py that runs beside verl."""

import contextlib
import json
import re
import time
from decimal import Decimal
from pathlib import Path

import tokenizers
import verl
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from pylatexenc.latexwalker import LatexMathNode, LatexWalker
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.utils import hf_tokenizer
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.utils.reward_score import default_compute_score


def load(file, tokenizer, limit=None):
    """The rows that a trainer would get, and the processor time of loading them."""
    config = {
        "max_prompt_length": limit,
        "filter_overlong_prompts": limit is not None,
        "filter_overlong_prompts_workers": None,
    }
    tokenizer = hf_tokenizer(tokenizer)
    start = time.process_time()
    dataset = RLHFDataset(file, tokenizer, OmegaConf.create(config))
    seconds = time.process_time() - start
    rows = [
        {
            "id": row["extra_info"]["source_id"],
            "data_source": row["data_source"],
            "prompt": row["raw_prompt"],
            "label": row["reward_model"]["ground_truth"],
            "index": row["extra_info"]["index"],
        }
        for row in map(dataset.__getitem__, range(len(dataset)))
    ]
    return {"rows": rows, "seconds": seconds}


def rewarded(cases):
    """For each data source, response and label: whether it earns the reward, or null where verl has no scorer."""
    verdicts = []
    for case in cases:
        try:
            verdicts.append(_is_reward(default_compute_score(*case)))
        except NotImplementedError:
            verdicts.append(None)
    return verdicts


def _configured(settings):
    """verl's own configuration, which refuses a setting that it does not have."""
    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer/config"), version_base=None):
        return compose("ppo_trainer", settings)


def load_by_settings(folder, settings, tokenizer):
    data = _configured(settings).data
    with contextlib.chdir(folder):
        return [load(list(files), tokenizer)["rows"] for files in (data.train_files, data.val_files)]


def rewarded_by_settings(folder, settings, rows, responses):
    with contextlib.chdir(folder):
        reward = get_custom_reward_fn(_configured(settings))
    results = (
        reward(data_source=row["data_source"], solution_str=text, ground_truth=row["label"], extra_info=row)
        for row, text in zip(rows, responses, strict=True)
    )
    return [_is_reward(result) for result in results]


def _is_reward(result):
    return (result["score"] if isinstance(result, dict) else result) > 0


def plainly(labels):
    """Each label as a solver would write it, worked out with another LaTeX parser and without sight of any repair."""
    return [plain_answer(label) for label in labels]


def plain_answer(label):
    def content(nodes):
        for node in nodes:
            if isinstance(node, LatexMathNode):
                yield from content(node.nodelist)
            else:
                yield node.latex_verbatim()

    # Prices and percentages are no LaTeX: the parser would read an open formula and a comment.
    text = label.replace("$", "") if label.replace("\\$", "").count("$") == 1 else label
    if "begin" not in text:  # Outside a matrix, a doubled backslash is a slip that no solver would copy.
        text = re.sub(r"\\\\(?=[a-z])", r"\\", text)
    text = re.sub(r"(?<!\\)%", r"\\%", text)
    text = "".join(content(LatexWalker(text, tolerant_parsing=True).get_latex_nodes()[0]))
    text = " ".join(re.sub(r"\\boxed\s*\{(.*)\}", r"\1", text, flags=re.DOTALL).split())
    text = re.sub(r"(?<!\.)\.$", "", text)
    number = re.sub(r"\\[$!,]|[{}]", "", text)
    if re.fullmatch(r"-?([0-9]+|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]+)?", number):
        digits = f"{Decimal(number.replace(',', '')):f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return text


def make_tokenizer(folder, tokenizer_class, model_type, texts):
    """Train a small tokenizer, laid out as the published ones of its class are."""
    splitters, normalizers = tokenizers.pre_tokenizers, tokenizers.normalizers
    specials = ["<unk>", "<s>", "</s>"]
    if model_type == "llama" and tokenizer_class == "LlamaTokenizer":
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(byte_fallback=True))
        tokenizer.pre_tokenizer = splitters.Metaspace()
        byte_tokens = [f"<0x{byte:02X}>" for byte in range(256)]
        trainer = tokenizers.trainers.BpeTrainer(vocab_size=1000, special_tokens=specials + byte_tokens)
        tokenizer.train_from_iterator(texts, trainer)
        tokenizer = tokenizers.Tokenizer(tokenizer.model)
        tokenizer.add_special_tokens(specials)
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    else:
        from transformers import Qwen2Tokenizer

        tokenizer = Qwen2Tokenizer().backend_tokenizer
        alphabet = splitters.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(vocab_size=1000, special_tokens=specials, initial_alphabet=alphabet)
        tokenizer.train_from_iterator(texts, trainer)
    template = "{{ bos_token }}[INST] {{ messages[0].content | trim }}{{ eos_token }}\n[/INST]"
    config = {"tokenizer_class": tokenizer_class, "chat_template": template, "bos_token": "<s>", "eos_token": "</s>"}
    tokenizer.save(f"{folder}/tokenizer.json")
    Path(folder, "tokenizer_config.json").write_text(json.dumps(config))
    Path(folder, "config.json").write_text(json.dumps({"model_type": model_type}))


def lengths(tokenizer, prompts):
    count = hf_tokenizer(tokenizer).apply_chat_template
    chats = ([{"role": "user", "content": prompt}] for prompt in prompts)
    return [len(count(chat, add_generation_prompt=True, return_dict=False)) for chat in chats]
