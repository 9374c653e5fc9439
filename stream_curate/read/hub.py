"""A data set on the Hugging Face hub, as `hf://datasets/OWNER/NAME[@REVISION][/PATH]`."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stream_curate.errors import CurateError, UsageError
from stream_curate.runtime.progress import Progress
from stream_curate.units import as_typed

_ADDRESS = re.compile(
    r"(?s)(?P<root>hf://datasets/(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>refs/(convert|pr)/\w+|[^/]+))?)(/(?P<path>.*))?"
)
# A repository also has scripts, pictures and papers, which are not worth a download.
_DATA_NAME = re.compile(r"(?is).*\.(parquet|arrow|feather|jsonl?|ndjson|csv|tsv)(\.(gz|zstd?|bz2|xz))?")


class HubDataset:
    """Its files are named by their addresses, and all come from one commit."""

    def __init__(self, address: str, progress: Progress) -> None:
        self._address, self._progress = as_typed(address), progress
        if not (found := _ADDRESS.fullmatch(self._address)):
            raise UsageError(f"{self._address} is not of the form hf://datasets/OWNER/NAME[@REVISION][/PATH].")
        if find_spec("huggingface_hub") is None:
            raise CurateError(
                f"{self._address} needs huggingface_hub, which is not installed: "
                "run pip install '.[hub]' in a clone of stream-curate."
            )
        self._root, self._name = f"{found['root']}/", found["name"]
        listing = self._ask(unquote(found["revision"] or "main"), None)
        self.commit: str = listing["commit"]
        self._sizes: dict[str, int] = {self._root + path: size for path, size in listing["sizes"].items()}
        self._blobs = Path(listing["cache"], f"datasets--{self._name.replace('/', '--')}", "blobs")

    def paths(self) -> list[str]:
        """The file that the address names, or the data files that are in that folder or match that pattern."""
        wanted = self._address.rstrip("/")
        if wanted in self._sizes:
            return [wanted]
        paths = [
            path
            for path in sorted(self._sizes, key=lambda path: path.split("/"))
            if path.startswith(f"{wanted}/") or fnmatchcase(path, wanted)
            if _DATA_NAME.fullmatch(path) and "/." not in path
        ]
        if not paths:
            top = sorted({path.removeprefix(self._root).partition("/")[0] for path in self._sizes})
            raise CurateError(
                f"{self._address} has no parquet, Arrow, JSON or CSV files. Check the path: at its top, the data set "
                f"has {', '.join(top[:20]) or 'nothing'}."
            )
        return paths

    def identity(self, path: str) -> tuple[str, str]:
        return self.commit, path.removeprefix(self._root)

    def read(self, path: str) -> bytes | None:
        return Path(self.fetch([path])[0]).read_bytes() if path in self._sizes else None

    def fetch(self, paths: list[str]) -> list[str]:
        """Into the hub's cache, unless they are there. Returns their places in it."""
        before = self._cached_bytes()
        total = sum(map(self._sizes.__getitem__, paths))
        with self._progress.phase("Downloading", lambda: max(0, self._cached_bytes() - before), total):
            return list(self._ask(self.commit, [path.removeprefix(self._root) for path in paths])["paths"])

    def _cached_bytes(self) -> int:
        size = 0
        for blob in self._blobs.glob("*"):
            with suppress(OSError):  # A download is renamed when it is complete.
                size += blob.stat().st_size
        return size

    def _ask(self, revision: str, files: list[str] | None) -> Any:
        request = json.dumps({"repository": self._name, "revision": revision, "files": files})
        command = [sys.executable, "-P", str(Path(__file__).with_name("hub_client.py"))]
        done = subprocess.run(command, input=request.encode(), capture_output=True)
        failure = {"error": f"the hub's client stopped with status {done.returncode}. Reinstall huggingface_hub."}
        reply = failure if done.returncode else json.loads(done.stdout.splitlines()[-1])
        if "error" in reply:
            raise CurateError(f"{self._address} cannot be fetched: {reply['error']}")
        return reply
