"""The recipe of a build: its inputs, its rules and its outputs.

An option is declared once, here. The command's flags, a TOML file and the keywords of `curate` all decode to it. This
module loads nothing heavy, so that `--help` is quick.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

from stream_curate.errors import UsageError
from stream_curate.model.presets import PLACEHOLDER, PRESETS, Preset
from stream_curate.units import MIB, as_typed, parse_share, parse_size

T = TypeVar("T")
StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Texts = str | Iterable[str]

MEMORY_FLOOR = 128 * MIB
THOROUGH = ("near_duplicates", "drop_unfit", "repair_answers")
_LARGEST_RECORD_LIMIT = 256 * MIB  # Arrow's offsets have 32 bits, and escaping can make text six times as long.


@dataclass(frozen=True)
class Flag:
    """How an option is shown, and what it takes. One with no `value` is a switch."""

    group: str
    help: str
    value: str | None = None
    repeats: bool = False
    is_path: bool = False  # In a recipe file, it is then relative to that file.
    types: tuple[type, ...] = (str,)


def _option(default: T, group: str, help: str, value: str | None = None, **how: Any) -> T:
    return field(default=default, metadata={"flag": Flag(group, help, value, **how)})


def flags_of(kind: Any) -> dict[str, Flag]:
    """The options that `Reading`, `Input` or `Recipe` declares, by name."""
    return {each.name: each.metadata["flag"] for each in fields(kind) if each.metadata}


def listed(values: Paths | None) -> list[str]:
    """Where an option repeats, one value can stand for a list of one."""
    is_one = isinstance(values, str | os.PathLike) or not isinstance(values, Iterable | None)
    items: list[Any] = [values] if is_one else list(values or ())  # type: ignore[arg-type]
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise UsageError(f"a path or a text was expected, not a value of type {type(item).__name__}.")
    return list(map(os.fspath, items))


READING, SAFETY, FITNESS, ROWS, RESOURCES = "reading", "evaluation safety", "copies and fitness", "outputs", "resources"
_NUMBER_OR_TEXT = (str, int)
_FIELD = "a name, a.path, joined+fields, or several,in,turn"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options that each input can have for itself."""

    id_field: str = _option("id", READING, "where the id is: a name, a.path, several,in,turn, or # for its number", "F")
    problem_field: str = _option("problem", READING, f"where the problem is: {_FIELD}", "F")
    answer_field: str = _option("answer", READING, "where the answer is", "F")
    solution_field: str = _option("solution", READING, "where the solution is", "F")
    number_records: bool = _option(False, READING, "give ids from 0, in input order")
    optional_solution: bool = _option(False, READING, "read a missing or null solution as empty")
    coerce_answers: bool = _option(False, READING, "read 142.0 as 142, and a one-item list as its item")
    extract_answers: bool = _option(False, READING, "take a label from its last \\boxed{} or from after ####")
    strip_wrappers: bool = _option(False, READING, "remove instructions from plain problems too, as from chats")
    keep_field: Texts = _option((), READING, "carry a field to extra_info.NAME", "[NAME=]PATH", repeats=True)
    where: Texts = _option((), READING, "keep only records that pass a test such as 'level>=3'", "TEST", repeats=True)
    encoding: str | None = _option(None, READING, "of inputs that are not UTF-8 and have no byte-order mark", "NAME")
    max_malformed: str = _option("20%", READING, "fail where 1,000 and over this share of an input are so", "SHARE")

    @property
    def malformed_share(self) -> float:
        return parse_share(self.max_malformed, "--max-malformed")

    def __post_init__(self) -> None:
        for name, flag in flags_of(self).items():
            value = getattr(self, name)
            if flag.repeats:
                object.__setattr__(self, name, tuple(listed(value)))
            elif flag.types == (str,) and flag.value and not isinstance(value, str | os.PathLike | None):
                raise UsageError(f"{name} takes text, not {value!r}.")
        parse_share(self.max_malformed, "--max-malformed")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise UsageError(f"--encoding takes a name such as cp1252 or gbk, not {self.encoding!r}.") from None


@dataclass(frozen=True, kw_only=True)
class Input(Reading):
    """One path to read. Its options are final: those of the recipe and the flags are already in them."""

    path: str
    name: str | None = None  # What `--keep-source` writes, in place of each file's name.


