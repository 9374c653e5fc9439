"""Decoding a block of JSON lines: msgspec for speed, and `json.loads` as the judge wherever the two could differ."""

import json
import re
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_curate.read.batch import Batch, FieldPath, descend
from stream_curate.read.framing import depth_of, is_blank, lines_of, record_of
from stream_curate.rules import MAX_DEPTH, MalformedError, Number, kind_of, sweep
from stream_curate.units import KIB, show_size

NOT_JSON = "not valid JSON"

_REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)
_BEFORE_NESTING = np.zeros(256, np.bool_)
_BEFORE_NESTING[list(b"[:, \t\r")] = True
_SAMPLED_DIGITS = re.compile(rb"[0-9]{67}")  # Every 64th byte of an integer too long for Python: over 4,300 digits.
_judge = json.JSONDecoder(parse_float=Number)


def decode_block(block: bytes, names: tuple[str, ...], limit: int, blanks_count: bool = False) -> Batch:
    """Decode the top-level fields `names` of each line."""
    lines = lines_of(block)
    span, numbers = len(lines), np.arange(1, len(lines) + 1)
    flat, loose = _decoders(names)
    nothing = loose.type()
    oversized = {at for at, line in enumerate(lines) if len(line) > limit} if len(block) > limit else set()
    fitting = [b"" if at in oversized else line for at, line in enumerate(lines)] if oversized else lines

    # `flat` skips nothing, so what it takes is certainly valid. Skipping is faster than failing, but checks less.
    records, doubtful = sweep(map(flat.decode, fitting), _REFUSALS, nothing, patience=span // 32)
    if len(records) < span:
        records, doubtful = sweep(map(loose.decode, fitting), _REFUSALS, nothing)
        doubtful = sorted({*doubtful, *_unchecked(block, lines)})

    if not blanks_count and (blanks := [at for at in doubtful if is_blank(lines[at], limit)]):
        present = np.delete(np.arange(span), blanks)
        doubtful = np.flatnonzero(np.isin(present, doubtful)).tolist()
        lines, records = [lines[at] for at in present.tolist()], [records[at] for at in present.tolist()]
        numbers = numbers[present]

    faults = {}
    for at in doubtful:
        try:
            records[at] = loose.type(*map(judge(record_of(lines[at]), limit).get, names))
        except MalformedError as error:
            records[at], faults[at] = nothing, str(error)

    def column(path: FieldPath) -> list[Any]:
        return descend(list(map(attrgetter(f"field{names.index(path[0])}"), records)), path[1:])

    def raw(at: int) -> bytes:
        record = record_of(lines[at])
        return record if len(record) <= limit else start_of_oversized(record)

    return Batch(numbers, span, column, raw, faults, len(block))


@lru_cache(maxsize=8)
def _decoders(names: tuple[str, ...]) -> tuple[msgspec.json.Decoder[Any], msgspec.json.Decoder[Any]]:
    rename = {f"field{at}": name for at, name in enumerate(names)}

    def decoder(kind: Any, closed: bool) -> msgspec.json.Decoder[Any]:
        fields = [(field, kind, None) for field in rename]
        record = msgspec.defstruct("Record", fields, rename=rename, forbid_unknown_fields=closed, gc=False)
        return msgspec.json.Decoder(record, float_hook=Number)

    return decoder(str | int | None, closed=True), decoder(Any, closed=False)


def _unchecked(block: bytes, lines: list[bytes]) -> list[int]:
    """The lines that may hide bad UTF-8, deep nesting or an endless integer in a field that msgspec skipped."""
    suspects = [] if block.isascii() else sweep(map(len, map(bytes.decode, lines)), (UnicodeError,), 0)[1]
    sizes = np.fromiter(map(len, lines), np.int64, len(lines))
    text = np.frombuffer(block, np.uint8)
    openers = np.flatnonzero((text | 32) == ord("{"))
    openers = openers[_BEFORE_NESTING[text[openers - 1]]]  # Most of LaTeX's braces follow a letter.
    nestings = np.diff(np.searchsorted(openers, np.cumsum(sizes)), prepend=0)
    suspects += np.flatnonzero(nestings >= MAX_DEPTH).tolist()
    return suspects + [at for at in np.flatnonzero(sizes > 4300).tolist() if _SAMPLED_DIGITS.search(lines[at][::64])]


def start_of_oversized(record: bytes) -> bytes:
    return record[: 4 * KIB].decode("utf-8", "ignore").encode()


def too_large(limit: int) -> str:
    return f"the record is over the limit of {show_size(limit)}; see --max-record-size"


def judge(record: bytes, limit: int) -> dict[str, Any]:
    """Decode one record the slow, sure way."""
    if len(record) > limit:
        raise MalformedError(too_large(limit))
    if record.count(b"[") + record.count(b"{") > MAX_DEPTH and depth_of(record) > MAX_DEPTH:
        raise MalformedError(f"the record is nested over the limit of {MAX_DEPTH} levels")
    try:
        value = _judge.decode(record.decode())
    except UnicodeDecodeError as error:
        raise MalformedError(
            f"the bytes are not UTF-8; name the file's encoding with --encoding (at byte {error.start + 1})"
        ) from None
    except json.JSONDecodeError as error:
        raise MalformedError(f"{NOT_JSON}: {_diagnosis(error)} (at column {error.pos + 1})") from None
    except ValueError:
        raise MalformedError("an integer is over the limit of 4,300 digits") from None
    if type(value) is not dict:
        raise MalformedError(f"the record is {'null' if value is None else kind_of(value)}, not a JSON object")
    return value


def _diagnosis(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos :].strip()
    if "escape" in error.msg:
        return "an unescaped backslash; JSON needs LaTeX's backslashes doubled"
    if error.msg.startswith("Unterminated") or not rest:
        return "the record is cut short" if before else "a comma with no record beside it"
    if error.msg.startswith("Invalid control"):
        return "a string holds a raw control character, or the record is cut short"
    if rest.startswith("```"):
        return "a Markdown code fence"
    if rest.startswith(("#", "//", "/*")):
        return "a comment"
    if rest == "," or "trailing comma" in error.msg or (before == "," and rest[0] in "]}"):
        return "a trailing comma"
    if error.msg == "Extra data" and before == "}" and rest.lstrip("\ufeff, ").startswith("{"):
        return "two objects on one line, as after `cat` of shards without a final newline; give the shards as files"
    if rest[0] == "'":
        return "single quotes, as Python prints them; write records with json.dumps"
    return "text follows the first value" if error.msg == "Extra data" else error.msg.lower()
