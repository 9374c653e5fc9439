"""Rules 6 and 7, as far as they depend on a record's own text: set up once, then applied by each worker."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from isal.isal_zlib import crc32

from stream_curate import allocators
from stream_curate.disk import ScratchFile
from stream_curate.errors import DamagedScratchError
from stream_curate.options import Options
from stream_curate.presets import Preset
from stream_curate.read.cutter import Cutter
from stream_curate.read.fields import Fields
from stream_curate.read.sources import Source
from stream_curate.rules import Reason

if TYPE_CHECKING:
    from stream_curate.screen.leaks import LeakFinder
    from stream_curate.screen.length import PromptLimit


@dataclass(frozen=True)
class Screening:
    """Small enough to send with every task: the problems and the tokenizer wait in scratch."""

    folder: Path
    eval_problems: dict[str, int]  # How many each file holds.
    eval_crc: int
    max_tokens: int | None
    memory: int

    @classmethod
    def prepare(cls, evals: Sequence[Source], cutter: Cutter, fields: Fields, options: Options) -> Self:
        counts, crc, memory = {}, 0, 0
        if evals:
            from stream_curate.read.evals import read_eval
            from stream_curate.screen.leaks import memory_needed

            by_file = {source.name: read_eval(source, cutter, fields, options.memory_bytes // 8) for source in evals}
            problems = [problem for found in by_file.values() for problem in found]
            counts = {name: len(found) for name, found in by_file.items()}
            memory += memory_needed(len(problems), sum(len(problem.text.encode()) for problem in problems))
            with ScratchFile(cutter.scratch / "evals") as file:
                file.write(msgspec.msgpack.encode(problems))
            crc = file.crc
        if options.tokenizer is not None:
            from stream_curate.screen.length import fetch

            (cutter.scratch / "tokenizer").mkdir()
            memory += fetch(os.fspath(options.tokenizer), cutter.scratch / "tokenizer")
        return cls(cutter.scratch, counts, crc, options.max_prompt_tokens, memory)

    def __bool__(self) -> bool:
        return bool(self.eval_problems or self.max_tokens)

    def apply(self, problems: list[bytes], answers: list[bytes], style: Preset) -> Iterator[tuple[int, Reason, bytes]]:
        """Yield a position, a reason and a note for each row that has either. A close call has only the note."""
        leaks = set()
        for match in (
            _finder(self.folder / "evals", self.eval_crc).find(problems, answers) if self.eval_problems else ()
        ):
            found = match.problem
            note = msgspec.json.encode({"file": found.file, "row": found.row, "text": found.text, "score": match.score})
            if match.leak:
                leaks.add(match.position)
            yield match.position, Reason.CONTAMINATED if match.leak else Reason.KEPT, note
        if self.max_tokens:
            prompts = [style.prompt(problem.decode()) for problem in problems]
            for position in _limit(self.folder / "tokenizer", self.max_tokens).too_long(prompts):
                if position not in leaks:
                    yield position, Reason.TOO_LONG, b""


@lru_cache(maxsize=1)
def _finder(path: Path, crc: int) -> "LeakFinder":
    from stream_curate.screen.leaks import EvalProblem, LeakFinder

    data = path.read_bytes()
    if crc32(data) != crc:
        raise DamagedScratchError(str(path))
    return LeakFinder(msgspec.msgpack.decode(data, type=list[EvalProblem]))


@lru_cache(maxsize=1)
def _limit(folder: Path, max_tokens: int) -> "PromptLimit":
    from stream_curate.screen.length import PromptLimit

    return PromptLimit(folder, max_tokens)


def unload() -> None:
    """Give back this process's memory for screening, once the scan is over."""
    _finder.cache_clear()
    _limit.cache_clear()
    allocators.release()
