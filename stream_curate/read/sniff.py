"""Telling from its first bytes what a file is, and what to do where it is nothing that we read."""

import csv
import json
import re
from contextlib import suppress
from itertools import islice

from stream_curate.errors import CurateError
from stream_curate.read.streams import BOM

_UNPACK = "Unpack it, and give the folder."
_TO_JSONL = "Convert it to JSONL or parquet"
_SIGNATURES = (
    (rb"version https://git-lfs", "a Git LFS pointer, not the data. Run `git lfs pull` in its repository."),
    (rb"PK\x03\x04|PK\x05\x06", f"a zip archive (or an Excel workbook). {_UNPACK}"),
    (rb"(?s).{257}ustar(\x00| {2}\x00)", f"a tar archive. {_UNPACK}"),
    (rb"7z\xbc\xaf|Rar!\x1a", f"a 7z or RAR archive. {_UNPACK}"),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4. Pipe it through `lz4 -dc`."),
    (rb"ARROW1|\xff\xff\xff\xff", f"an Arrow file. {_TO_JSONL}, for example with `Dataset.to_parquet`."),
    (rb"[ -~]\x00[\t-~]\x00", "UTF-16 without a byte-order mark. Give --encoding utf-16-le."),
    (rb"\x00[ -~]\x00[\t-~]", "UTF-16 without a byte-order mark. Give --encoding utf-16-be."),
)
_OBJECT_LINE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*\{[ \t]*"[^\r\n]*\}[ \t\r]*$', re.MULTILINE)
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


def is_array(head: bytes) -> bool:
    """A JSONL file can start with `[` too, where its first line is junk."""
    first, _, rest = start_of(head).partition(b"\n")
    continues = first.rstrip().endswith((b"[", b"{", b",", b":")) or rest.lstrip().startswith((b",", b"]"))
    return first.startswith(b"[") and (continues or not _OBJECT_LINE.search(rest))


def refuse_other_layouts(head: bytes, name: str) -> None:
    """Stop at text that holds records, but not one a line."""
    start = start_of(head)
    first, _, rest = start.partition(b"\n")
    if re.search(rb'\}[ \t]*\r+\{[ \t]*"', first):
        raise CurateError(f"{name} has old Mac line ends (CR alone). Pipe it through `tr '\\r' '\\n'`.")
    if (preface := _PREFACE.match(start)) and is_array(start[preface.end() :]):
        raise CurateError(f"{name} is a JSON array behind a comment or a Markdown code fence. Remove those lines.")
    if first.startswith(b"{") and first.rstrip().endswith((b"{", b"[", b",")) and _runs_on(start, len(first)):
        refuse_wrapped(start, name)
        raise CurateError(f"{name} holds pretty-printed JSON objects, not one a line. Pipe it through `jq -c .`.")
    if not first.startswith(b"{") and rest and not _OBJECT_LINE.search(rest) and _is_table(start):
        raise CurateError(
            f"{name} is CSV or a like table. {_TO_JSONL}, for example with "
            "`pandas.read_csv(FILE, dtype=str, keep_default_na=False).to_parquet(NEW_FILE)`."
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


def _is_table(start: bytes) -> bool:
    lines = start.decode("utf-8", "replace").splitlines(keepends=True)
    for delimiter in ",;\t":
        with suppress(csv.Error):
            header, *rows = islice(filter(None, csv.reader(lines, delimiter=delimiter)), 3)
            named = len(header) > 1 and all(re.fullmatch(r"[\w .:/-]{0,64}", cell) for cell in header)
            if named and rows and len(rows[0]) == len(header):
                return True
    return False
