"""A script that asks the Hugging Face hub one thing: a JSON request comes on stdin, and a JSON reply goes to stdout.

It runs as a process of its own, because the hub's client would otherwise stay in memory for the whole build.
"""

import json
import os
import sys
from typing import Any


def answer(repository: str, revision: str, files: list[str] | None) -> dict[str, Any]:
    """The commit and its files' sizes, or, where `files` are given, their places in the cache."""
    from huggingface_hub import HfApi, constants, errors, hf_hub_download
    from huggingface_hub.hf_api import RepoFile

    try:
        if files is not None:
            return {
                "paths": [hf_hub_download(repository, file, repo_type="dataset", revision=revision) for file in files]
            }
        commit = HfApi().dataset_info(repository, revision=revision).sha
        entries = HfApi().list_repo_tree(repository, repo_type="dataset", revision=commit, recursive=True)
        sizes = {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}
        return {"commit": commit, "sizes": sizes, "cache": constants.HF_HUB_CACHE}
    except errors.GatedRepoError:
        return {"error": "the data set is gated. Accept its terms on its page, and set HF_TOKEN."}
    except errors.RepositoryNotFoundError:
        return {"error": "there is no such data set. Check the name, or set HF_TOKEN if it is private."}
    except errors.RevisionNotFoundError:
        return {"error": "the data set has no such revision. Check what follows the @."}
    except Exception as error:  # The client passes on those of its own libraries, which differ between releases.
        cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        return {"error": f"{cause}. Check the connection and the disk, or download it and give the folder."}


if __name__ == "__main__":
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # Plain HTTP streams to disk, where Xet buffers a lot in memory.
    print(json.dumps(answer(**json.load(sys.stdin))))
