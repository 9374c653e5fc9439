"""Decoding one record the slow, sure way, and saying what is wrong with it."""

import json
import re
from typing import Any

from stream_curate.model.reasons import MAX_DEPTH, MalformedError, Number, kind_of
from stream_curate.read.bulk import OMITTED, TOO_MANY_VALUES, NotJsonError, Omitted, is_crowded, thinned
from stream_curate.read.framing import depth_of
from stream_curate.units import KIB, show_size

NOT_UTF8 = "the bytes are not UTF-8; name the file's encoding with --encoding"

_decoder = json.JSONDecoder(parse_float=Number)
_thinned_decoder = json.JSONDecoder(parse_float=lambda text: Omitted() if text == OMITTED else Number(text))
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_COMMA_AT_END = re.compile(r",\s*[\]}]")  # Where Python 3.13 and later stop.


def start_of_oversized(record: bytes) -> bytes:
    return record[: 4 * KIB].decode("utf-8", "ignore").encode()


def too_large(limit: int) -> str:
    return f"the record is over the limit of {show_size(limit)}; see --max-record-size"


def parse_record(record: bytes, limit: int, lists_count: bool = False) -> dict[str, Any]:
    """If `lists_count` as records, the fields of one are named by position."""
    if len(record) > limit:
        raise MalformedError(too_large(limit))
    if record.count(b"[") + record.count(b"{") > MAX_DEPTH and depth_of(record) > MAX_DEPTH:
        raise MalformedError(f"the record is nested over the limit of {MAX_DEPTH} levels")
    try:
        value = parse_value(record)
    except UnicodeDecodeError as error:
        raise MalformedError(f"{NOT_UTF8} (at byte {error.start + 1})") from None
    except json.JSONDecodeError as error:
        raise NotJsonError(_diagnosis(error), error.pos + 1) from None
    except ValueError:
        raise MalformedError("an integer is over the limit of 4,300 digits") from None
    if type(value) is Omitted:
        raise MalformedError(TOO_MANY_VALUES)
    if type(value) is list and lists_count:
        return {str(at): item for at, item in enumerate(value)}
    if type(value) is not dict:
        raise MalformedError(f"the record is {'null' if value is None else kind_of(value)}, not a JSON object")
    return value


def parse_value(text: bytes) -> Any:
    return _thinned_decoder.decode(thinned(text).decode()) if is_crowded(text) else _decoder.decode(text.decode())


def _diagnosis(error: json.JSONDecodeError) -> str:
    """By what stands before and at the place where the decoder stopped."""
    sound, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    before, marks = sound[-1:], _STRING.sub("", sound)
    in_string, depth = '"' in marks, sum(map(marks.count, "[{")) - sum(map(marks.count, "]}"))
    value_is_due = before in "[{,:"
    if in_string and error.doc[error.pos : error.pos + 1] >= " ":
        return "an unescaped backslash; JSON needs LaTeX's backslashes doubled"
    if not rest or (error.doc[error.pos] == '"' and value_is_due and not in_string):
        return "the record is cut short" if before else "a trailing or doubled comma"
    if in_string:
        return "a string holds a raw control character, or the record is cut short"
    if rest.startswith("```"):
        return "a Markdown code fence"
    if rest.startswith(("#", "//", "/*")):
        return "a comment"
    if rest == "," or (not value_is_due and depth and _COMMA_AT_END.match(rest)) or before + rest[0] in (",]", ",}"):
        return "a trailing comma"
    is_complete = before and not depth
    if is_complete and before == "}" and rest.lstrip("\ufeff, ").startswith("{"):
        return "two objects on one line, as after `cat` of shards without a final newline; give the shards as files"
    if rest[0] == "'":
        return "single quotes, as Python prints them; write records with json.dumps"
    return "text follows the first value" if is_complete else error.msg.lower()
