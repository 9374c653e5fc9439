"""Arrow arrays to and from plain buffers. `pa.array` and `pa.scalar` would import pandas, which takes 45 MiB."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import _compute  # `pyarrow.compute` wraps this, and spends 25 ms on docstrings in every process.

from stream_curate.model.ids import Keys, id_text, is_integer, plain_integers, text_ids
from stream_curate.model.vectors import Strings
from stream_curate.units import Buffer


def kernel(name: str, *arguments: Any, options: _compute.FunctionOptions | None = None) -> pa.Array:
    return _compute.call_function(name, list(arguments), options)


def cast(array: pa.Array, kind: pa.DataType) -> pa.Array:
    return kernel("cast", array, options=_compute.CastOptions(kind))


def as_text(array: pa.Array) -> pa.StringArray:
    return cast(array, pa.string())


def substituted(array: pa.StringArray, old: str, new: str) -> pa.StringArray:
    return kernel("replace_substring", array, options=_compute.ReplaceSubstringOptions(old, new))


def without(array: pa.StringArray, pattern: str, replacement: str) -> pa.StringArray:
    """`pattern` is in RE2's syntax."""
    return kernel("replace_substring_regex", array, options=_compute.ReplaceSubstringOptions(pattern, replacement))


def matching(array: pa.StringArray, pattern: str) -> NDArray[np.bool_]:
    """`pattern` is in RE2's syntax."""
    found = kernel("match_substring_regex", array, options=_compute.MatchSubstringOptions(pattern))
    return _bits(found, 1)


def _bits(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def strings(offsets: NDArray[np.int32], data: Buffer) -> pa.StringArray:
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def as_arrow(texts: Strings) -> pa.StringArray:
    return strings(texts.offsets, texts.data)


def as_numpy(array: pa.StringArray) -> Strings:
    offsets = offsets_of(array)
    return Strings(offsets, np.frombuffer(array.buffers()[2], np.uint8, offsets[-1]))


def bytes_in(array: pa.StringArray) -> list[bytes]:
    return array.view(pa.binary()).to_pylist()  # type: ignore[no-any-return]


def strings_of(texts: Sequence[bytes]) -> pa.StringArray:
    return as_arrow(Strings.of(texts))


def integers(values: NDArray[Any]) -> pa.Int64Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(np.ascontiguousarray(values, np.int64))])


def lists(offsets: NDArray[np.int32], items: pa.Array) -> pa.ListArray:
    return pa.Array.from_buffers(
        pa.list_(items.type), len(offsets) - 1, [None, pa.py_buffer(offsets)], children=[items]
    )


@lru_cache(maxsize=64)
def constant(text: bytes) -> pa.StringScalar:
    return strings_of([text])[0]


def offsets_of(array: pa.StringArray) -> NDArray[np.int32]:
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, array.offset * 4)


def sizes_of(array: pa.StringArray) -> NDArray[np.int32]:
    offsets = offsets_of(array)
    return offsets[1:] - offsets[:-1]


def data_of(array: pa.StringArray) -> NDArray[np.uint8]:
    offsets = offsets_of(array)
    return np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def nulls_in(array: pa.Array) -> list[int]:
    return np.flatnonzero(~valid_in(array)).tolist()


def valid_in(array: pa.Array) -> NDArray[np.bool_]:
    return _bits(array, 0) if array.null_count else np.ones(len(array), np.bool_)


def with_nulls(array: pa.StringArray, valid: NDArray[np.bool_]) -> pa.StringArray:
    bitmap = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(array), [bitmap, pa.py_buffer(offsets_of(array)), array.buffers()[2]])


def without_nulls(array: pa.StringArray) -> pa.StringArray:
    """The empty string in place of each null."""
    return kernel("coalesce", array, constant(b"")) if array.null_count else array


def spread(values: pa.StringArray, wanted: NDArray[np.bool_]) -> pa.StringArray:
    """`values` at the wanted rows and empty strings between, without a copy."""
    return strings(offsets_of(values)[np.append(0, wanted.cumsum())], values.buffers()[2] or b"")


def take(array: pa.Array, positions: NDArray[Any]) -> pa.Array:
    return kernel("array_take", array, integers(positions))


def choose(choices: Sequence[bytes], numbers: NDArray[Any]) -> pa.StringArray:
    return take(strings_of(choices), numbers)


def replaced(array: pa.StringArray, positions: NDArray[Any], others: pa.StringArray) -> pa.StringArray:
    places = np.arange(len(array))
    places[positions] = len(array) + np.arange(len(others))
    return take(pa.concat_arrays([array, others]), places)


def concatenated(parts: Sequence[bytes | pa.StringArray]) -> pa.StringArray:
    """Join the parts row by row. Bytes are the same in every row."""
    columns = [constant(part) if isinstance(part, bytes) else part for part in parts]
    return kernel("binary_join_element_wise", *columns, constant(b""))


def decimals(values: NDArray[Any]) -> pa.StringArray:
    return as_text(integers(values))


def id_texts(keys: Keys, widths: NDArray[np.int16]) -> pa.StringArray:
    """Each id as written. Where there is none, the empty string."""
    numbers, plain = plain_integers(keys, widths)
    if plain.all():
        return decimals(numbers)
    if not is_integer(keys).any():
        return as_arrow(text_ids(keys))
    others = np.flatnonzero(~plain)
    texts = strings_of(list(map(id_text, keys[others].tolist(), widths[others].tolist())))
    return replaced(decimals(numbers), others, texts) if plain.any() else texts
