"""The records that a reject lost to: the copy that was kept, or the answers that it conflicts with.

One id can be on any number of records, and so can each id that those name. So the rejects first say what they need,
then each file is read once, and what was found waits in a temporary database, which stays on disk if it grows.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec
from xxhash import xxh3_128_digest

from stream_curate.errors import CurateError
from stream_curate.model.arrays import strings_of
from stream_curate.model.ids import id_key
from stream_curate.review.result import Result
from stream_curate.rules.table import CONFLICTING_ANSWER, DUPLICATE, REASONS, votes
from stream_curate.text.answers import answer_value
from stream_curate.text.keys import spelling_hashes
from stream_curate.units import MIB
from stream_curate.write.lookup import Record, most_like

_MOST_RIVALS = 20
_MOST_CANDIDATES = 50  # Rows with one id, among which a reworded copy's original is picked.
_BATCH_RECORDS = 1000
_HINT_BYTES = 2
_CONFLICT = REASONS[CONFLICTING_ANSWER]
_CONFLICT_LINE = f'{{"reason":"{_CONFLICT}"'.encode()
# The copy that the duplicates name has passed every rule up to theirs, but a later one may have rejected it.
_OF_WINNERS = {
    reason for code, reason in enumerate(REASONS) if votes(code) and code not in (DUPLICATE, CONFLICTING_ANSWER)
}

_TABLES = """
    CREATE TABLE conflicts (problem PRIMARY KEY);
    CREATE TABLE rivals (problem, answer, id, source, line, copies, UNIQUE (problem, answer));
    CREATE INDEX rivals_in_order ON rivals (problem);
    CREATE TABLE wanted (key, clue, PRIMARY KEY (key, clue));
    CREATE TABLE originals (key, clue, record);
    CREATE INDEX originals_by_clue ON originals (key, clue);
"""
_ADD_RIVAL = """
    INSERT INTO rivals SELECT ?1, ?2, ?3, ?4, ?5, 1 WHERE ?1 IN conflicts
    ON CONFLICT (problem, answer) DO UPDATE SET copies = copies + 1
"""
_RIVAL = ("answer", "id", "source", "line", "copies")


def with_relatives(result: Result, key: bytes) -> Iterator[Record]:
    """The rejects with one id, with `answers` on a conflict and `kept_copy` on a copy."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(_TABLES)
            yield from _Relatives(result, database).of(key)
    except sqlite3.OperationalError as error:
        raise CurateError(f"a temporary file failed ({error}). Set TMPDIR to a folder with room.") from error


class _Relatives:
    def __init__(self, result: Result, database: sqlite3.Connection) -> None:
        self._result, self._run = result, database.execute
        self._hints: set[bytes] = set()  # How the wanted conflicts' hashes start. It spares the database most lines.

    def of(self, key: bytes) -> Iterator[Record]:
        for reject, problem in self._hashed(self._result.rejected(key)):
            if reject["reason"] == _CONFLICT:
                self._run("INSERT OR IGNORE INTO conflicts VALUES (?)", [problem])
                self._hints.add(problem[:_HINT_BYTES])
            for clue in _clues(reject, problem) if "kept_id" in reject else ():
                self._run("INSERT OR IGNORE INTO wanted VALUES (?, ?)", [id_key(reject["kept_id"]), clue])
        self._find_rivals()
        for (kept_key,) in self._run("SELECT DISTINCT key FROM wanted"):
            self._find_originals(kept_key)

        for reject, problem in self._hashed(self._result.rejected(key)):
            if reject["reason"] == _CONFLICT:
                query = f"SELECT {', '.join(_RIVAL)} FROM rivals WHERE problem = ? ORDER BY rowid LIMIT {_MOST_RIVALS}"
                reject["answers"] = [dict(zip(_RIVAL, row, strict=True)) for row in self._run(query, [problem])]
            if "kept_id" in reject:
                reject["kept_copy"] = self._original(reject, problem)
            yield reject

    def _find_rivals(self) -> None:
        if self._result.rejects and self._hints:
            with self._result.rejects.open("rb") as lines:
                conflicts = (msgspec.json.decode(line) for line in lines if line.startswith(_CONFLICT_LINE))
                for row, problem in self._hashed(conflicts):
                    if problem[:_HINT_BYTES] in self._hints:
                        self._run(_ADD_RIVAL, [problem, row["answer"], row["id"], row["source"], row["line"]])

    def _find_originals(self, key: bytes) -> None:
        rejected = (row for row in self._result.rejected(key) if row["reason"] in _OF_WINNERS)
        for records in (self._result.kept(key), rejected):
            for number, (record, problem) in enumerate(self._hashed(records)):
                for clue in _clues(record, problem)[: None if number < _MOST_CANDIDATES else -1]:
                    if self._run("SELECT 1 FROM wanted WHERE key = ? AND clue = ?", [key, clue]).fetchone():
                        self._run("INSERT INTO originals VALUES (?, ?, ?)", [key, clue, json.dumps(record)])

    def _original(self, reject: Record, problem: bytes) -> Record | None:
        query = f"SELECT record FROM originals WHERE key = ? AND clue = ? ORDER BY rowid LIMIT {_MOST_CANDIDATES}"
        for clue in _clues(reject, problem):
            found = (json.loads(text) for (text,) in self._run(query, [id_key(reject["kept_id"]), clue]))
            if reject["reason"] != REASONS[DUPLICATE]:  # Only a duplicate can name a record that was rejected.
                found = (record for record in found if record["status"] == "kept")
            if original := most_like(reject["problem"], found):
                return original
        return None

    def _hashed(self, records: Iterable[Record]) -> Iterator[tuple[Record, bytes]]:
        """Each record with the hash by which the build compared its problem."""
        for batch in _batches(records):
            problems = [record.get("problem", "").encode() for record in batch]
            by_spelling = self._result.manifest.options.near_duplicates
            hashes = spelling_hashes(strings_of(problems)).tolist() if by_spelling else map(xxh3_128_digest, problems)
            yield from zip(batch, hashes, strict=True)


def _clues(record: Record, problem: bytes) -> list[bytes]:
    """What tells a copy's original from other records with its id, best first: the problem, the answer, or nothing."""
    return [problem, xxh3_128_digest(answer_value(record["answer"]).encode()), b""]


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += sum([len(value) for value in record.values() if type(value) is str])
        if size > MIB or len(batch) == _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
