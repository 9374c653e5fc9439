"""The row that verl reads, in parquet and in the JSONL mirror."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from stream_curate.model.arrays import as_text, concatenated, constant, lists
from stream_curate.model.presets import PLACEHOLDER, Preset
from stream_curate.write.jsonl import Part, Quoted, quoted

_MESSAGE = pa.struct([("role", pa.string()), ("content", pa.string())])
SCHEMA = pa.schema(
    [
        ("data_source", pa.string()),
        ("prompt", pa.list_(_MESSAGE)),
        ("ability", pa.string()),
        ("reward_model", pa.struct([("style", pa.string()), ("ground_truth", pa.string())])),
        ("extra_info", pa.struct([("index", pa.int64()), ("solution", pa.string()), ("source_id", pa.string())])),
    ]
)
CONSTANT_COLUMNS = ["data_source", "prompt.list.element.role", "ability", "reward_model.style"]


@dataclass(frozen=True)
class Kept:
    """The columns that differ from row to row."""

    problems: pa.StringArray
    answers: pa.StringArray
    indexes: pa.Int64Array
    solutions: pa.StringArray
    ids: pa.StringArray

    def __len__(self) -> int:
        return len(self.problems)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self).values())

    def __getitem__(self, rows: slice) -> "Kept":
        return Kept(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: list["Kept"]) -> "Kept":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else Kept(*(pa.concat_arrays(list(column)) for column in columns))


def as_table(rows: Kept, style: Preset) -> pa.Table:
    def same(text: str) -> pa.StringArray:
        return _repeated(text, 1 << len(rows).bit_length())[: len(rows)]

    def struct(kind: pa.StructType, *members: pa.Array) -> pa.StructArray:
        return pa.StructArray.from_arrays(members, fields=list(kind))

    around = [text.encode() for text in style.template.split(PLACEHOLDER)]
    prompts = concatenated([part for text in around for part in (rows.problems, text)][1:])
    columns = [
        same(style.data_source),
        lists(np.arange(len(rows) + 1, dtype=np.int32), struct(_MESSAGE, same("user"), prompts)),
        same("math"),
        struct(SCHEMA.field("reward_model").type, same("rule"), rows.answers),
        struct(SCHEMA.field("extra_info").type, rows.indexes, rows.solutions, rows.ids),
    ]
    return pa.Table.from_arrays(columns, schema=SCHEMA)


@lru_cache(maxsize=8)
def _repeated(text: str, count: int) -> pa.StringArray:
    return pa.repeat(constant(text.encode()), count)


def as_json(rows: Kept, style: Preset) -> list[Part]:
    first, *middle, last = map(quoted, style.template.split(PLACEHOLDER))
    problems = Quoted(rows.problems)
    return [
        b'{"data_source":"%b","prompt":[{"role":"user","content":"%b' % (quoted(style.data_source), first),
        *(part for text in middle for part in (problems, text)),
        problems,
        last + b'"}],"ability":"math","reward_model":{"style":"rule","ground_truth":"',
        Quoted(rows.answers),
        b'"},"extra_info":{"index":',
        as_text(rows.indexes),
        b',"solution":"',
        Quoted(rows.solutions),
        b'","source_id":"',
        Quoted(rows.ids),
        b'"}}\n',
    ]
