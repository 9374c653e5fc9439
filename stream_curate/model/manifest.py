"""`manifest.json`: what was read, how, and what came of it.

Nothing in it depends on the time, the memory or the workers, and it quotes no evaluation problem, so that it can be
published. A field with a default is one that an earlier release did not write.
"""

from typing import Any, Literal, NotRequired, TypedDict

from msgspec import Struct, field

# The types that a kept field can have. A `json` column holds strings of JSON text.
ColumnType = Literal["integer", "float", "boolean", "string", "json"]


class Counts(Struct, omit_defaults=True):
    read: int
    kept: int  # In both splits.
    rejected: dict[str, int]
    validation: int | None = None


class CountsDict(TypedDict):
    """`Counts` as `curate` returns them."""

    read: int
    kept: int
    rejected: dict[str, int]
    validation: NotRequired[int]


class InputCounts(Struct, omit_defaults=True):
    source: str
    read: int
    kept: int
    rejected: dict[str, int]
    name: str | None = None  # What `--keep-source` writes.
    commit: str | None = None  # Of a data set on the hub.


class FileEntry(Struct):
    sha256: str
    bytes: int


class BlocklistCounts(Struct):
    file: str
    ids: int
    blocked: int


class EvalCounts(Struct, omit_defaults=True):
    file: str
    problems: int
    leaks: int
    field: str | None = None  # Where its statements were found.
    commit: str | None = None


class Benchmark(Struct):
    name: str  # Its `data_source`.
    file: str
    rows: int


class Overlap(Struct):
    """So many records of one input were rejected as copies of another's. Both are places in `inputs`."""

    input: int
    copies_of: int
    records: int


class Doubts(Struct):
    """Counts of the kept rows that deserve a second look."""

    unrewardable_label: int = 0
    repairable: int = 0
    repaired: int = 0
    decayed_escape: int = 0
    near_match: int = 0
    own_instruction: int = 0  # Plain problems that came with an instruction, which the template's then replaced.


class Options(Struct, kw_only=True):
    """The options that readers of a result rely on, with the preset resolved."""

    name: str
    preset: str
    id_field: str
    problem_field: str
    answer_field: str
    solution_field: str
    encoding: str | None
    tokenizer: str | None
    keep_blocklisted_copies: bool
    number_records: bool
    optional_solution: bool
    coerce_answers: bool
    repair_answers: bool
    data_source: str
    prompt_template: str
    max_prompt_tokens: int | None
    max_record_size: int
    shard_size: int
    near_duplicates: bool = False
    drop_unfit: bool = False
    keep_unfit: list[str] = []
    trainer: str = "verl"
    system_prompt: str | None = None
    license: str | None = None


class Manifest(Struct, kw_only=True):
    format_version: int
    counts: Counts
    files: dict[str, FileEntry]
    inputs: list[InputCounts]
    blocklists: list[BlocklistCounts]
    evals: list[EvalCounts]
    benchmarks: list[Benchmark] = []
    rules: list[str] = []  # The reasons that the options put in force, by precedence.
    columns: dict[str, ColumnType] = {}  # The kept fields.
    malformed_causes: dict[str, int]
    unfit_kinds: dict[str, int] = {}
    overlap: list[Overlap] = []
    repeated_ids: int
    doubts: Doubts
    notes: list[str] = []  # What the readers did that the user should know of, though nothing is wrong.
    warnings: list[str]
    options: Options
    recipe: dict[str, Any] = field(default_factory=dict)  # With the keys of a recipe file.
    versions: dict[str, str]
