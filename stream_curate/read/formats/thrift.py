"""Thrift's compact protocol, in which parquet writes its footer and its page headers."""

from typing import Any, TypeAlias

from stream_curate.units import Buffer

# A struct maps each field's number to its type and value. A list is its items' type and the items.
Struct: TypeAlias = dict[int, tuple[int, Any]]

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
_LONG_LIST = 15  # In place of a list's length, which then follows.


class Decoder:
    """Raises `IndexError`, `ValueError` or `RecursionError` where the bytes are not Thrift."""

    def __init__(self, data: Buffer, position: int) -> None:
        self._data, self.position = data, position

    def struct(self) -> Struct:
        fields, number = {}, 0
        while head := self._take(1)[0]:
            step, kind = divmod(head, 16)
            number = number + step if step else self._value(I16)
            fields[number] = kind, None if kind in (TRUE, FALSE) else self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if kind in (I16, I32, I64):
            number = self._varint()
            return number >> 1 ^ -(number & 1)
        if kind in (LIST, SET):
            count, item = divmod(self._take(1)[0], 16)
            return item, [self._value(item) for _ in range(self._varint() if count == _LONG_LIST else count)]
        if kind == STRUCT:
            return self.struct()
        if kind not in (TRUE, FALSE, BYTE, DOUBLE, BINARY):
            raise ValueError(f"parquet has no values of Thrift's type {kind}")
        return self._take(self._varint() if kind == BINARY else 8 if kind == DOUBLE else 1)

    def _varint(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._take(1)[0]
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("a number is too long")

    def _take(self, count: int) -> bytes:
        start, self.position = self.position, self.position + count
        if start < 0 or self.position > len(self._data):
            raise IndexError("a header points outside the file")
        return bytes(self._data[start : self.position])


def encode(kind: int, value: Any) -> bytes:
    """With every field's number and every list's length in the long form, which any reader takes."""
    if kind in (I16, I32, I64):
        return _varint(value << 1 ^ value >> 63)
    if kind in (LIST, SET):
        item, items = value
        return bytes([_LONG_LIST << 4 | item]) + _varint(len(items)) + b"".join(encode(item, each) for each in items)
    if kind == STRUCT:
        fields = (bytes([field[0]]) + encode(I16, number) + encode(*field) for number, field in value.items())
        return b"".join(fields) + b"\0"
    return _varint(len(value)) + bytes(value) if kind == BINARY else value or b""


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
