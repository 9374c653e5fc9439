"""Walk the records in id order, and sketch those that may be copies, into runs sorted by group."""

from collections.abc import Iterator, Sequence
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from stream_curate.model.arrays import sizes_of, take
from stream_curate.passes.copies.candidates import KeyFilter, group_of, unmerged
from stream_curate.passes.copies.comparing import FOLLOWS, group_keys
from stream_curate.passes.copies.reading import Picked, in_chunks, read_problems
from stream_curate.passes.corpus import Corpus, Window
from stream_curate.passes.job import Job
from stream_curate.passes.stored import NO_ANSWER
from stream_curate.rules.copies.layout import SKETCH
from stream_curate.rules.copies.sketch import sketches_of
from stream_curate.rules.table import CONTAMINATED, KEPT
from stream_curate.sort.merge import Follower, Span, merged_from
from stream_curate.sort.runs import Rows, Run, Sorter, table
from stream_curate.text.hashing import top_half
from stream_curate.text.keys import LONGEST_REWORDED, spelling_hashes


class _Group(IntFlag):
    """The groups that a record is put in."""

    ANSWER = 1  # That of its numbers and its answer.
    NO_ANSWER = 2  # That of the blocklisted records with its numbers and no answer.
    SPELLING = 4


# For each record of a window, its groups, and whether it is only compared with others and never they with it.
Choice = tuple[Window, NDArray[np.int64], NDArray[np.bool_]]


def sketch_kept(job: Job, corpus: Corpus, span: Span, shared: Sequence[Run]) -> list[Run]:
    """Sketch the kept rows whose group is among the `shared` ones."""
    keys = KeyFilter.of_shared(shared, job.budget)

    def choices() -> Iterator[Choice]:
        for window in corpus.windows(span, job.budget):
            rows = window.rows
            wanted = keys.may_hold(top_half(group_of(rows["numbers"], rows["value"]))) & (rows["code"] == KEPT)
            yield window, wanted * _Group.ANSWER.value, np.zeros(len(rows), np.bool_)

    return _sketch(job, corpus, span, choices())


def sketch_guarded(job: Job, corpus: Corpus, span: Span, guards: Sequence[Run]) -> list[Run]:
    """Sketch the `guards`, which are the blocklisted records, and the rows that share a group with one."""
    budget = job.budget
    # Under --near-duplicates the index has compared the spellings already.
    by_spelling = not job.recipe.near_duplicates

    def keys_of_guards() -> Iterator[NDArray[np.uint32]]:
        for rows in unmerged(guards, budget):
            yield from (top_half(group_of(rows["numbers"], rows["value"])), rows["digits"])

    keys = KeyFilter(keys_of_guards(), 2 * sum(run.rows for run in guards), budget)

    def choices() -> Iterator[Choice]:
        rank = span.rank
        listed = Follower(merged_from(guards, rank.to_bytes(8), budget.key_bytes // 4))
        for window in corpus.windows(span, budget):
            rows = window.rows
            follows = np.ones(len(rows), np.bool_)
            for found in listed.between(*np.array([rank, rank + len(rows) - 1], ">u8").view("S8")):
                follows[found["key"].view(">i8") - rank] = False
            rank += len(rows)
            groups = keys.may_hold(top_half(group_of(rows["numbers"], rows["value"]))) * _Group.ANSWER.value
            groups += (keys.may_hold(top_half(group_of(rows["numbers"], NO_ANSWER))) & follows) * _Group.NO_ANSWER.value
            groups += (keys.may_hold(rows["digits"]) & by_spelling) * _Group.SPELLING.value
            yield window, groups * (~follows | (rows["code"] > CONTAMINATED)), follows

    return _sketch(job, corpus, span, choices())


def _sketch(job: Job, corpus: Corpus, span: Span, choices: Iterator[Choice]) -> list[Run]:
    def picked() -> Iterator[Picked]:
        rank = span.rank
        for window, groups, follows in choices:
            at = np.flatnonzero(groups > 0)
            rows = window.rows.take(at)
            columns = {name: rows[name] for name in ("width", "source", "numbers", "value")}
            notes = table(place=rank + at + FOLLOWS * follows[at], groups=groups[at], id=rows["key"], **columns)
            yield from read_problems(corpus.records, job.budget, window.rows, window.origins, at, notes)
            rank += len(groups)

    sorter = Sorter(job.scratch, job.budget.run_bytes)
    for notes, problems in in_chunks(picked()):
        if len(at := np.flatnonzero(notes["groups"] & _Group.SPELLING.value)):
            # Sketches with nothing but the same content are copies.
            sketches = np.zeros(len(at), SKETCH)
            sketches["content"] = spelling_hashes(take(problems, at)).view(np.uint64)[::2]
            sorter.add(_members(sketches["content"], notes.take(at), sketches))
        by_words = notes["groups"] & (_Group.ANSWER | _Group.NO_ANSWER).value > 0
        if len(at := np.flatnonzero(by_words & (sizes_of(problems) <= LONGEST_REWORDED))):
            notes, sketches = notes.take(at), sketches_of(take(problems, at))
            for group, values in ((_Group.ANSWER, notes["value"]), (_Group.NO_ANSWER, NO_ANSWER)):
                at = np.flatnonzero(notes["groups"] & group.value)
                sorter.add(_members(group_of(notes["numbers"], values)[at], notes.take(at), sketches.take(at)))
    return sorter.finish()


def _members(groups: NDArray[np.uint64], notes: Rows, sketches: Rows) -> Rows:
    columns = {name: notes[name] for name in ("id", "width", "source")}
    # As plain bytes, because numpy copies structured rows a field at a time.
    return table(key=group_keys(groups, notes["place"]), sketch=sketches.view(f"V{SKETCH.itemsize}"), **columns)
