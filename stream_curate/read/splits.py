"""Refusing a folder that holds evaluation data beside training data, which would all be trained on."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from stream_curate.errors import CurateError
from stream_curate.units import as_typed, counted

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_HELD_OUT = re.compile(r"(test|testing|validation|valid|val|dev|eval|evaluation)(s|sets?|data|mini)?")
_TRAINING = re.compile(r"train(ing)?(sets?|data)?")


class MixedSplitsError(CurateError):
    def __init__(self, *lines: str, held_out: Sequence[str] = ()) -> None:
        super().__init__(*lines)
        self.held_out = list(held_out)  # The files and subfolders to give to --eval.


def is_held_out(path: str) -> bool:
    """By the words in its path within the folder. A subfolder such as `train_test_split` is both, and so neither."""
    *folders, file = ([word.lower() for word in _WORD.findall(part)] for part in PurePosixPath(path).parts)
    telling = [file, *(words for words in folders if not any(map(_TRAINING.fullmatch, words)))]
    return any(_HELD_OUT.fullmatch(word) for words in telling for word in words)


def refuse_mixed_splits(given: str, folder: str, paths: list[str], everything: list[str]) -> None:
    """`paths` are about to be read as training data. They are among `everything` that is in the folder."""
    held = [path for path in paths if is_held_out(path.removeprefix(folder))]
    if not held or len(held) == len(paths):
        return
    training = sorted(set(paths).difference(held), key=os.fsencode)
    held_out = _fewest_names(held, everything)
    evals = [word for path in held_out for word in ("--eval", path)]
    others = f" and {counted(len(held) - 1, 'more file')}" * (len(held) > 1)
    raise MixedSplitsError(
        f"the folder {as_typed(given)} holds evaluation data beside training data: {as_typed(held[0])}{others}.",
        "To train on the rest, and keep out its leaks of that data, run this with your other options:",
        f"  stream-curate {as_typed(shlex.join([given, *evals]))} -o out",
        "Or name only the training files:",
        f"  stream-curate {as_typed(shlex.join(_fewest_names(training, everything)))} -o out",
        held_out=held_out,
    )


def _fewest_names(paths: list[str], everything: list[str]) -> list[str]:
    """With a folder in place of its files, wherever they are all among `paths`."""

    def above(path: str) -> list[str]:
        return [path[: slash.start()] for slash in re.finditer("/", path)]

    ours, all_of = (Counter(folder for path in some for folder in above(path)) for some in (paths, everything))
    return list(dict.fromkeys(next((it for it in above(path) if ours[it] == all_of[it]), path) for path in paths))
