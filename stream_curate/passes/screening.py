"""Setting up the rules that check a record by itself: the evaluation problems, the tokenizer, and their memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from stream_curate.read.fields import Fields
from stream_curate.read.reader import Reader
from stream_curate.read.sources import Source
from stream_curate.recipe import Recipe
from stream_curate.rules.contaminated import store_problems
from stream_curate.rules.rule import Setting
from stream_curate.rules.table import rules_of


@dataclass(frozen=True)
class Screening:
    setting: Setting
    eval_problems: dict[str, int]  # How many each file holds.
    memory: int  # That the checks need in each process.

    @classmethod
    def prepare(cls, evals: Sequence[Source], reader: Reader, fields: Fields, recipe: Recipe) -> Self:
        counts, crc, memory = {}, 0, 0
        if evals:
            from stream_curate.read.evals import read_eval
            from stream_curate.rules.leaks.finder import memory_needed

            by_file = {source.name: read_eval(source, reader, fields, recipe.memory_bytes // 8) for source in evals}
            problems = [problem for found in by_file.values() for problem in found]
            counts = {name: len(found) for name, found in by_file.items()}
            memory += memory_needed(len(problems), sum(len(problem.text.encode()) for problem in problems))
            crc = store_problems(problems, reader.scratch)
        # The recipe goes with every task, and can name thousands of inputs. Rules ask only how they are read.
        ways_to_read = tuple(dict.fromkeys(replace(each, path="", name=None) for each in recipe.inputs))
        setting = Setting(replace(recipe, inputs=ways_to_read), reader.scratch, crc)
        return cls(setting, counts, memory + sum(rule.prepare(setting) for rule in rules_of(recipe)))
