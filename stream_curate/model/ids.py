"""What counts as an id, and the order of ids.

An id becomes a key: bytes that compare as the ids do, so that one sort serves every kind.

    no usable id   nothing (only malformed records)
    integer        `_INTEGER`, then the number plus 2**63, big-endian
    text           its UTF-8 with every byte raised by one, since numpy pads keys with zeros

A key does not say whether 7 was written `007`. The width does: the length as written, negative after a
minus sign, or 0 for the plain spelling.
"""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.reasons import MAX_ID_LENGTH, MalformedError, Number, kind_of, sweep
from stream_curate.model.vectors import Strings

Keys = NDArray[np.bytes_]

_INTEGER = (1).to_bytes(8)
FIRST_INTEGER, FIRST_TEXT = _INTEGER, b"\x01"  # No key of that kind is smaller.
_BIAS = 2**63
_DIGITS = re.compile(r"-?[0-9]+").fullmatch
_RAISED = bytes((byte + 1) % 256 for byte in range(256))
_LOWERED = bytes((byte - 1) % 256 for byte in range(256))


def id_key(value: object) -> bytes:
    if type(value) is str:
        text = value.strip()
    elif type(value) is int:
        text = str(value)
    elif isinstance(value, Number | float):
        number = float(value.text) if isinstance(value, Number) else value
        if not number.is_integer() or abs(number) >= 2**53:
            raise MalformedError("the id is a fraction, or a float too large to be exact")
        text = str(int(number))
    else:
        raise MalformedError(f"the id is {kind_of(value)}")
    if not 0 < len(text) <= MAX_ID_LENGTH:
        raise MalformedError(f"the id is over the limit of {MAX_ID_LENGTH} characters" if text else "the id is blank")
    if _DIGITS(text) and -_BIAS <= (integer := int(text)) < _BIAS:
        return _INTEGER + (integer + _BIAS).to_bytes(8)
    try:
        return text.encode().translate(_RAISED)
    except UnicodeEncodeError:
        raise MalformedError("the id holds a lone surrogate") from None


def id_keys(values: list[Any], faults: dict[int, str]) -> tuple[Keys, NDArray[np.int16]]:
    """Keys and widths for a column of ids. Unusable ones are added to `faults`."""
    widths = np.zeros(len(values), np.int16)
    kinds = set(map(type, values))
    if kinds == {str}:  # In a CSV even integers are text. Where all are plainly spelt, they can take the quick way.
        with suppress(ValueError):
            if list(map(str, numbers := list(map(int, values)))) == values:
                values, kinds = numbers, {int}
    if kinds <= {int, type(None)}:
        numbers, unusual = (values, []) if kinds == {int} else sweep(map(int, values), (TypeError,), 0)
        try:
            keys = integer_keys(np.fromiter(numbers, np.int64, len(numbers)))
        except OverflowError:
            pass
        else:
            keys[unusual] = b""
            _note_faults(values, unusual, faults)
            return keys, widths
    keys, others = _text_keys(values) if str in kinds else (np.zeros(len(values), "S16"), list(range(len(values))))
    found, unusable = sweep(map(id_key, map(values.__getitem__, others)), (MalformedError,), b"")
    _note_faults(values, [others[at] for at in unusable], faults)
    keys = keys.astype(_key_type(max(keys.itemsize, *map(len, found), 0)), copy=False)
    keys[others] = found
    for position in np.flatnonzero(is_integer(keys)).tolist():
        if type(value := values[position]) is str and (text := value.strip()).startswith(("0", "-0")) and text != "0":
            widths[position] = -len(text) if text[0] == "-" else len(text)
    return keys, widths


def _text_keys(values: list[Any]) -> tuple[Keys, list[int]]:
    """As `id_key`, all at once, for the ids that are plainly text. The others' positions come back, to be filled in."""
    texts, _ = sweep(map(str.encode, map(str.strip, values)), (TypeError, UnicodeError), b"")
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    sizes[sizes > MAX_ID_LENGTH] = 0  # In bytes: whether it is too long in characters is for `id_key` to say.
    keys = np.array(texts, _key_type(int(sizes.max())))
    letters = keys[:, np.newaxis].view(np.uint8)
    is_text = (sizes > 0) & (letters > ord("9")).view(np.uint64).any(axis=1)  # No integer has such a byte.
    letters += np.arange(keys.itemsize, dtype=np.int16) < sizes.astype(np.int16)[:, np.newaxis]  # Not the padding.
    return keys, np.flatnonzero(~is_text).tolist()


def _key_type(size: int) -> str:
    return f"S{max(16, -(-size // 8) * 8)}"


def _note_faults(values: list[Any], positions: list[int], faults: dict[int, str]) -> None:
    for position in positions:
        if position not in faults:
            try:
                id_key(values[position])
            except MalformedError as error:
                faults[position] = str(error)


def integer_keys(numbers: NDArray[np.int64]) -> Keys:
    words = np.ones((len(numbers), 2), ">u8")
    words[:, 1] = numbers.view(np.uint64) ^ np.uint64(_BIAS)
    return words.view("S16").ravel()


def key_words(keys: Keys) -> NDArray[np.uint64]:
    """Each key as a row of numbers that compare as it does."""
    return keys[:, np.newaxis].view(">u8")


def plain_integers(keys: Keys, widths: NDArray[np.int16]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The number in each key, and whether that number in decimal is the id as written."""
    return (key_words(keys)[:, 1] ^ np.uint64(_BIAS)).view(np.int64), is_integer(keys) & (widths == 0)


def is_integer(keys: Keys) -> NDArray[np.bool_]:
    return np.equal(key_words(keys)[:, 0], 1)


def is_text(key: bytes) -> bool:
    return key[:1] > b"\0"


def text_ids(keys: Keys) -> Strings:
    """As `id_text`, all at once, for keys of text."""
    letters = np.ascontiguousarray(keys).view(np.uint8)
    return Strings(np.append(0, np.strings.str_len(keys).cumsum()).astype(np.int32), letters[letters != 0] - 1)


def id_text(key: bytes, width: int = 0) -> bytes:
    """The id as written, trimmed, in UTF-8."""
    if not key.startswith(_INTEGER):
        return key.translate(_LOWERED)
    number = int.from_bytes(key[8:16].ljust(8, b"\0")) - _BIAS
    return (b"-%d" % abs(number) if width < 0 else b"%d" % number).zfill(abs(width))
