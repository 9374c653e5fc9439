"""What became of the records with one id. The mirror and the rejects are in id order, so both are bisected."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from stream_curate.errors import CurateError
from stream_curate.model.folder import REJECTS, data_files, file_within, load_manifest
from stream_curate.model.ids import id_key
from stream_curate.model.layouts import layout_of
from stream_curate.model.layouts.layout import ANSWER, ID, INDEX, PROBLEM
from stream_curate.model.presets import Preset
from stream_curate.model.reasons import MalformedError
from stream_curate.rules.table import CONFLICTING_ANSWER, REASONS

Record = dict[str, Any]

_MOST_RIVALS = 20
_CONFLICT = REASONS[CONFLICTING_ANSWER]


def explain(folder: Path, wanted: str) -> Iterator[Record]:
    """Kept rows first, then rejects, each with a `status`."""
    result = _Result(folder)
    spellings = dict.fromkeys([wanted, re.sub(r"^(-?[0-9]+)\.0+$", r"\1", wanted.strip())])
    try:
        keys = [id_key(spelling) for spelling in spellings]
    except MalformedError:
        return
    yield from chain.from_iterable(map(result.kept, keys))
    rejects = chain.from_iterable(map(result.rejected, keys))
    copy_kept = lru_cache(maxsize=8)(result.copy_kept)
    while batch := list(islice(rejects, 16)):
        rivals = result.rivals({reject["problem"] for reject in batch if reject["reason"] == _CONFLICT})
        for reject in batch:
            if reject["reason"] == _CONFLICT:
                reject["answers"] = rivals[reject["problem"]]
            if "kept_id" in reject:
                reject["kept_copy"] = copy_kept(reject["kept_id"], reject["problem"])
            yield reject


@contextmanager
def damage_explained(folder: Path) -> Iterator[None]:
    """Around `explain`, and around whatever reads its records."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, MalformedError) as error:
        raise CurateError(f"a file in {folder} is damaged. `stream-curate verify` will say which.") from error


class _Result:
    def __init__(self, folder: Path) -> None:
        manifest = load_manifest(folder)
        self._layout = layout_of(manifest)
        self._prompting = Preset("", manifest.options.prompt_template)
        self._mirrors = [file_within(folder, name) for name in data_files(manifest, ".jsonl")]
        self._rejects = file_within(folder, REJECTS)
        for name in [*data_files(manifest, ".jsonl"), REJECTS]:
            if name not in manifest.files or (folder / name).stat().st_size != manifest.files[name].bytes:
                raise CurateError(f"{name} in {folder} is not as it was written. Restore it, or build again.")

    def kept(self, key: bytes) -> Iterator[Record]:
        cells = {"id": ID, "index": INDEX, "prompt": PROBLEM, "answer": ANSWER}
        for path in self._mirrors:
            for row in _with_key(path, key, lambda row: self._layout.value(row, ID)):
                values = {name: self._layout.value(row, cell) for name, cell in cells.items()}
                yield {"status": "kept", "file": f"{path.parent.name}/{path.stem}.parquet", **values}

    def rejected(self, key: bytes) -> Iterator[Record]:
        return ({"status": "rejected", **row} for row in _with_key(self._rejects, key, lambda row: row.get("id")))

    def copy_kept(self, kept_id: str, problem: str) -> Record | None:
        """The copy that won among duplicates. Rule 6 or 7 may have rejected it afterwards."""
        key, prompt = id_key(kept_id), self._prompting.prompt(problem)
        later = REASONS[CONFLICTING_ANSWER + 1 :]
        kept = (row for row in self.kept(key) if row["prompt"] == prompt)
        rejected = (row for row in self.rejected(key) if row["reason"] in later and row["problem"] == problem)
        return next(chain(kept, rejected), None)

    def rivals(self, problems: set[str]) -> dict[str, list[Record]]:
        """For each problem, its first different answers, each with its copies' count and the first one's place."""
        found: dict[str, dict[str, Record]] = {problem: {} for problem in problems}
        marks = [json.dumps(problem, ensure_ascii=False).encode()[-200:] for problem in problems]
        with self._rejects.open("rb") as lines:
            for line in lines if problems else ():
                if _CONFLICT.encode() in line[:32] and any(mark in line for mark in marks):
                    row = json.loads(line)
                    answers = found.get(row["problem"], {})
                    if row["answer"] in answers or len(answers) < _MOST_RIVALS:
                        place = {name: row[name] for name in ("answer", "id", "source", "line")}
                        answers.setdefault(row["answer"], {**place, "copies": 0})["copies"] += 1
        return {problem: list(answers.values()) for problem, answers in found.items()}


def _with_key(path: Path, key: bytes, id_of: Callable[[Record], str | None]) -> Iterator[Record]:
    def key_of(row: Record) -> bytes:
        return b"" if id_of(row) is None else id_key(id_of(row))

    def key_from(file: BinaryIO, offset: int) -> bytes:
        line = _first_line_from(file, offset)
        return key_of(json.loads(line)) if line else b"\xff"

    with path.open("rb") as file:
        line = _first_line_from(file, bisect_left(range(path.stat().st_size), key, key=partial(key_from, file)))
        while line and key_of(row := json.loads(line)) == key:
            yield row
            line = file.readline()


def _first_line_from(file: BinaryIO, offset: int) -> bytes:
    file.seek(max(0, offset - 1))
    if offset:
        file.readline()
    return file.readline()
