"""Setting up the rules that check a record by itself: the evaluation problems, the tokenizer, and their memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from stream_curate.read.reader import Reader
from stream_curate.read.sources import Source
from stream_curate.recipe import Recipe
from stream_curate.rules.contaminated import store_problems
from stream_curate.rules.rule import Setting
from stream_curate.rules.table import rules_of

if TYPE_CHECKING:
    from stream_curate.read.evals import EvalSummary
    from stream_curate.write.benchmarks import Benchmarks


@dataclass(frozen=True)
class Screening:
    """It is small enough to go with every task, since the problems and the tokenizer wait in scratch."""

    setting: Setting
    evals: list["EvalSummary"]
    benchmarks: "Benchmarks | None"
    memory: int  # That the checks need in each process.

    @classmethod
    def prepare(cls, evals: Sequence[Source], reader: Reader, recipe: Recipe) -> Self:
        # The recipe goes with every task, and can name thousands of inputs. Rules ask only how they are read.
        ways_to_read = tuple(dict.fromkeys(replace(each, path="", name=None) for each in recipe.inputs))
        recipe = replace(recipe, inputs=ways_to_read)
        summaries, benchmarks, crc, memory = [], None, 0, 0
        if evals:
            from stream_curate.read.evals import read_evals

            files, memory = read_evals(evals, reader, recipe)
            summaries = [file.summary for file in files]
            crc = store_problems([problem for file in files for problem in file.problems], reader.scratch)
            if recipe.benchmarks:
                from stream_curate.write.benchmarks import prepare_benchmarks

                benchmarks = prepare_benchmarks(files, recipe, reader.scratch)
        setting = Setting(recipe, reader.scratch, crc)
        return cls(setting, summaries, benchmarks, memory + sum(rule.prepare(setting) for rule in rules_of(recipe)))
