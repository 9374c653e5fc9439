"""What a format must be able to do: recognise its files, cut one into parts, and decode a part."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from stream_curate.read.batch import Batch, FieldPath
from stream_curate.read.stored import Stored
from stream_curate.read.streams import Content
from stream_curate.runtime.budget import ReadSizes


@dataclass(frozen=True)
class Cutting:
    """How to cut. A file that cannot be cut where it lies is one part if it is small, or is copied to scratch."""

    scratch: Path
    size: int  # Of a part, uncompressed.
    paths: Sequence[FieldPath] = ()  # That will be decoded.
    counting: bool = False  # Whether each part must say how many records it has.
    largest_whole: int = 0  # Of the files that can be one part, as they are on disk.
    room_for_windows: bool = False  # Whether whoever decodes a part has the memory to undo zstd or xz.


@dataclass(frozen=True)
class Part:
    """Some records of a file, which any process can decode."""

    file: Stored
    span: range | None  # In the format's own unit, such as bytes or row groups. None is the file as it was given.
    size: int  # Uncompressed.
    share: int = 0  # The bytes of the input that it stands for, where the cutting did not read them.
    records: int = 0
    lines_before: int = 0  # Known only where a format rewrites its file as lines.


@dataclass(frozen=True)
class Request:
    """What to decode."""

    paths: Sequence[FieldPath]
    sizes: ReadSizes
    in_columns: bool = False  # Decoding JSON straight to columns is faster, but loads pyarrow.
    as_doubles: Sequence[FieldPath] = ()  # The paths at which a float need not keep every digit.


class Format(ABC):
    """An instance belongs to one file, and can hold what the start of that file said about the rest."""

    name: ClassVar[str]
    can_hold_bare_ids: ClassVar[bool] = False  # If so, a blocklist in it need not be made of records.

    @classmethod
    @abstractmethod
    def recognise(cls, content: Content) -> Self | None:
        """Judges by `content.head`."""

    @abstractmethod
    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]: ...

    @abstractmethod
    def decode(self, part: Part, request: Request) -> Iterator[Batch]: ...
