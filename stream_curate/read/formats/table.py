"""The formats of inputs, blocklists and evaluation files. The first that recognises a file reads it."""

from stream_curate.read import sniff
from stream_curate.read.formats import json_array, jsonl, parquet
from stream_curate.read.formats.base import Format
from stream_curate.read.streams import Content

FORMATS: tuple[type[Format], ...] = (
    parquet.Parquet,
    json_array.JsonArray,
)


def format_of(content: Content) -> Format:
    """JSONL is what is left, since it can start with any broken line."""
    if found := next(filter(None, (each.recognise(content) for each in FORMATS)), None):
        return found
    sniff.refuse_foreign(content.head, content.name)
    sniff.refuse_other_layouts(content.head, content.name)
    return jsonl.JsonLines()
