"""From a batch to records: where each field is, and how its values become text."""

from stream_curate.read.fields.extraction import Extracted, extract
from stream_curate.read.fields.names import usual_paths
from stream_curate.read.fields.options import Fields, kept_names
from stream_curate.read.fields.values import answer_text, user_message

__all__ = [
    "Extracted",
    "Fields",
    "answer_text",
    "extract",
    "kept_names",
    "user_message",
    "usual_paths",
]
