"""The checks of `verify` that read every row."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stream_curate.errors import CurateError
from stream_curate.model.arrays import sizes_of
from stream_curate.model.folder import BENCHMARKS
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM, Cell, Layout
from stream_curate.read.formats.parquet_file import open_parquet, tables
from stream_curate.review.findings import Findings
from stream_curate.review.verify_across import CrossChecks
from stream_curate.runtime.tasks import Background
from stream_curate.units import MIB
from stream_curate.write.jsonl import json_lines
from stream_curate.write.rows import Kept, as_json, as_table, rows_in, schema_of

_BATCH = 2 * MIB
_ROWS_A_READ = 8192
_LONGEST_LINE = 64 * MIB
_DIGITS_IN_INT64 = 18


@dataclass
class RowChecks:
    """For the files of one split, or for one benchmark. Each of those has its own index."""

    folder: str
    layout: Layout
    findings: Findings
    across: CrossChecks
    count: int = 0
    complete: bool = True  # Whether every row so far could be read.
    _last_key: bytes = b""

    def __post_init__(self) -> None:
        self._as_written = self.layout.as_written()

    def check_file(self, name: str, path: Path | None, mirror_path: Path | None = None) -> None:
        try:
            if not (path and self._read(name, path, mirror_path)):
                self.complete = False
        except CurateError as error:
            self.findings.add("schema", "a parquet file cannot be read", str(error))
            self.complete = False

    def _read(self, name: str, path: Path, mirror_path: Path | None) -> bool:
        with open_parquet(str(path), name, "it") as file, open(mirror_path or os.devnull, "rb") as mirror:
            if not file.schema_arrow.equals(schema_of(self.layout)):
                self.findings.add("schema", "the columns or their types are not those of a result", name)
                return False
            with Background(8 * _BATCH) as to_mirror:
                for batch in tables(file, range(file.num_row_groups), size=_BATCH, step=_ROWS_A_READ):
                    batch.validate(full=True)
                    if not (rows := self._rows_of(batch)):
                        detail = "a row has a null, an empty prompt or label, or a constant or template that is wrong"
                        self.findings.add("schema", detail, name)
                        return False
                    if mirror_path:
                        to_mirror.run(self._check_mirror, batch, rows, mirror, self.count, size=batch.nbytes)
                        to_mirror.catch_up()
                    self._check_index(rows.columns[INDEX.column])
                    self._check_ids(rows.columns[ID.column])
                    self.across.add_rows(self.folder, self.count, rows.columns[PROBLEM.column], rows.columns[ID.column])
                    self.count += len(rows)
            if mirror.read(1):
                self.findings.add("mirror", "the JSONL has more lines than the parquet has rows", name)
        return True

    def _rows_of(self, batch: pa.RecordBatch) -> Kept | None:
        for name, node in self.layout.row.items():
            if isinstance(node, list):
                lengths = batch[name].value_lengths()
                if lengths.null_count or set(pc.min_max(lengths).as_py().values()) != {len(node)}:
                    return None
        rows = rows_in(batch, self._as_written)
        cells = [leaf for leaf in self.layout.leaves.values() if isinstance(leaf, Cell) and not leaf.is_kept_field]
        is_sound = all(self._fits(cell, rows.columns[cell.column]) for cell in cells)
        return rows if is_sound and as_table(rows, self._as_written).equals(pa.Table.from_batches([batch])) else None

    def _fits(self, cell: Cell, column: pa.Array) -> bool:
        if column.null_count or cell.column not in (PROBLEM.column, ANSWER.column):
            return not column.null_count
        # A benchmark keeps every problem, even one that has no label.
        may_be_empty = self.folder == BENCHMARKS and cell.column == ANSWER.column
        return bool(
            (may_be_empty or sizes_of(column).min() > len("".join(cell.around).encode()))
            and pc.all(pc.starts_with(column, cell.around[0])).as_py()
            and pc.all(pc.ends_with(column, cell.around[-1])).as_py()
        )

    def _check_mirror(self, batch: pa.RecordBatch, rows: Kept, mirror: BinaryIO, first: int) -> None:
        start = mirror.tell()
        if all(mirror.read(len(data := make())) == bytes(data) for make in json_lines(as_json(rows, self._as_written))):
            return
        mirror.seek(start)  # Other bytes can still be the same rows.
        for number, row in enumerate(batch.to_pylist(), first):
            line = mirror.readline(_LONGEST_LINE)
            with suppress(ValueError, RecursionError):
                if json.dumps(json.loads(line)) == json.dumps(row):
                    continue
            example = f"row {number} in {self.folder}/"
            self.findings.add("mirror", "a line of the JSONL is not its row of the parquet", example)

    def _check_index(self, index: pa.Int64Array) -> None:
        wrong = np.flatnonzero(_numbers(index) != self.count + np.arange(len(index)))
        for at in wrong[:1].tolist() if self.complete else ():
            example = f"row {self.count + at} in {self.folder}/ has index {index[at]}"
            self.findings.add("index", "`index` is not the row's position", example, len(wrong))

    def _check_ids(self, ids: pa.StringArray) -> None:
        if pc.all(pc.ascii_is_decimal(ids)).as_py() and sizes_of(ids).max() <= _DIGITS_IN_INT64:
            keys = integer_keys(_numbers(ids.cast(pa.int64())))
        else:
            keys, _ = id_keys(ids.to_pylist(), {})
        wrong = np.flatnonzero((keys < np.append(self._last_key, keys[:-1])) | (keys == b""))
        for at in wrong[:1].tolist():
            example = f"row {self.count + at} in {self.folder}/ has id {ids[at]}"
            self.findings.add("ids", "an id is smaller than the one before it, or unusable", example, len(wrong))
        self._last_key = bytes(keys[-1])


def _numbers(array: pa.Int64Array) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    return np.frombuffer(array.buffers()[1], np.int64, len(array), array.offset * 8)
