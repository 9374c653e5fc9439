import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from html import unescape
from pathlib import Path

import pytest

from stream_curate import curate
from tests.read.test_lists import TRAIN
from tests.support import record, write

HOSTILE = '</pre><script>document.title="run"</script><img src="/leak"><style>@import "/leak";</style>'
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)

# The report has no script of its own, so a page around it takes the measurements.
FRAME = """<iframe src="out/report.html" style="width:360px"></iframe><pre></pre><script>onload = () => {
  const page = frames[0].document, root = page.documentElement;
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth, text: page.body.innerText,
    active: page.querySelectorAll("script, img, body style").length,
    marked: [...page.querySelectorAll(".pair mark")].map(mark => mark.textContent),
    bars: [...page.querySelectorAll(".lost, .kept")].filter(bar => bar.offsetWidth && bar.offsetHeight).length,
  });
}</script>"""


def build_report(padding, copies=1):
    rows = [record("leak", TRAIN.replace("What is", "Find"), "60")]
    for n in range(30):
        problem = f"{n} {HOSTILE}{padding}"
        rows += [record(f"{n}{HOSTILE}", problem, f"${HOSTILE}{padding}$")] * 2
        rows += [record(n, f"conflict {problem}", f"{answer}{HOSTILE}{padding}") for answer in range(8)]
    inputs = [write(f"<b>{n}{padding[:200]}", rows if n == 0 else [record(n)]) for n in range(copies)]
    curate(inputs, "out", eval=write("<i>bench", [{"problem": TRAIN, "answer": 60}]))


def test_it_stays_under_a_megabyte():
    build_report("'\x01" * 5000, copies=300)
    assert 100_000 < Path("out/report.html").stat().st_size < 1_000_000


@pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")
def test_in_a_browser():
    build_report("x" * 150)
    write("frame.html", '<link rel="icon" href="data:,">' + FRAME)
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    quiet += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [BROWSER, "--headless", *quiet, *["--no-sandbox"] * (os.geteuid() == 0), "--user-data-dir=profile"]
        address = f"http://127.0.0.1:{server.server_port}/frame.html"
        page = subprocess.run([*command, "--dump-dom", address], capture_output=True, text=True, timeout=90).stdout
        server.shutdown()
    seen = json.loads(unescape(re.search("<pre>(.*?)</pre>", page)[1]))
    assert requests == ["/frame.html", "/out/report.html"]
    assert (seen["overflow"], seen["active"]) == (0, 0) and seen["bars"] >= 5
    assert "Find" in seen["marked"]
    for text in (HOSTILE, "<i>bench", "<b>0", "Most repeated", "Conflicting answers", "Doubtful labels", "will see"):
        assert text in seen["text"]
