"""Pick the few pairs of a row and an evaluation problem that are worth comparing token by token.

The clues are a piece of text, a run of numbers, all the numbers, and a number together with the answer. A clue that
many evaluation problems have is stock and counts for nothing, so a row's cost does not grow with their number.
"""

import numpy as np

from stream_curate.model.vectors import Strings
from stream_curate.rules.leaks.clues import RARITY, Numbers, combined, pieces, ranks, starts_run
from stream_curate.rules.leaks.table import Table
from stream_curate.text.spans import Hashes, Mask, Places

_MOST_FAMILIES = 4
_MOST_FAMILIES_WITH_AN_ANSWER = 8
_MOST_FILES = 8  # That can each use a clue to the full. This bounds a row's cost however many files there are.
_MOST_OF_A_FAMILY = 3
_MOST_CANDIDATES = 3
# A clue's weight is kept in one of four fields of an integer, so that one sum gives the total of each kind.
_RUNS, _TUPLE, _ANSWERED = 1 << 16, 1 << 28, 1 << 29
_FEW_PIECES = 8
_NUMBERS_INDEXED = 12
_WRAPPER_BYTES = 300  # How much longer than twice its problem a row with the same numbers may be.
_ENTRY_BITS = 28  # A hit is one integer: its row, its problem and its entry in the table.
_PROBLEM_BITS = np.uint64(22)


