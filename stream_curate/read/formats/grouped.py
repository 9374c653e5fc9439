"""The base of the formats that keep their rows in groups, and are read by seeking."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from stream_curate.errors import CurateError
from stream_curate.read.batch import FieldPath
from stream_curate.read.formats.base import Cutting, Format, Part
from stream_curate.read.stored import Stored, spool
from stream_curate.read.streams import Content
from stream_curate.runtime import allocators
from stream_curate.runtime.budget import Footprint, check_unplanned


@dataclass(frozen=True)
class Group:
    rows: int
    size: int  # Uncompressed.
    end: int  # Where a span that has it as its last group stops.


class GroupedFormat(Format):
    magic: ClassVar[tuple[bytes, ...]]  # How its files start.

    @classmethod
    def recognise(cls, content: Content) -> Self | None:
        return cls() if content.head.startswith(cls.magic) else None

    @classmethod
    @abstractmethod
    def footprint(cls, path: str, name: str, paths: Sequence[FieldPath], most: int) -> Footprint:
        """Finding it out must not itself take over `most`."""

    @abstractmethod
    def groups(self, file: Stored, cutting: Cutting) -> tuple[Stored, Iterable[Group]]:
        """The file to decode, which may be a spool made from `file`, and its groups."""

    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]:
        file = in_place = content.file if content.verbatim else None
        if not file:
            file = spool(content.source, content.chunks, cutting.scratch)
            check_unplanned(
                self.footprint(file.path, content.name, cutting.paths, content.sizes.window_bytes), content.sizes
            )
        allocators.release()  # What the files before this one took.
        file, groups = self.groups(file, cutting)
        joined: list[Group] = []
        for group in groups:
            if joined and (last := joined[-1]).size < cutting.size:
                joined[-1] = Group(last.rows + group.rows, last.size + group.size, group.end)
            else:
                joined.append(group)
        start, unread = 0, in_place.size if in_place else 0
        for group in joined:
            end = joined[-1].end
            share = unread * group.end // end - unread * start // end
            held = file if group.end == end else replace(file, crc=None)  # The last part alone removes a spool.
            yield Part(held, range(start, group.end), group.size, share, group.rows)
            start = group.end


def damaged(name: str, kind: str, place: str, error: Exception | str) -> CurateError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return CurateError(
        f"{name} is a truncated or damaged {kind} file: {place} cannot be read ({cause}). "
        "Fetch or make it again; files that were joined with `cat` must be given separately."
    )
