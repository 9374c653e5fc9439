"""hf:// addresses, against a server on this machine that answers as the hub does."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from tests.read.test_containers import parquet
from tests.read.test_folders import TRAIN
from tests.support import Result, curated, files_in, jsonl, record, records, run

pytest.importorskip("huggingface_hub")

NEW, OLD = "a" * 40, "b" * 40
REVISIONS = {"main": NEW, NEW: NEW, "refs/pr/1": OLD, OLD: OLD}
SET = "hf://datasets/us/sums"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.reply(*map(unquote, urlsplit(self.path).path.split("/")[1:]))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def reply(self, *path):
        match path:
            case ["api", "datasets", "us", "sums", "revision" | "tree", revision] if revision not in REVISIONS:
                return 404, {"X-Error-Code": "RevisionNotFound"}, b"{}"
            case ["api", "datasets", "us", "sums", "revision", revision]:
                return 200, {}, json.dumps({"id": "us/sums", "sha": REVISIONS[revision]}).encode()
            case ["api", "datasets", "us", "sums", "tree", commit]:
                files = self.server.commits[commit].items()
                entries = [{"type": "file", "path": name, "size": len(data), "oid": "0"} for name, data in files]
                return 200, {}, json.dumps(entries).encode()
            case ["datasets", "us", "sums", "resolve", commit, *parts]:
                data = self.server.commits[commit][name := "/".join(parts)]
                self.server.fetched.add(name)
                return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(data).hexdigest()}, data
        return 404, {"X-Error-Code": "RepoNotFound"}, b"{}"

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fetched = set()
        server.commits = {
            NEW: {
                "README.md": b"# Sums",
                "load.py": b"import datasets",
                "data/train-0.parquet": parquet([record(1), record(2, TRAIN)]),
                "data/train-1.parquet": parquet([record(3)]),
                "data/test-0.parquet": parquet([record(4, TRAIN)]),
            },
            OLD: {"all.jsonl": jsonl(records(2, 7))},
        }
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_TOKEN": "",
            "NO_PROXY": "127.0.0.1",
        }
        server.run = lambda *given, **named: run(*given, "-o", "out", "--overwrite", env=environment, **named)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_test_split_is_refused_before_any_download_and_then_guarded(hub):
    assert f"stream-curate {SET} --eval {SET}/data/test-0.parquet -o out" in hub.run(SET, status=1).stderr
    assert not hub.fetched
    hub.run(SET, "--eval", f"{SET}/data/test-0.parquet")
    assert Result().ids == ["1", "3"]
    assert hub.fetched == {"data/train-0.parquet", "data/train-1.parquet", "data/test-0.parquet"}
    manifest = Result().manifest
    assert [each["source"] for each in manifest["inputs"]] == [f"{SET}/data/train-{n}.parquet" for n in (0, 1)]
    assert [each["commit"] for each in (*manifest["inputs"], *manifest["evals"])] == [NEW] * 3


def test_a_revision_and_a_pattern(hub):
    hub.run(f"{SET}@refs/pr/1", f"{SET}@{NEW}/data/train-*")
    assert Result().ids == ["1", "2", "3", "7", "8"]


def test_a_published_result(hub):
    hub.commits[NEW] = files_in(curated([*records(3), record(9, answer="")], "first").folder)
    hub.run(SET)
    assert Result().data == {
        name.removeprefix("data/"): data for name, data in hub.commits[NEW].items() if "data/" in name
    }


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://datasets/us/other", "no such data set"),
        (f"{SET}@v9", "no such revision"),
        (f"{SET}/train", "at its top, the data set has README.md, data, load.py"),
        ("hf://us/sums", "not of the form hf://datasets/OWNER/NAME"),
    ],
)
def test_a_wrong_address(hub, address, message):
    done = hub.run(address, status=None)
    assert done.returncode and message in done.stderr
