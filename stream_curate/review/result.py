"""Opening a finished result, to look up its records by id."""

from collections.abc import Iterator
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.model.folder import REJECTS, SPLITS, data_files, file_within, load_manifest, withheld_files
from stream_curate.write.lookup import KeptRows, Record, lines_with_key


class Result:
    def __init__(self, folder: Path) -> None:
        self.manifest = manifest = load_manifest(folder)
        names = [name for split in SPLITS for name in data_files(manifest, ".jsonl", split)]
        if REJECTS not in withheld_files(folder, manifest):
            names.append(REJECTS)
        paths = {name: file_within(folder, name) for name in names}
        for name, path in paths.items():
            if name not in manifest.files or path.stat().st_size != manifest.files[name].bytes:
                raise CurateError(f"{name} in {folder} is not as it was written. Restore it, or build again.")
        self.kept = KeptRows(manifest, paths).with_key
        self.rejects = paths.get(REJECTS)  # A published copy has none.

    def rejected(self, key: bytes) -> Iterator[Record]:
        for row in lines_with_key(self.rejects, key, lambda row: row.get("id")) if self.rejects else ():
            yield {"status": "rejected", **row}
