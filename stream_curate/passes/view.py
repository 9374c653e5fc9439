"""The records in id order with their texts, a few MiB at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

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
from stream_curate.runtime import allocators
from stream_curate.sort.gather import text_column
from stream_curate.sort.merge import Span
from stream_curate.sort.texts import TextReader, Texts, slices_within, text_sizes
from stream_curate.units import MIB
from stream_curate.write.tally import SAMPLE_LENGTH, Sample

_ROW_OVERHEAD = 100  # Bytes of offsets and the like, which count where rows are tiny.
_EXCERPT_BYTES = 8 * SAMPLE_LENGTH  # More than a sample shows, so that cutting it there marks it as cut.

decode_evidence = msgspec.json.Decoder(Evidence).decode


@dataclass(frozen=True)
class View:
    """A window with its texts. Methods that take one position are for the few rows that are handled one by one."""

    job: Job
    corpus: Corpus
    window: Window
    texts: Texts

    def column(self, at: NDArray[np.intp], text: int) -> pa.StringArray:
        return text_column(self.texts, at, text)

    def ids(self, at: NDArray[np.intp]) -> pa.StringArray:
        return arrays.id_texts(self.window.rows["key"][at], self.window.rows["width"][at])

    def kept_fields(self, at: NDArray[np.intp]) -> dict[str, Extra]:
        rows = self.window.rows
        fields = {
            name: Extra(rows["kinds"][at, place], arrays.as_numpy(self.column(at, len(Text) + place)))
            for place, name in enumerate(self.job.kept_names)
        }
        if self.job.recipe.keep_source:
            sources, places = np.unique(rows["source"][at], return_inverse=True)
            labels = arrays.choose([self.corpus.label_of(source).encode() for source in sources.tolist()], places)
            fields["source"] = Extra(np.full(len(at), ValueKind.STRING, np.uint8), arrays.as_numpy(labels))
        return fields

    def evidence(self, at: NDArray[np.intp]) -> tuple[list[Evidence], NDArray[np.intp]]:
        """The distinct pieces of evidence behind these rows' final codes, the first empty, and which each row has."""
        rows = self.window.rows
        filled = np.flatnonzero(
            (rows["sizes"][at, Text.EVIDENCE] > 0) & (rows["code"][at] == self.window.own_codes[at])
        )
        numbers = {b"{}": 0}
        places = np.zeros(len(at), np.intp)
        stored = arrays.bytes_in(self.column(at[filled], Text.EVIDENCE))
        places[filled] = [numbers.setdefault(each, len(numbers)) for each in stored]
        return list(map(decode_evidence, numbers)), places

    def text(self, at: int, text: Text, most: int | None = None) -> str:
        place, offsets = self.texts.first.item(at) + text, self.texts.offsets
        return str(self.texts.data.data[offsets[place] : offsets[place + 1]][:most], "utf-8", "ignore")

    def excerpt(self, at: int, text: Text) -> str:
        return self.text(at, text, _EXCERPT_BYTES)

    def origins(self, positions: NDArray[np.intp] | list[int]) -> list[Sample]:
        rows = self.window.rows.take(positions)
        columns = (rows[name].tolist() for name in ("key", "width", "source", "line"))
        return [
            {"id": id_text(key, width).decode(), "source": self.corpus.name_of(source), "line": line}
            for key, width, source, line in zip(*columns, strict=True)
        ]

    def with_match(self, at: int) -> Sample:
        """A leak or a close call, beside its evaluation problem."""
        texts = {"problem": self.text(at, Text.PROBLEM), "answer": self.text(at, Text.ANSWER)}
        match = msgspec.to_builtins(decode_evidence(self.text(at, Text.EVIDENCE)).match)
        return {**self.origins([at])[0], **texts, "match": match}


def views(job: Job, corpus: Corpus, span: Span, reader: TextReader) -> Iterator[View]:
    allocators.release()
    numbers = count(1)
    for window in corpus.windows(span, job.budget):
        sizes = text_sizes(window.rows) + _ROW_OVERHEAD
        for part in slices_within(sizes, job.budget.text_bytes):
            due = next(numbers) % job.budget.release_every == 0
            if sizes[part].max() > MIB:
                allocators.release()
            elif due:
                allocators.release_if_above(job.budget.release_above)
            yield View(job, corpus, window[part], reader.read(window.rows[part], window.origins[part]))
