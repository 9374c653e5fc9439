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
from stream_curate.model.arrays import sizes_of
from stream_curate.model.ids import id_keys, integer_keys
from stream_curate.model.layouts import layout_of
from stream_curate.model.manifest import Manifest
from stream_curate.read.formats.parquet_file import open_parquet, tables
from stream_curate.recipe import Recipe
from stream_curate.review.findings import Findings
from stream_curate.runtime import budget
from stream_curate.runtime.tasks import Background, Tasks
from stream_curate.sort.compact import compact
from stream_curate.sort.merge import merged_from
from stream_curate.sort.runs import Sorter, table
from stream_curate.units import MIB
from stream_curate.write.jsonl import json_lines
from stream_curate.write.rows import Kept, as_json, as_table, rows_in, schema_of

_BATCH = 2 * MIB


class RowChecks:
    def __init__(self, manifest: Manifest, findings: Findings, scratch: Path) -> None:
        self.count, self.complete = 0, True
        self._findings, self._scratch = findings, scratch
        self._layout = layout_of(manifest).as_written()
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
            if not file.schema_arrow.equals(schema_of(self._layout)):
                self._findings.add("schema", "the columns or their types are not those of a result", name)
                return False
            with Background(8 * _BATCH) as to_mirror:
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
                    hashes = b"".join(map(xxh3_128_digest, rows.columns["problem"].view(pa.binary()).to_pylist()))
                    self._problems.add(table(key=np.frombuffer(hashes, "S16"), row=self.count + np.arange(len(rows))))
                    self.count += len(rows)
            if mirror.read(1):
                self._findings.add("mirror", "the JSONL has more lines than the parquet has rows", name)
        return True

    def _rows_of(self, batch: pa.RecordBatch) -> Kept | None:
        messages = len(self._layout.row["prompt"])  # type: ignore[arg-type]
        lengths = batch["prompt"].value_lengths()
        if lengths.null_count or pc.min_max(lengths).as_py() != {"min": messages, "max": messages}:
            return None
        rows = rows_in(batch, self._layout)
        sound = (
            not any(rows.columns[name].null_count for name in ("problem", "answer", "index", "solution", "id"))
            and sizes_of(rows.columns["problem"]).all()
            and sizes_of(rows.columns["answer"]).all()
            and as_table(rows, self._layout).equals(pa.Table.from_batches([batch]))
        )
        return rows if sound else None

    def _check_mirror(self, batch: pa.RecordBatch, rows: Kept, mirror: BinaryIO, first: int) -> None:
        start = mirror.tell()
        if all(mirror.read(len(data := make())) == bytes(data) for make in json_lines(as_json(rows, self._layout))):
            return
        mirror.seek(start)  # Other bytes can still be the same rows.
        for number, row in enumerate(batch.to_pylist(), first):
            line = mirror.readline(64 * MIB)
            with suppress(ValueError, RecursionError):
                if json.dumps(json.loads(line)) == json.dumps(row):
                    continue
            self._findings.add("mirror", "a line of the JSONL is not its row of the parquet", f"row {number}")

    def _check_order(self, rows: Kept) -> None:
        wrong = np.flatnonzero(_numbers(rows.columns["index"]) != self.count + np.arange(len(rows)))
        for at in wrong[:1].tolist() if self.complete else ():
            example = f"row {self.count + at} has index {rows.columns['index'][at]}"
            self._findings.add("index", "`index` is not the row's position", example, len(wrong))
        if (
            pc.all(pc.ascii_is_decimal(rows.columns["id"])).as_py()
            and pc.max(pc.binary_length(rows.columns["id"])).as_py() < 19
        ):
            keys = integer_keys(_numbers(rows.columns["id"].cast(pa.int64())))
        else:
            keys, _ = id_keys(rows.columns["id"].to_pylist(), {})
        wrong = np.flatnonzero((keys < np.append(self._last_key, keys[:-1])) | (keys == b""))
        for at in wrong[:1].tolist():
            example = f"row {self.count + at} has id {rows.columns['id'][at]}"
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
