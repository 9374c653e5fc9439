"""Finding what --tokenizer needs: its libraries, and its files in a folder or on the Hugging Face hub."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from stream_curate.errors import CurateError
from stream_curate.rules.length.tokenizer_files import PIPELINE

_HUB_FILES = (PIPELINE, "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja", "config.json")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_DOWNLOAD = """
import sys
from huggingface_hub import snapshot_download
try:
    print(snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:], max_workers=1))
except Exception as error:
    sys.exit(" ".join(str(error).split())[:300] or type(error).__name__)
"""


def require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise CurateError(
                f"--tokenizer needs {module}, which is not installed: "
                "run pip install '.[tokenizer]' in a clone of stream-curate."
            )


def locate(name_or_path: str) -> Path:
    path = Path(name_or_path).expanduser()
    if path.is_dir():
        return path
    if path.exists() or not _HUB_NAME.fullmatch(name_or_path):
        raise CurateError(
            f"--tokenizer {name_or_path} is neither a folder nor a model's name: give the folder that holds "
            f"{PIPELINE}, or a name such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    require("huggingface_hub")
    # In a process of its own, because the hub's client would stay in memory for the whole build.
    command = [sys.executable, "-P", "-c", _DOWNLOAD, name_or_path, *_HUB_FILES]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise CurateError(
            f"--tokenizer {name_or_path} is not a folder, and downloading it failed ({cause}): check the name, set "
            "HF_TOKEN for a gated model, or give a local folder."
        )
    return Path(done.stdout.splitlines()[-1])
