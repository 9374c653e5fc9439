"""The formats of inputs, blocklists and evaluation files. The first that recognises a file reads it."""

from collections.abc import Sequence
from contextlib import suppress

from stream_curate.errors import CurateError
from stream_curate.read import sniff
from stream_curate.read.batch import FieldPath
from stream_curate.read.compression import HEADER_BYTES, window_of
from stream_curate.read.formats import arrow, csv_table, json_array, jsonl, parquet, result
from stream_curate.read.formats.base import Format
from stream_curate.read.formats.grouped import GroupedFormat
from stream_curate.read.sources import Source
from stream_curate.read.streams import Content
from stream_curate.recipe import Recipe
from stream_curate.runtime.budget import Footprint, window_footprint
from stream_curate.runtime.disk import naming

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


def footprint_of(source: Source, paths: Sequence[FieldPath], recipe: Recipe) -> Footprint:
    """What reading a file will take beyond the usual. Nothing can be known of a pipe beforehand."""
    if not source.size:
        return Footprint()
    with source.open() as file, naming(source.name):
        head = file.read(HEADER_BYTES)
    for each in FORMATS:
        if issubclass(each, GroupedFormat) and head.startswith(each.magic):
            with suppress(CurateError):  # A damaged file is reported when it is read.
                return each.footprint(source.path, source.name, paths, recipe.memory_bytes)
    return window_footprint(recipe, source.name, window_of(head), source.size)
