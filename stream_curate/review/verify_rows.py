"""The checks of `verify` that read every row."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_digest

from stream_curate.errors import CurateError
from stream_curate.model.arrays import constant, sizes_of
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.presets import PLACEHOLDER, Preset
from stream_curate.read.parquet import open_parquet, tables
from stream_curate.recipe import Recipe
from stream_curate.review.findings import Findings
from stream_curate.runtime import budget
from stream_curate.runtime.tasks import Lane, Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import merged_from
from stream_curate.sort.runs import Sorter, table
from stream_curate.units import MIB
from stream_curate.write.folder import (
    Manifest,
)
from stream_curate.write.jsonl import json_lines
from stream_curate.write.rows import SCHEMA, Kept, as_json

_BATCH = 2 * MIB


class RowChecks:
    def __init__(self, manifest: Manifest, findings: Findings, scratch: Path) -> None:
        self.count, self.complete = 0, True
        self._findings, self._scratch = findings, scratch
        self._style = Preset(str(manifest["options"].get("data_source")), PLACEHOLDER)
        self._budget = budget.plan(Recipe(workers=1))
        self._problems = Sorter(scratch, 24 * MIB)
        self._last_key = b""

    def check_shard(self, name: str, path: Path | None, mirror_path: Path | None) -> None:
        try:
            if not (path and self._check_file(name, path, mirror_path)):
                self.complete = False
        except CurateError as error:
            self._findings.add("schema", "a parquet file cannot be read", str(error))
            self.complete = False

    def _check_file(self, name: str, path: Path, mirror_path: Path | None) -> bool:
        with open_parquet(str(path), name, "it") as file, open(mirror_path or os.devnull, "rb") as mirror:
            if not file.schema_arrow.equals(SCHEMA):
                self._findings.add("schema", "the columns or their types are not those of a result", name)
                return False
            with Lane(8 * _BATCH) as to_mirror:
                for batch in tables(file, range(file.num_row_groups), size=_BATCH, step=8192):
                    batch.validate(full=True)
                    if not (rows := self._rows_of(batch)):
                        self._findings.add(
                            "schema", "a row has a null, an empty prompt or label, or a constant that is wrong", name
                        )
                        return False
                    if mirror_path:
                        to_mirror.run(self._check_mirror, batch, rows, mirror, self.count, size=batch.nbytes)
                    self._check_order(rows)
                    hashes = b"".join(map(xxh3_128_digest, rows.problems.view(pa.binary()).to_pylist()))
                    self._problems.add(table(key=np.frombuffer(hashes, "S16"), row=self.count + np.arange(len(rows))))
                    self.count += len(rows)
            if mirror.read(1):
                self._findings.add("mirror", "the JSONL has more lines than the parquet has rows", name)
        return True

    def _rows_of(self, batch: pa.RecordBatch) -> Kept | None:
        data_source, prompt, ability, reward_model, extra_info = batch.columns
        (role, content), (style, answer) = prompt.flatten().flatten(), reward_model.flatten()
        rows = Kept(content, answer, *extra_info.flatten())
        constants = ((data_source, self._style.data_source), (role, "user"), (ability, "math"), (style, "rule"))
        sound = (
            not any(column.null_count for column in (prompt, *vars(rows).values()))
            and sizes_of(content).all()
            and sizes_of(answer).all()
            and pc.min_max(prompt.value_lengths()).as_py() == {"min": 1, "max": 1}
            and all(pc.all(pc.equal(c, constant(text.encode())), skip_nulls=False).as_py() for c, text in constants)
        )
        return rows if sound else None

    def _check_mirror(self, batch: pa.RecordBatch, rows: Kept, mirror: BinaryIO, first: int) -> None:
        start = mirror.tell()
        if all(mirror.read(len(data := make())) == bytes(data) for make in json_lines(as_json(rows, self._style))):
            return
        mirror.seek(start)  # Other bytes can still be the same rows.
        for number, row in enumerate(batch.to_pylist(), first):
            line = mirror.readline(64 * MIB)
            with suppress(ValueError, RecursionError):
                if json.dumps(json.loads(line)) == json.dumps(row):
                    continue
            self._findings.add("mirror", "a line of the JSONL is not its row of the parquet", f"row {number}")

    def _check_order(self, rows: Kept) -> None:
        wrong = np.flatnonzero(_numbers(rows.indexes) != self.count + np.arange(len(rows)))
        for at in wrong[:1].tolist() if self.complete else ():
            example = f"row {self.count + at} has index {rows.indexes[at]}"
            self._findings.add("index", "`index` is not the row's position", example, len(wrong))
        if pc.all(pc.ascii_is_decimal(rows.ids)).as_py() and pc.max(pc.binary_length(rows.ids)).as_py() < 19:
            keys = integer_keys(_numbers(rows.ids.cast(pa.int64())))
        else:
            keys, _ = id_keys(rows.ids.to_pylist(), {})
        wrong = np.flatnonzero((keys < np.append(self._last_key, keys[:-1])) | (keys == b""))
        for at in wrong[:1].tolist():
            example = f"row {self.count + at} has id {rows.ids[at]}"
            self._findings.add("ids", "an id is smaller than the one before it, or unusable", example, len(wrong))
        self._last_key = bytes(keys[-1])

    def check_problems(self) -> None:
        runs = compact(Tasks(), self._scratch, self._budget, self._problems.finish())
        last = table(key=np.zeros(0, "S16"), row=np.zeros(0, np.int64))
        for window in merged_from(runs, b"", self._budget.key_bytes):
            rows, last = np.append(last, window), window[-1:]
            repeats = np.flatnonzero(rows["key"][1:] == rows["key"][:-1])
            for at in repeats[:1].tolist():
                example = f"rows {rows['row'][at]} and {rows['row'][at + 1]}"
                self._findings.add("duplicates", "a problem is repeated", example, len(repeats))


def _numbers(array: pa.Int64Array) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    return np.frombuffer(array.buffers()[1], np.int64, len(array), array.offset * 8)
