"""The formats of inputs, blocklists and evaluation files. The first that recognises a file reads it."""

from stream_curate.read import sniff
from stream_curate.read.formats import arrow, csv_table, json_array, jsonl, parquet, result
from stream_curate.read.formats.base import Format
from stream_curate.read.streams import Content

FORMATS: tuple[type[Format], ...] = (
    result.ResultRows,
    parquet.Parquet,
    arrow.Arrow,
    json_array.JsonArray,
    csv_table.Csv,
)


def format_of(content: Content) -> Format:
    """JSONL is what is left, since it can start with any broken line."""
    sniff.refuse_foreign(content.head, content.name)
    if found := next(filter(None, (each.recognise(content) for each in FORMATS)), None):
        return found
    sniff.refuse_other_layouts(content.head, content.name)
    return jsonl.JsonLines()
