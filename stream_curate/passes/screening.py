"""Rules 6 and 7, as far as they depend on a record's own text: set up once, then applied by each worker."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from isal.isal_zlib import crc32

from stream_curate.errors import DamagedScratchError
from stream_curate.model.presets import Preset
from stream_curate.model.reasons import Reason
from stream_curate.read.cutter import Cutter
from stream_curate.read.fields import Fields
from stream_curate.read.sources import Source
from stream_curate.recipe import Recipe
from stream_curate.runtime import allocators
from stream_curate.runtime.disk import ScratchFile

if TYPE_CHECKING:
    from stream_curate.rules.leaks.finder import LeakFinder
    from stream_curate.rules.length.limit import PromptLimit


@dataclass(frozen=True)
class Screening:
    """Small enough to send with every task: the problems and the tokenizer wait in scratch."""

    folder: Path
    eval_problems: dict[str, int]  # How many each file holds.
    eval_crc: int
    max_tokens: int | None
    memory: int

    @classmethod
    def prepare(cls, evals: Sequence[Source], cutter: Cutter, fields: Fields, recipe: Recipe) -> Self:
        counts, crc, memory = {}, 0, 0
        if evals:
            from stream_curate.read.evals import read_eval
            from stream_curate.rules.leaks.finder import memory_needed

            by_file = {source.name: read_eval(source, cutter, fields, recipe.memory_bytes // 8) for source in evals}
            problems = [problem for found in by_file.values() for problem in found]
            counts = {name: len(found) for name, found in by_file.items()}
            memory += memory_needed(len(problems), sum(len(problem.text.encode()) for problem in problems))
            with ScratchFile(cutter.scratch / "evals") as file:
                file.write(msgspec.msgpack.encode(problems))
            crc = file.crc
        if recipe.tokenizer is not None:
            from stream_curate.rules.length.limit import fetch

            (cutter.scratch / "tokenizer").mkdir()
            memory += fetch(os.fspath(recipe.tokenizer), cutter.scratch / "tokenizer")
        return cls(cutter.scratch, counts, crc, recipe.max_prompt_tokens, memory)

    def __bool__(self) -> bool:
        return bool(self.eval_problems or self.max_tokens)

    def apply(self, problems: list[bytes], answers: list[bytes], style: Preset) -> Iterator[tuple[int, Reason, bytes]]:
        """Yield a position, a reason and a note for each row that has either. A close call has only the note."""
        from stream_curate.model.arrays import strings_of

        leaks = set()
        for match in (
            _finder(self.folder / "evals", self.eval_crc).find(strings_of(problems), strings_of(answers))
            if self.eval_problems
            else ()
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
    from stream_curate.model.evals import EvalProblem
    from stream_curate.rules.leaks.finder import LeakFinder

    data = path.read_bytes()
    if crc32(data) != crc:
        raise DamagedScratchError(str(path))
    return LeakFinder(msgspec.msgpack.decode(data, type=list[EvalProblem]))


@lru_cache(maxsize=1)
def _limit(folder: Path, max_tokens: int) -> "PromptLimit":
    from stream_curate.rules.length.limit import PromptLimit

    return PromptLimit(folder, max_tokens)


def unload() -> None:
    """Give back this process's memory for screening, once the scan is over."""
    _finder.cache_clear()
    _limit.cache_clear()
    allocators.release()