@dataclass(frozen=True, kw_only=True)
class Recipe(Reading):
    """Each field but `inputs` is the command's option of the same name."""

    inputs: tuple[Input, ...] = ()

    keep_source: bool = _option(False, READING, "write each input's name to extra_info.source")
    max_record_size: int | str = _option("4MiB", READING, "larger records are malformed", "SIZE", types=_NUMBER_OR_TEXT)

    blocklist: Paths = _option(
        (), SAFETY, "reject these ids, and copies of their problems", "FILE", repeats=True, is_path=True
    )
    eval: Paths = _option((), SAFETY, "reject problems that are in this benchmark", "FILE", repeats=True, is_path=True)
    keep_blocklisted_copies: bool = _option(False, SAFETY, "keep a blocked problem's copies under other ids")

    thorough: bool = _option(False, FITNESS, "the next three together")
    near_duplicates: bool = _option(False, FITNESS, "keep each problem once, whatever its spelling or wording")
    drop_unfit: bool = _option(False, FITNESS, "reject multiple choice, yes/no questions, proofs and the like")
    repair_answers: bool = _option(False, FITNESS, "mend labels that could never be rewarded, where that is safe")
    keep_unfit: Texts = _option((), FITNESS, "exempt a kind, such as multiple_choice", "KIND", repeats=True)
    tokenizer: StrPath | None = _option(None, FITNESS, "a hub model, NAME@REVISION, or its folder", "NAME")
    max_prompt_tokens: int | None = _option(None, FITNESS, "reject longer prompts, as verl counts", "N", types=(int,))

    overwrite: bool = _option(False, ROWS, "replace an earlier result in DIR")
    name: str = _option("deepscaler_curated", ROWS, "of the data files", "STEM")
    trainer: str = _option("verl", ROWS, "whose row to write: verl, trl, openrlhf or slime", "NAME")
    preset: str = _option("boxed", ROWS, f"the prompt and its data_source: {', '.join(PRESETS)}", "NAME")
    data_source: str | None = _option(None, ROWS, "instead of the preset's", "TEXT")
    prompt_template: str | None = _option(None, ROWS, "instead of the preset's; {problem} is the problem", "TEXT")
    system_prompt: str | None = _option(None, ROWS, "a first, system message in every prompt", "TEXT")
    validation: int | str | None = _option(
        None, ROWS, "move N kept rows, or N%, to a validation split", "N", types=_NUMBER_OR_TEXT
    )
    benchmarks: bool = _option(False, ROWS, "also write each --eval file as rows for the trainer")
    license: str | None = _option(None, ROWS, "for the dataset card, such as mit", "ID")
    shard_size: int | str = _option("2GiB", ROWS, "row text in each data file", "SIZE", types=_NUMBER_OR_TEXT)

    memory: int | str = _option("256MiB", RESOURCES, "the peak over all processes", "SIZE", types=_NUMBER_OR_TEXT)
    workers: int | None = _option(None, RESOURCES, "default: as many as cores and memory allow", "N", types=(int,))
    scratch: StrPath | None = _option(
        None, RESOURCES, "for temporary files (default: inside the output folder)", "DIR", is_path=True
    )
    cluster: str | None = _option(None, RESOURCES, "run on this Dask cluster; --memory bounds each task", "ADDRESS")

    def reading(self, paths: Paths) -> "Recipe":
        """This recipe with `paths` as its inputs, each read by the recipe's own reading options."""
        shared = {name: getattr(self, name) for name in flags_of(Reading)}
        return replace(self, inputs=tuple(Input(path=path, **shared) for path in listed(paths)))

    @cached_property
    def blocklists(self) -> list[str]:
        return listed(self.blocklist)

    @cached_property
    def evals(self) -> list[str]:
        return listed(self.eval)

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
    def prompting(self) -> Preset:
        """The preset with its overrides."""
        preset = PRESETS[self.preset]
        return Preset(
            preset.data_source if self.data_source is None else as_typed(self.data_source),
            preset.template if self.prompt_template is None else as_typed(self.prompt_template),
            None if self.system_prompt is None else as_typed(self.system_prompt),
        )

    def validation_rows(self, kept: int) -> int:
        """How many of the kept rows go to the validation split."""
        given = str(self.validation or 0).strip()
        if given.endswith("%"):
            return max(1, round(kept * parse_share(given, "--validation")))
        return int(given)

    def __post_init__(self) -> None:
        super().__post_init__()
        # A twin of a validation row must not stay in training, so that split implies the search for twins.
        implied = [*(THOROUGH if self.thorough else ()), *(["near_duplicates"] if self.validation else ())]
        for name in implied:
            object.__setattr__(self, name, True)
        self._check_sizes()
        self._check_outputs()
        if (self.tokenizer is None) != (self.max_prompt_tokens is None):
            raise UsageError("--tokenizer and --max-prompt-tokens go together: give both.")
        if self.keep_unfit and not self.drop_unfit:
            raise UsageError("--keep-unfit exempts a kind from --drop-unfit: give that, or --thorough, too.")

    def _check_sizes(self) -> None:
        if self.memory_bytes < MEMORY_FLOOR:
            raise UsageError(f"--memory must be at least 128MiB, not {self.memory}.")
        if self.record_bytes > _LARGEST_RECORD_LIMIT:
            raise UsageError("--max-record-size can be 256MiB at most.")
        parse_size(self.shard_size, "--shard-size")
        for option, count in (("--workers", self.workers), ("--max-prompt-tokens", self.max_prompt_tokens)):
            if count is not None and (not isinstance(count, int) or count < 1):
                raise UsageError(f"{option} must be a whole number from 1, not {count!r}.")
        count_or_share = r"0*[1-9][0-9]{0,15}|(?=.*[1-9])[0-9]{1,2}(\.[0-9]+)?%"
        if self.validation is not None and not re.fullmatch(count_or_share, str(self.validation).strip()):
            raise UsageError(f"--validation takes rows or a share, such as 500 or 2%, not {self.validation!r}.")

    def _check_outputs(self) -> None:
        if self.preset not in PRESETS:
            raise UsageError(f"--preset must be one of {', '.join(PRESETS)}, not {self.preset!r}.")
        if PLACEHOLDER not in self.prompting.template:
            raise UsageError("--prompt-template must hold {problem}, which stands for the problem.")
        # The name goes into the card's front matter, where `datasets` reads it as a pattern.
        if not re.fullmatch(r"(?!__)\w[\w .+=,-]*", as_typed(self.name)) or len(as_typed(self.name).encode()) > 200:
            raise UsageError("--name must be a short file name of letters, digits, spaces and . _ + = , -")
        if self.trainer == "openrlhf" and "," in self.name:
            raise UsageError("OpenRLHF takes a comma for the end of a path. Choose a --name without one.")
        if self.license is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+_-]{0,63}", self.license):
            raise UsageError(f"--license takes an identifier such as mit or apache-2.0, not {self.license!r}.")
        if self.system_prompt is not None and not self.system_prompt.strip():
            raise UsageError("--system-prompt is blank. Give its text, or leave the option out.")
        if self.benchmarks and not self.eval:
            raise UsageError("--benchmarks writes the --eval files as rows: name at least one.")
