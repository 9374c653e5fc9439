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
from tests.review.test_verify_outputs import FERRY, REWORDED
from tests.support import Result, record, write

pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")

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
        rows += [record(n, f"Is {problem} true?", "yes")]
    rows += [record("z1", FERRY, "8"), record("z2", REWORDED, "8")]
    inputs = [write(f"<b>{n}{padding[:200]}", rows if n == 0 else [record(n)]) for n in range(copies)]
    bench = write("<i>bench", [{"problem": TRAIN, "answer": 60}])
    curate(
        inputs,
        "out",
        eval=bench,
        near_duplicates=True,
        drop_unfit=True,
        keep_unfit=["unrewardable_label", "needs_figure"],
        system_prompt=HOSTILE,
    )


def test_it_stays_under_a_megabyte():
    build_report("'\x01" * 5000, copies=300)
    assert 100_000 < Path("out/report.html").stat().st_size < 1_000_000


def test_a_near_duplicate_is_beside_its_own_original_in_either_split():
    others = [record(1, f"What is {n} cubed?", "8") for n in range(3)]
    inputs = [write("a", [*others, record(1, FERRY, "8")]), write("b", [record(2, REWORDED, "8")])]
    splits = set()
    for validation in (None, 1, 2, 3):
        curate(inputs, "out", overwrite=True, near_duplicates=True, validation=validation, trainer="trl")
        page = Path("out/report.html").read_text()
        pair = re.search(r"<h2>Near-duplicates.*?</article>", page, re.S)[0]
        assert re.findall("<mark>(.*?)</mark>", pair) == ["every", "in order", "each"]
        splits.add(split := re.search(r"Kept:</b> id 1, (\w+)/", pair)[1])
        assert (split == "data") == any(FERRY in prompt for prompt in Result().prompts)
        assert re.search(r"<h2>Overlap.*?<td>b</td>\s*<td>a</td>\s*<td class=.number.>1<", page, re.S)
    assert splits == {"data", "validation"}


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
    assert {"Find", "every"} <= set(seen["marked"])
    for text in (
        HOSTILE,
        "<i>bench",
        "<b>0",
        "Most repeated",
        "Conflicting answers",
        "Doubtful labels",
        "yes_no",
        "will see",
    ):
        assert text in seen["text"]
