"""Telling from its first bytes what a file is, and what to do where it is nothing that we read."""

import json
import re
from contextlib import suppress
from itertools import islice

from stream_curate.errors import CurateError
from stream_curate.read.streams import BOM
from stream_curate.units import clipped

_UNPACK = "Unpack it, and give the folder."
_SIGNATURES = (
    (rb"version https://git-lfs", "a Git LFS pointer, not the data. Run `git lfs pull` in its repository."),
    (rb"PK\x03\x04|PK\x05\x06", f"a zip archive. {_UNPACK} If it is an Excel workbook, save it as CSV in UTF-8."),
    (rb"(?s).{257}ustar(\x00| {2}\x00)", f"a tar archive. {_UNPACK}"),
    (rb"7z\xbc\xaf|Rar!\x1a", f"a 7z or RAR archive. {_UNPACK}"),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4. Pipe it through `lz4 -dc`."),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook, or another Office file. Save it as CSV in UTF-8."),
    (rb"[ -~]\x00[\t-~]\x00", "UTF-16 without a byte-order mark. Give --encoding utf-16-le."),
    (rb"\x00[ -~]\x00[\t-~]", "UTF-16 without a byte-order mark. Give --encoding utf-16-be."),
)
_OBJECT_LINE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*\{[ \t]*"(?!"[^:])[^\r\n]*\}[ \t\r]*$', re.MULTILINE)
_MESSAGE = rb'\{\s*"(role|content|from|value)"'
_LIST_RECORD = re.compile(rb'\[\s*(["0-9-]|%b)' % _MESSAGE)
_ARRAY_OF_RECORDS = re.compile(rb'(?s)(\xef\xbb\xbf)?\s*\[\s*(?!%b)\{\s*".*?\}\s*,\s*\{\s*"' % _MESSAGE)
_EDGE_OF_ARRAY = re.compile(rb'(\xef\xbb\xbf)?\[\s*(\n\s*\{|\{\s*\n\s*")|\s*\}\r?\n\]\s*$')
_PREFACE = re.compile(rb"((#|//|/\*|```).*\n\s*)+")
_MARKUP = re.compile(rb"(?i)<(!doctype|html|head|body|\?xml|!--)")


def start_of(head: bytes) -> bytes:
    return head.removeprefix(BOM).lstrip()


def refuse_foreign(head: bytes, name: str) -> None:
    """Stop at files that hold neither records nor ids."""
    for signature, what in _SIGNATURES:
        if re.match(signature, head):
            raise CurateError(f"{name} is {what}")
    if _MARKUP.match(start_of(head)) and not _OBJECT_LINE.search(head):
        raise CurateError(f"{name} is an HTML or XML page, likely an error from a download. Download the data again.")


def may_be_json(head: bytes) -> bool:
    start = start_of(head)
    body = start[preface.end() :] if (preface := _PREFACE.match(start)) else start
    return body.startswith((b"{", b"[")) or bool(_OBJECT_LINE.search(head))


def is_array(head: bytes) -> bool:
    """A JSONL file can start with `[` too, where its first line is junk or its records are lists."""
    first, _, rest = start_of(head).partition(b"\n")
    if _LIST_RECORD.match(first) and first.rstrip().endswith(b"]") and rest.lstrip().startswith(b"["):
        return False
    continues = first.rstrip().endswith((b"[", b"{", b",", b":")) or rest.lstrip().startswith((b",", b"]"))
    return first.startswith(b"[") and (continues or not _OBJECT_LINE.search(rest))


def refuse_other_layouts(head: bytes, name: str) -> None:
    """Stop at text that holds records, but not one a line."""
    start = start_of(head)
    first = start.partition(b"\n")[0]
    if re.search(rb'\}[ \t]*\r+\{[ \t]*"', first):
        raise CurateError(f"{name} has old Mac line ends (CR alone). Pipe it through `tr '\\r' '\\n'`.")
    if (preface := _PREFACE.match(start)) and is_array(start[preface.end() :]):
        raise CurateError(f"{name} is a JSON array behind a comment or a Markdown code fence. Remove those lines.")
    if first.startswith(b"{") and first.rstrip().endswith((b"{", b"[", b",")) and _runs_on(start, len(first)):
        refuse_wrapped(start, name)
        raise CurateError(
            f"{name} holds pretty-printed JSON objects, not one a line. Pipe it through `jq -c .`, "
            "or, if there is one in each file, give the folder."
        )


def refuse_array_among_lines(line: bytes, following: bytes, name: str) -> None:
    """Stop at a malformed line that is an array of records, or, with the next, the start or the end of one."""
    if _ARRAY_OF_RECORDS.match(line) or (following and _EDGE_OF_ARRAY.match(line + following)):
        shown = " ".join((line + following)[:200].decode("utf-8", "replace").split())
        raise CurateError(
            f"{name} holds a JSON array of records among its lines, as after `cat` of unlike files: "
            f"{clipped(shown, 60)} Give the files separately."
        )


def _runs_on(start: bytes, first_line: int) -> bool:
    """Whether the first JSON value is sound for some lines. After a record that was cut short, it is not."""
    text = start.decode("utf-8", "replace")
    try:
        return json.JSONDecoder().raw_decode(text)[1] > first_line
    except json.JSONDecodeError as error:
        return error.lineno > 3 or (error.lineno > 1 and not _OBJECT_LINE.search(start))
    except (ValueError, RecursionError):
        return False


def refuse_wrapped(start: bytes, name: str) -> None:
    """Stop at an object that holds an array of records."""
    import ijson

    # The Python backend, because the C one crashes on a very long integer.
    events = ijson.get_backend("python").basic_parse(start.decode("utf-8", "ignore").encode(), buf_size=256)
    depth, recent = 0, [("", "")] * 4
    with suppress(ijson.JSONError, ValueError, ArithmeticError):
        for event in islice(events, 2000):
            depth += event[0].startswith("start") - event[0].startswith("end")
            recent = [*recent[1:], event]
            in_first_item = [kind for kind, _ in recent] == ["map_key", "start_array", "start_map", "map_key"]
            if depth == 3 and in_first_item and event[1] not in ("role", "content", "from", "value"):
                key = recent[0][1]
                selector = key if key.isidentifier() and key.isascii() else f"[{json.dumps(key)}]"
                raise CurateError(
                    f"{name} is one JSON object with an array wrapped inside it, under {json.dumps(key)}. "
                    f"Pipe it through `jq -c '.{selector}[]'`."
                )
