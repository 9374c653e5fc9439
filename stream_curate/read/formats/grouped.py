"""The base of the formats that keep their rows in groups, and are read by seeking."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stream_curate.errors import CurateError
from stream_curate.read.formats.base import Cutting, Format, Part, Request
from stream_curate.read.stored import spool
from stream_curate.read.streams import Content


@dataclass(frozen=True)
class Group:
    rows: int
    size: int  # Uncompressed.
    end: int  # Where a span that has it as its last group stops.
    memory: int  # That reading it takes, however few rows are read at a time.


class GroupedFormat(Format):
    @abstractmethod
    def groups(self, path: str, name: str, request: Request) -> Iterator[Group]: ...

    def cut(self, content: Content, cutting: Cutting) -> Iterator[Part]:
        in_place = content.file if content.verbatim else None
        file = in_place or spool(content.source, content.chunks, cutting.scratch)
        joined: list[Group] = []
        for group in self.groups(file.path, content.name, Request(cutting.paths, content.sizes)):
            if joined and (last := joined[-1]).size < cutting.size:
                joined[-1] = Group(
                    last.rows + group.rows, last.size + group.size, group.end, max(last.memory, group.memory)
                )
            else:
                joined.append(group)
        start = 0
        for group in joined:
            end = joined[-1].end
            share = file.size * group.end // end - file.size * start // end if in_place else 0
            held = file if group.end == end else replace(file, crc=None)  # The last part alone removes a spool.
            yield Part(held, range(start, group.end), group.size, share, group.rows, memory=group.memory)
            start = group.end


def damaged(name: str, kind: str, place: str, error: Exception) -> CurateError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return CurateError(
        f"{name} is a truncated or damaged {kind} file: {place} cannot be read ({cause}). "
        "Fetch or make it again; files that were joined with `cat` must be given separately."
    )
