"""Joining small batches, since handling one takes some milliseconds however small it is."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, Self, TypeVar


class Joinable(Protocol):
    @property
    def nbytes(self) -> int: ...

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self: ...


T = TypeVar("T", bound=Joinable)


class Batches(Generic[T]):
    """Hands on the parts that it is given in order, joined to at most `size` bytes. A large part is not copied."""

    def __init__(self, size: int, handle: Callable[[T], None]) -> None:
        self._most, self._handle = size, handle
        self._waiting: list[T] = []
        self._size = 0

    def add(self, part: T) -> None:
        size = part.nbytes
        if self._size + size > self._most:
            self.flush()
        self._waiting.append(part)
        self._size += size
        if self._size + size > self._most:  # Another part like this one would not fit.
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._handle(self._joined())

    def _joined(self) -> T:
        parts, self._waiting, self._size = self._waiting, [], 0
        return parts[0].joined(parts) if len(parts) > 1 else parts[0]
