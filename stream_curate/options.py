"""The options of a build, checked before anything is read."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from stream_curate.errors import UsageError
from stream_curate.presets import PLACEHOLDER, PRESETS, Preset
from stream_curate.units import MIB, as_typed, parse_size

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]

MEMORY_FLOOR = 128 * MIB
_LARGEST_RECORD_LIMIT = 256 * MIB  # Arrow's offsets have 32 bits, and escaping can make text six times as long.


def path_list(paths: Paths | None) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command's option of the same name."""

    blocklist: Paths = ()
    eval: Paths = ()
    keep_blocklisted_copies: bool = False

    id_field: str = "id"
    problem_field: str = "problem"
    answer_field: str = "answer"
    solution_field: str = "solution"
    number_records: bool = False
    optional_solution: bool = False
    coerce_answers: bool = False
    encoding: str | None = None
    max_record_size: int | str = "4MiB"

    name: str = "deepscaler_curated"
    preset: str = "boxed"
    data_source: str | None = None
    prompt_template: str | None = None
    shard_size: int | str = "2GiB"
    repair_answers: bool = False
    tokenizer: StrPath | None = None
    max_prompt_tokens: int | None = None
    overwrite: bool = False

    memory: int | str = "256MiB"
    workers: int | None = None
    scratch: StrPath | None = None
    cluster: str | None = None

    @cached_property
    def blocklists(self) -> list[str]:
        return path_list(self.blocklist)

    @cached_property
    def evals(self) -> list[str]:
        return path_list(self.eval)

    @property
    def memory_bytes(self) -> int:
        return parse_size(self.memory, "--memory")

    @property
    def record_bytes(self) -> int:
        return parse_size(self.max_record_size, "--max-record-size")

    @property
    def shard_bytes(self) -> int:
        return parse_size(self.shard_size, "--shard-size")

    @property
    def style(self) -> Preset:
        """The preset with its overrides."""
        preset = PRESETS[self.preset]
        return Preset(
            preset.data_source if self.data_source is None else as_typed(self.data_source),
            preset.template if self.prompt_template is None else as_typed(self.prompt_template),
        )

    def __post_init__(self) -> None:
        if self.memory_bytes < MEMORY_FLOOR:
            raise UsageError(f"--memory must be at least 128MiB, not {self.memory}.")
        if self.record_bytes > _LARGEST_RECORD_LIMIT:
            raise UsageError("--max-record-size can be 256MiB at most.")
        parse_size(self.shard_size, "--shard-size")
        if self.preset not in PRESETS:
            raise UsageError(f"--preset must be one of {', '.join(PRESETS)}, not {self.preset!r}.")
        if PLACEHOLDER not in self.style.template:
            raise UsageError("--prompt-template must hold {problem}, which stands for the problem.")
        # The name goes into the card's front matter, where `datasets` reads it as a pattern.
        if not re.fullmatch(r"(?!__)\w[\w .+=,-]*", as_typed(self.name)) or len(as_typed(self.name).encode()) > 200:
            raise UsageError("--name must be a short file name of letters, digits, spaces and . _ + = , -")
        if (self.tokenizer is None) != (self.max_prompt_tokens is None):
            raise UsageError("--tokenizer and --max-prompt-tokens go together: give both.")
        for option, count in (("--workers", self.workers), ("--max-prompt-tokens", self.max_prompt_tokens)):
            if count is not None and (not isinstance(count, int) or count < 1):
                raise UsageError(f"{option} must be a whole number from 1, not {count!r}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise UsageError(f"--encoding takes a name such as cp1252 or gbk, not {self.encoding!r}.") from None
