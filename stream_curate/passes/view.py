"""Records in id order with their texts, a few MiB at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model import arrays
from stream_curate.model.ids import id_text
from stream_curate.model.records import Extra, ValueKind
from stream_curate.model.verdicts import Evidence
from stream_curate.passes.corpus import Corpus, Window
from stream_curate.passes.job import Job
from stream_curate.passes.stored import Text
from stream_curate.rules.table import KEPT
from stream_curate.runtime import allocators
from stream_curate.sort.gather import text_column
from stream_curate.sort.texts import TextReader, Texts, slices_within, text_sizes
from stream_curate.units import MIB
from stream_curate.write.tally import SAMPLE_LENGTH, Sample

_ROW_OVERHEAD = 100  # Bytes of offsets and the like, which count where rows are tiny.
_EXCERPT_BYTES = 8 * SAMPLE_LENGTH  # More than a sample shows, so that cutting it there marks it as cut.

decode_evidence = msgspec.json.Decoder(Evidence).decode


@dataclass(frozen=True)
class View:
    """Some records of a window. Methods that take one position are for the few that are handled one by one."""

    job: Job
    corpus: Corpus
    window: Window
    texts: list[pa.StringArray]  # A column for each `Text`, and then for each kept field.

    def __len__(self) -> int:
        return len(self.window.rows)

    @property
    def nbytes(self) -> int:
        return int(_sizes(self.window).sum()) + self.window.rows.nbytes + self.window.causes.nbytes

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        texts = list(map(pa.concat_arrays, zip(*(part.texts for part in parts), strict=True)))
        return replace(parts[0], window=Window.joined([part.window for part in parts]), texts=texts)

    def kept_fields(self) -> dict[str, Extra]:
        rows = self.window.rows
        fields = {
            name: Extra(rows["kinds"][:, place], arrays.as_numpy(self.texts[len(Text) + place]))
            for place, name in enumerate(self.job.kept_names)
        }
        if self.job.recipe.keep_source:
            sources, places = np.unique(rows["source"], return_inverse=True)
            labels = arrays.choose([self.corpus.label_of(source).encode() for source in sources.tolist()], places)
            fields["source"] = Extra(np.full(len(rows), ValueKind.STRING, np.uint8), arrays.as_numpy(labels))
        return fields

    @cached_property
    def evidence(self) -> tuple[list[Evidence], NDArray[np.intp]]:
        """The distinct pieces of evidence behind the final codes, the first empty, and which each record has."""
        rows = self.window.rows
        filled = np.flatnonzero((rows["sizes"][:, Text.EVIDENCE] > 0) & (rows["code"] == self.window.own_codes))
        numbers = {b"{}": 0}
        places = np.zeros(len(rows), np.intp)
        stored = arrays.bytes_in(arrays.take(self.texts[Text.EVIDENCE], filled))
        places[filled] = [numbers.setdefault(each, len(numbers)) for each in stored]
        return list(map(decode_evidence, numbers)), places

    def text(self, at: int, text: Text, most: int | None = None) -> str:
        return str(arrays.data_of(self.texts[text][at : at + 1]).data[:most], "utf-8", "ignore")

    def excerpt(self, at: int, text: Text) -> str:
        return self.text(at, text, _EXCERPT_BYTES)

    def origin(self, at: int) -> Sample:
        key, width, source, line = (self.window.rows[name].item(at) for name in ("key", "width", "source", "line"))
        return {"id": id_text(key, width).decode(), "source": self.corpus.name_of(source), "line": line}

    def with_match(self, at: int) -> Sample:
        """A leak or a close call, beside its evaluation problem."""
        texts = {"problem": self.text(at, Text.PROBLEM), "answer": self.text(at, Text.ANSWER)}
        match = msgspec.to_builtins(decode_evidence(self.text(at, Text.EVIDENCE)).match)
        return {**self.origin(at), **texts, "match": match}


@dataclass(frozen=True)
class Gathered:
    """A part of a window, with its texts as they were read."""

    job: Job
    corpus: Corpus
    window: Window
    texts: Texts

    def view(self, wanted: NDArray[np.bool_]) -> View | None:
        if not len(at := np.flatnonzero(wanted)):
            return None
        columns = [text_column(self.texts, at, text) for text in range(self.texts.each)]
        return View(self.job, self.corpus, self.window.take(at), columns)

    def rejected(self) -> View | None:
        return self.view(self.window.rows["code"] != KEPT)


def gather(job: Job, corpus: Corpus, windows: Iterable[Window], reader: TextReader) -> Iterator[Gathered]:
    allocators.release()
    for window in windows:
        sizes = _sizes(window)
        for part in slices_within(sizes, job.budget.text_bytes):
            if sizes[part].max() > MIB:
                allocators.release()
            yield Gathered(job, corpus, window[part], reader.read(window.rows[part], window.origins[part]))


def _sizes(window: Window) -> NDArray[np.int64]:
    return text_sizes(window.rows) + _ROW_OVERHEAD
