"""Prompt length as verl's filter counts it: its messages in the chat template, with the generation prompt.

verl counts with transformers, which is too large to import here. `fetch` writes down what transformers would make of
a tokenizer's files, and `PromptLimit` runs that on the `tokenizers` library alone.
"""

import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import ijson
import msgspec

from stream_curate.errors import CurateError
from stream_curate.rules.length.chat_template import Chat, check_template, renderer
from stream_curate.rules.length.tokenizer_files import PIPELINE, memory_needed, read_tokenizer
from stream_curate.rules.length.tokenizer_source import locate, require
from stream_curate.units import KIB

_CHAT = "chat.json"

# Tokenising takes up to 450 bytes of memory for a byte of text, so longer texts go in pieces.
_PIECE_BYTES = 32 * KIB
_HUGE_PROMPT = 256 * KIB
# Tokenizers end a token between a word and a space, and those without spaces to go by at the punctuation.
_LAST_CUTS = (re.compile(r".*[^\W_](?= )", re.DOTALL), re.compile(r".*[^\W_](?=[\n,.，。])", re.DOTALL))


def fetch(name_or_path: str, folder: Path, system: str | None = None) -> int:
    """Prepare, in `folder`, a tokenizer from a local folder or the Hugging Face hub, without loading it.

    `system` is the text of a system message that starts every prompt.

    Return an upper estimate of the bytes that a `PromptLimit` adds to the memory of its process.
    """
    require("tokenizers")
    source = locate(name_or_path)
    if not (source / PIPELINE).is_file():
        raise CurateError(
            f"--tokenizer {name_or_path} has no {PIPELINE}: load it once with transformers' AutoTokenizer, call "
            "save_pretrained(FOLDER), and give --tokenizer FOLDER."
        )
    try:
        chat, pipeline = read_tokenizer(source, system)
        memory = memory_needed(source / PIPELINE)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ijson.JSONError) as error:
        raise CurateError(f"cannot read --tokenizer {name_or_path} ({error}): download or save it again.") from error
    check_template(name_or_path, chat)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PIPELINE).write_bytes(msgspec.json.encode(pipeline))
    (folder / _CHAT).write_bytes(msgspec.json.encode(chat))
    return memory


class PromptLimit:
    """Judges prompts against a limit, on one thread, with a tokenizer that `fetch` has prepared."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        require("tokenizers")
        self._max_tokens = max_tokens
        self._chat = msgspec.json.decode((folder / _CHAT).read_bytes(), type=Chat)
        self._render = renderer(self._chat)
        self._tokenizer = _load(folder / PIPELINE, self._chat.added_tokens)

    def too_long(self, prompts: Sequence[str]) -> list[int]:
        """Return the positions of the prompts that verl's filter would drop."""
        return [position for position, prompt in enumerate(prompts) if self._is_too_long(prompt)]

    def _is_too_long(self, prompt: str) -> bool:
        # A template copies its message several times over, so a huge one is judged by its start where that is enough.
        # Twice the limit leaves room for the few tokens that the cut can add.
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


def _load(path: Path, added_tokens: list[dict[str, Any]]) -> Any:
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
            f"the tokenizer's {PIPELINE} does not load ({error}): download it again, or upgrade tokenizers."
        ) from error