class CandidateIndex:
    def __init__(self, keys: Strings, answers: Hashes, answer_bits: Places, files: Places) -> None:
        """`answers` has a row for each form of the problems' answers, with 0 where there is none."""
        self._answers, self._answer_bits, count = answers, answer_bits, len(keys.sizes)
        self._sizes, numbers = keys.sizes, Numbers.of(keys)
        self._held, self._settings = numbers.held, numbers.settings
        _, distinct = np.unique(numbers.rows * len(RARITY) + numbers.values, return_index=True)
        holders, bits = numbers.rows[distinct], RARITY[numbers.values[distinct]]
        self.number_bits = np.bincount(holders, bits, count)
        """How unlikely it is that a text has all of a problem's numbers by chance."""

        # Problems with the same numbers, or else the same text, are a family. They may be one problem in several
        # files, which must not make itself stock.
        hashes, problems = pieces(keys)
        families, has_numbers = numbers.tuples.copy(), self.number_bits > 0
        np.add.at(families, problems, hashes * ~has_numbers[problems])

        kept, stock = _distinctive(hashes, problems, families, _MOST_FAMILIES)
        self._pieces = np.bincount(problems[kept], minlength=count)
        self.templated = np.bincount(problems[stock], minlength=count) * np.where(has_numbers, 1, 3) > self._pieces
        """Whether most of a problem's text is stock, or a quarter if it has no numbers."""
        parts = [(hashes[kept], problems[kept].astype(np.int32), np.ones(len(kept), np.int32))]

        hashes, problems, weights = numbers.runs(_NUMBERS_INDEXED)
        kept = _distinctive_in_its_file(hashes, problems, families, files, _MOST_FAMILIES)
        self._runs = np.bincount(problems[kept], weights[kept], count)
        parts.append((hashes[kept], problems[kept].astype(np.int32), weights[kept].astype(np.int32) * _RUNS))

        # The problems of a template, like any long lists, have the same numbers by chance. Only their order tells.
        is_list = (np.bincount(numbers.rows, minlength=count) >= 2 * _NUMBERS_INDEXED) & (self._settings == 0)
        self._least_run_share = np.select([self.templated & has_numbers, is_list], [0.75, 0.5], 0)

        # A short problem, or one from a template, has too few pieces of its own to be found by them.
        problems = np.flatnonzero((self._pieces < _FEW_PIECES) & (self.number_bits >= 2))
        problems = problems[_distinctive(numbers.tuples[problems], problems, families, 1)[0]]
        parts.append((numbers.tuples[problems], problems.astype(np.int32), np.full(len(problems), _TUPLE, np.int32)))

        by_rarity = distinct[np.lexsort((-bits, holders))]
        rarest = by_rarity[ranks(starts_run(numbers.rows[by_rarity])) < 2]
        for form in answers:
            chosen = rarest[form[numbers.rows[rarest]] != 0]
            hashes, problems = numbers.with_answers(form)[chosen], numbers.rows[chosen]
            kept = _distinctive_in_its_file(hashes, problems, families, files, _MOST_FAMILIES_WITH_AN_ANSWER)
            parts.append((hashes[kept], problems[kept].astype(np.int32), np.full(len(kept), _ANSWERED, np.int32)))

        order = np.concatenate([part[0] for part in parts]).argsort(kind="stable")
        hashes, self._problems, self._weights = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
        self._table = Table(hashes)

    def search(self, keys: Strings, answers: Hashes) -> list[tuple[int, int]]:
        """Each row with the numbers of its likeliest problems, in order of row."""
        numbers = Numbers.of(keys)
        (text_clues, text_rows), (run_clues, run_rows, _) = pieces(keys), numbers.runs()
        clues = np.concatenate([text_clues, run_clues, numbers.with_answers(answers), numbers.tuples])
        rows, problems, sums = self._votes(
            clues, np.concatenate([text_rows, run_rows, numbers.rows, np.arange(len(answers))])
        )
        # Numbers alone are no clue to a problem if the row lacks others of its numbers.
        likely = np.flatnonzero(
            (sums & _RUNS - 1 > 1) | (self._held.take(problems) & ~numbers.perhaps_held.take(rows) == 0)
        )
        rows, problems, sums = rows.take(likely), problems.take(likely), sums.take(likely)
        text, runs = sums & _RUNS - 1, (sums & _TUPLE - 1) // _RUNS
        text_share, run_share = text / np.maximum(self._pieces[problems], 1), runs / np.maximum(self._runs[problems], 1)
        row_share = text / np.maximum(np.diff(text_rows.searchsorted(np.arange(len(answers) + 1)))[rows], 1)
        same = (self._answers.take(problems, axis=1) == answers[rows]).any(axis=0)

        # The row's numbers beside the problem's: how many the problem has, and how many each lacks.
        wanted, held = self._held[problems], numbers.held[rows]
        own, missing, extra = map(np.bitwise_count, (wanted, wanted & ~numbers.perhaps_held[rows], held & ~wanted))
        settings = np.bitwise_count(self._settings[problems])
        settled = np.bitwise_count(self._settings[problems] ^ numbers.settings[rows]) * 2 <= settings
        bits = self.number_bits[problems] + same * self._answer_bits[problems]

        # These bars are a little below those of `Likeness`, since the clues are only a sample.
        by_text = (
            (text >= 2) & (text_share >= 0.45) & ((text >= 6) | (row_share >= 0.45) | ((text >= 3) & (missing == 0)))
        )
        by_text |= (text >= 2) & (text_share >= 0.35) & (row_share >= 0.2) & (self.number_bits[problems] == 0)
        by_text |= (text >= 6) & (row_share >= 0.6)
        # Less text is enough if the row has most of the problem's numbers, and not many more.
        by_both = (text >= 3) & (text_share >= 0.2) & ((row_share >= 0.25) | (bits >= 8))
        by_both |= (text >= 2) & (same | ((text_share >= 0.1) & (bits >= 12) & (missing == 0)))
        by_both |= (run_share >= 0.5) & (bits >= 20)
        by_both &= (3 * missing <= own) & (2 * extra <= own + 4)
        # None is needed if it has all of them, and they are rare or stand in the same formulas.
        by_numbers = (same | (run_share >= 0.5)) & settled & (settings >= 3) & (extra == 0)
        by_numbers |= same & (bits >= 13) & (extra == 0) & (settled | (text > 0)) & (own > 0)
        by_numbers |= (same | (run_share >= 0.5)) & (bits >= np.where(same & settled, 17, 21)) & (2 * extra <= own)
        by_numbers |= same & (text > 0) & (extra == 0)
        by_numbers |= same & (bits >= 17) & (extra <= 1)
        by_numbers &= missing == 0
        is_tuple = (sums & _TUPLE > 0) & (
            keys.sizes[rows] < 2 * self._sizes[problems] + np.where(bits >= 5, _WRAPPER_BYTES, 20)
        )

        in_order = run_share >= self._least_run_share[problems]
        chosen = np.flatnonzero(by_text | ((by_both | by_numbers) & in_order) | is_tuple)
        chosen = chosen[np.lexsort((-(text_share + run_share + is_tuple + same / 2)[chosen], rows[chosen]))]
        chosen = chosen[ranks(starts_run(rows[chosen])) < _MOST_CANDIDATES]
        return list(zip(rows[chosen].tolist(), problems[chosen].tolist(), strict=True))

    def _votes(self, clues: Hashes, rows: Places) -> tuple[Places, Places, Places]:
        """The rows and problems that share clues, and the sum of those clues' weights."""
        bits = len(self._pieces).bit_length()
        hits = np.concatenate(
            [
                np.empty(0, np.intp),
                *(
                    (rows.take(at) << bits | self._problems.take(entries)) << _ENTRY_BITS | entries
                    for at, entries in self._table.find(clues)
                ),
            ]
        )
        hits.sort()
        hits = hits[starts_run(hits)]  # A clue counts once, however often the row has it.
        firsts = np.flatnonzero(starts_run(hits >> _ENTRY_BITS))
        sums = np.add.reduceat(self._weights.take(hits & (1 << _ENTRY_BITS) - 1), firsts, dtype=np.intp)
        # Most pairs share one piece of text by chance, and nothing else.
        more = np.flatnonzero(sums > 1)
        pairs = hits.take(firsts.take(more)) >> _ENTRY_BITS
        return pairs >> bits, pairs & (1 << bits) - 1, sums.take(more)


def _distinctive_in_its_file(hashes: Hashes, problems: Places, families: Hashes, files: Places, most: int) -> Places:
    """A problem has few numbers, and must not lose them as clues because another benchmark has them too."""
    kept, _ = _distinctive(combined(hashes, files[problems].astype(np.uint64)), problems, families, most)
    return kept[_distinctive(hashes[kept], problems[kept], families, _MOST_FILES * most)[0]]


def _distinctive(hashes: Hashes, problems: Places, families: Hashes, most: int) -> tuple[Places, Places]:
    """The positions of the clues to keep, and of those that are stock."""
    places = families.argsort(kind="stable").argsort().astype(np.uint64)[problems]
    # The low bits of a hash make room for the order of its problem, so that one sort is enough.
    order = (hashes >> _PROBLEM_BITS << _PROBLEM_BITS | places).argsort()
    order = order[starts_run(hashes[order]) | starts_run(problems[order])]
    new_clue = starts_run(hashes[order])
    new_family = new_clue | starts_run(families[problems[order]])
    firsts = np.flatnonzero(new_clue)
    stock: Mask = np.repeat(
        np.add.reduceat(new_family, firsts, dtype=np.int32) > most, np.diff(firsts, append=len(order))
    )
    return order[~stock & (ranks(new_family) < _MOST_OF_A_FAMILY)], order[stock]
