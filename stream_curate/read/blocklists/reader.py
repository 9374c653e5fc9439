"""From a blocklist in any shape to the keys of its ids."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from stream_curate.errors import CurateError
from stream_curate.model.ids import Keys, id_key, id_keys, is_text
from stream_curate.model.reasons import MalformedError
from stream_curate.read import sniff
from stream_curate.read.batch import WHOLE
from stream_curate.read.blocklists.columns import UnclearError, require_id
from stream_curate.read.blocklists.documents import from_document, from_records, is_record, scalars_of
from stream_curate.read.blocklists.remarks import Remarks
from stream_curate.read.blocklists.text import from_text
from stream_curate.read.fields import Fields
from stream_curate.read.formats.base import Format
from stream_curate.read.formats.table import FORMATS
from stream_curate.read.framing import line_blocks
from stream_curate.read.reader import Reader
from stream_curate.read.sources import Source
from stream_curate.read.streams import Content, open_source


class BlocklistReader:
    def __init__(self, source: Source, reader: Reader, fields: Fields) -> None:
        self.name = source.name
        self.entries = 0
        self.remarks = Remarks()
        self.text_id: str | None = None  # The first entry that can be no integer id.
        self._source, self._reader, self._fields = source, reader, fields

    def __iter__(self) -> Iterator[Keys]:
        entries = chain.from_iterable(map(self._entries, self._source.files))
        try:
            while batch := list(islice(entries, 8192)):
                yield self._keys(batch)
                self.entries += len(batch)
        except UnicodeError:
            raise CurateError(f"the blocklist {self.name} is not UTF-8. Save it as UTF-8.") from None
        except (UnclearError, MalformedError, csv.Error) as error:
            raise CurateError(
                f"the blocklist {self.name} cannot be read for certain: {error}. "
                "Write one id a line, a JSON array of ids, or a table with a column named id."
            ) from None

    def _keys(self, batch: list[tuple[Any, ...]]) -> Keys:
        faults: dict[int, str] = {}
        keys, _ = id_keys(list(chain.from_iterable(batch)), faults)
        if faults:
            raise UnclearError(f"near entry {self.entries + min(faults) + 1:,}, {faults[min(faults)]}")
        keys = keys[np.unique(keys, return_index=True)[1]]  # Without the index, numpy loads its masked arrays.
        if self.text_id is None and is_text(keys[-1]):
            self.text_id = next((str(entry[0]) for entry in batch if is_text(id_key(entry[-1]))), None)
        return keys

    def _entries(self, source: Source) -> Iterator[tuple[Any, ...]]:
        """For each entry, the ids that it could mean."""
        fields = self._fields
        with open_source(source, self._reader.sizes) as content:
            if found := next(filter(None, (it.recognise(content) for it in FORMATS if not it.can_hold_bare_ids)), None):
                yield from zip(self._from_table(found, content))
                return
            sniff.refuse_foreign(content.head, self.name)
            start = sniff.start_of(content.head)
            if is_record(start.partition(b"\n")[0], fields):
                yield from zip(from_records(content.chunks, fields))
            elif start.startswith((b"[", b"{")):
                yield from zip(from_document(content.chunks, fields))
            else:
                line_end = b"\n" if b"\n" in content.head else b"\r"
                blocks = line_blocks((chunk.replace(line_end, b"\n") for chunk in content.chunks), fields.limit)
                lines = (line for block in blocks for line in block.splitlines(keepends=True))
                yield from from_text((line.decode().removeprefix("\ufeff") for line in lines), fields, self.remarks)

    def _from_table(self, found: Format, content: Content) -> Iterator[Any]:
        column = None
        for part in self._reader.parts(found, content):
            for batch in () if column else islice(filter(len, self._reader.decode(found, part, [WHOLE])), 1):
                column = require_id(scalars_of(batch.column(WHOLE)[0]), self._fields)
            for batch in self._reader.decode(found, part, [column or WHOLE]):
                if batch.faults:
                    raise UnclearError(batch.faults[min(batch.faults)])
                yield from batch.column(column or WHOLE)
