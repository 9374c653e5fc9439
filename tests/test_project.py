"""The docs say what the program does, and a fresh clone works as they say."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stream_curate.cli.parser import COMMANDS, parser_for
from tests.shared import ROOT
from tests.support import Result, jsonl, records, run

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command):
    page = (
        ROOT / "docs" / {"build": "options.md", "audit": "audit.md", "inspect": "options.md"}.get(command, "review.md")
    ).read_text("utf-8")
    options = set(re.findall(r"--[a-z][a-z-]+", parser_for(command).format_help())) - {"--help"}
    assert options - set(re.findall(r"--[a-z][a-z-]+", page)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.is_file()
        if anchor:
            assert anchor in [
                h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            ]


def test_the_python_example():
    os.symlink(ROOT / "docs", "docs")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)[1]
    assert run("-c", example, command=[sys.executable]).stdout == "9 2\n"


@pytest.fixture
def clone():
    shutil.copytree(ROOT, "a clone", ignore=shutil.ignore_patterns(".*", "__pycache__", "out", "tests"))
    return Path("a clone").resolve()


def test_a_fresh_clone_runs_the_readme_and_the_walkthrough(clone):
    """This installs from pip's index."""
    plain = {"command": [], "cwd": clone, "env": {"PYTHONPATH": ""}}
    first = run("bin/stream-curate", "-o", "piped", "-q", stdin=jsonl(records(3)), **plain)
    assert (first.stdout, len(Result(clone / "piped").rows)) == ("", 3)

    inspect, build, *reviews = re.findall(r"^bin/stream-curate .*", README, re.M)
    run("sh", "-c", inspect, **plain)
    assert run("sh", "-c", build, **plain).stderr == re.search(r"```text\n(.*?)```", README, re.S)[1]
    assert [run(*shlex.split(line, comments=True), status=None, **plain).returncode for line in reviews] == [0, 0, 0]
    assert re.search(r"main_ppo ('.*?')", README)[1] in (clone / "out/README.md").read_text()

    shutil.rmtree(clone / "out")
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text("utf-8"), re.S)
    _, _, explained, _, launch = (run("sh", "-ec", step, **plain).stdout for step in steps)
    assert re.findall(r"^id \d+: rejected as (\w+)", explained, re.M) == ["contaminated", "near_duplicate", "unfit"]
    assert "verl.trainer.main_ppo" in launch
    assert Path(clone, "out/rejects.jsonl").read_text().count("A tank holds") == 0


def test_the_installed_package_works(clone):
    """From a wheel, which pip builds with a backend from its index."""
    pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-deps", "--target", "site", clone]
    subprocess.run(pip, check=True)
    shutil.rmtree(clone)
    run("-o", "out", command=["site/bin/stream-curate"], stdin=jsonl(records(2)), env={"PYTHONPATH": "site"})
    assert Result().ids == ["0", "1"]
