"""Finding what --tokenizer needs: its libraries, and its files in a folder or on the Hugging Face hub."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.rules.length.tokenizer_files import PIPELINE

_HUB_FILES = (PIPELINE, "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja", "config.json")
_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>\w[\w./+-]*))?")
_DOWNLOAD = """
import sys
from huggingface_hub import snapshot_download
name, revision, *files = sys.argv[1:]
try:
    print(snapshot_download(name, revision=revision, allow_patterns=files, max_workers=1))
except Exception as error:
    sys.exit(" ".join(str(error).split())[:300] or type(error).__name__)
"""


def require(module: str) -> None:
    if find_spec(module) is None:
        raise CurateError(
            f"--tokenizer needs {module}, which is not installed: "
            "run pip install '.[tokenizer]' in a clone of stream-curate."
        )


def locate(name_or_path: str) -> Path:
    """The folder with the files of a tokenizer that is given as a folder, as NAME or as NAME@REVISION."""
    path = Path(name_or_path).expanduser()
    if path.is_dir():
        return path
    model = _HUB_NAME.fullmatch(name_or_path)
    if path.exists() or not model:
        raise CurateError(
            f"--tokenizer {name_or_path} is neither a folder nor a model's name: give the folder that holds "
            f"{PIPELINE}, or a name such as HuggingFaceTB/SmolLM2-135M-Instruct, with @REVISION if you like."
        )
    require("huggingface_hub")
    # In a process of its own, because the hub's client would stay in memory for the whole build.
    command = [sys.executable, "-P", "-c", _DOWNLOAD, model["name"], model["revision"] or "main", *_HUB_FILES]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise CurateError(
            f"--tokenizer {name_or_path} is not a folder, and downloading it failed ({cause}): check the name and "
            "the revision, set HF_TOKEN for a gated model, or give a local folder."
        )
    return Path(done.stdout.splitlines()[-1])
