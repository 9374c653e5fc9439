"""A text field of records that are in columns already, taken without an object for each."""

from collections.abc import Sequence

import pyarrow as pa

from stream_curate.model.arrays import as_numpy, as_text, kernel, nulls_in
from stream_curate.model.vectors import Strings
from stream_curate.read.arrow_values import BINARY, nearest
from stream_curate.read.batch import FieldPath


def texts_of(
    table: pa.RecordBatch, paths: Sequence[FieldPath], trim: bool, checked: bool = False
) -> tuple[Strings, list[int]] | None:
    """As `Batch.strings`. Text that is not `checked` can be of a wider type, or not UTF-8."""
    found = [place for path in paths if (place := nearest(table, path))[0].null_count < len(table)]
    if len(found) != 1:
        return None
    ((array, rest),) = found
    if rest or array.type not in (pa.string(), pa.large_string(), pa.string_view(), *BINARY):
        return None
    if not checked:
        try:
            array = as_text(array)
            array.validate(full=True)
        except pa.ArrowInvalid:
            return None
    array = kernel("utf8_trim_whitespace", array) if trim else array  # Its white space is that of `str.strip`.
    texts, missing = as_numpy(array), nulls_in(array)
    return None if missing and texts.sizes[missing].any() else (texts, missing)
