"""The rule against leaks. The scan looks for evaluation problems; later steps find copies of blocklisted records."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from isal.isal_zlib import crc32

from stream_curate.errors import DamagedScratchError
from stream_curate.model.evals import EvalProblem
from stream_curate.model.records import Records
from stream_curate.model.verdicts import Evidence, Match, Verdicts
from stream_curate.rules.rule import Rule, Setting
from stream_curate.runtime.disk import ScratchFile

if TYPE_CHECKING:
    from stream_curate.rules.leaks.finder import LeakFinder

_FILE = "evals"


def store_problems(problems: Sequence[EvalProblem], folder: Path) -> int:
    """Leave the evaluation problems where each worker finds them. Returns their checksum."""
    with ScratchFile(folder / _FILE) as file:
        file.write(msgspec.msgpack.encode(problems))
    return file.crc


def _load_finder(setting: Setting) -> "LeakFinder":
    from stream_curate.rules.leaks.finder import LeakFinder

    data = (setting.folder / _FILE).read_bytes()
    if crc32(data) != setting.eval_crc:
        raise DamagedScratchError(str(setting.folder / _FILE))
    return LeakFinder(msgspec.msgpack.decode(data, type=list[EvalProblem]))


def _check(records: Records, setting: Setting) -> Verdicts:
    from stream_curate.model.arrays import as_arrow

    if not setting.recipe.eval:
        return Verdicts()
    matches = setting.loaded(_load_finder).find(as_arrow(records.problems), as_arrow(records.answers))
    evidence = {
        found.position: Evidence(
            "it matches an evaluation problem",
            match=Match(found.problem.file, found.problem.row, found.problem.text, found.score),
        )
        for found in matches
    }
    return Verdicts([found.position for found in matches if found.leak], evidence)


RULE = Rule(
    "contaminated",
    "its problem is that of a blocklisted record or an evaluation problem",
    _check,
    applies=lambda recipe: bool(recipe.eval or (recipe.blocklist and not recipe.keep_blocklisted_copies)),
    cause=("match", "blocklisted_id"),
    detail="a blocklisted record has the same problem",
)
