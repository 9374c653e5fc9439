"""The card is published: it loads the splits, starts a run, and gives nothing away."""

import ast
import fnmatch
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from stream_curate import curate
from stream_curate.model.folder import load_manifest
from stream_curate.write.card import render_card
from tests.shared import ROOT
from tests.support import Result, build, curated, files_in, jsonl, record, records, run, write

pytestmark = pytest.mark.filterwarnings("ignore::stream_curate.CurateWarning")

EXAM = "A lighthouse flashes every 18 seconds and a buoy every 42 seconds. When do they next flash together?"


def card(folder="out"):
    return Path(folder, "README.md").read_text("utf-8")


def launch():
    return re.search(r"```\w+\n(.*)```\n\Z", card(), re.S)[1]


def with_an_exam(**options):
    exam = write("exam.jsonl", [{"problem": EXAM, "answer": ["126", "126 seconds"]}])
    rows = [*records(12), record(50, EXAM, "126"), record(51, EXAM.replace("42", "45"), "90")]
    return curated(rows, eval=exam, benchmarks=True, validation=2, shard_size=500, **options)


def test_datasets_loads_both_splits_and_the_licence():
    with_an_exam(name="née 2, v1", license="Apache-2.0")
    script = """import datasets, huggingface_hub
print(datasets.load_dataset("out").num_rows, huggingface_hub.DatasetCard.load("out/README.md").data.license)"""
    env = {"HF_HOME": str(Path("hub").resolve()), "HF_HUB_OFFLINE": "1"}
    assert run("-c", script, command=[sys.executable], env=env).stdout == "{'train': 11, 'validation': 2} apache-2.0\n"


@pytest.mark.parametrize("trainer", ["verl", "openrlhf", "slime"])
def test_the_command_names_every_file_as_a_shell_reads_it(trainer):
    result = with_an_exam(trainer=trainer, name="my set=1")
    script = f'SLIME=slime; python() {{ printf "%s\\n" "$@"; }}\n{launch()}'
    words = subprocess.run(["sh", "-ec", script], cwd="out", capture_output=True, text=True, check=True).stdout
    named = set(re.findall(r"(?:data|validation|benchmarks)/[^\n\",]+|reward\.py", words))
    expected = {name for name in result.manifest["files"] if name.endswith((".parquet", ".py"))}
    if trainer == "slime":
        assert Path("out/train.jsonl").read_bytes().count(b"\n") == 11 and "--prompt-data\ntrain.jsonl\n" in words
        expected = {"validation/my set=1.jsonl", "benchmarks/exam.parquet"}
    assert named == expected


def test_the_program_for_trl_names_every_file():
    result = with_an_exam(trainer="trl")
    files = ast.literal_eval(next(node.value for node in ast.parse(launch()).body if isinstance(node, ast.Assign)))
    listed = [name for name in result.manifest["files"] if name.endswith(".parquet")]
    assert [*files.pop("train"), *files.values()] == listed and list(files) == ["validation", "exam"]


def test_verl_is_told_not_to_validate_where_nothing_is_held_out():
    curated(records(2))
    words = shlex.split(launch().replace("\\\n", ""))
    assert {'data.val_files=["data/deepscaler_curated.parquet"]', "trainer.test_freq=-1"} <= set(words)


def test_no_local_folder_is_named():
    home = Path("private's folder").resolve()
    write(home / "secret/a.jsonl", [*records(3), *({"question": "q", "answer": "1"} for _ in range(3))])
    write(home / "b\nc.jsonl", [record(n, "One problem", str(n)) for n in range(3, 9)])
    lists = {"blocklist": write(home / "ids.txt", "77\n"), "eval": write(home / "exam.jsonl", [{"problem": EXAM}])}
    curate([home / "secret", home / "b\nc.jsonl"], "out", where="id>=0", **lists)
    warnings = Result().manifest["warnings"]
    assert sum("private" in warning for warning in warnings) >= 3 and card().count("**Warning:**") == len(warnings)
    assert not re.search("private|secret|pytest", card())
    assert "records of b\\nc.jsonl were rejected for conflicting answers. Check" in card()


def test_a_tokenizer_is_named_only_if_it_is_on_the_hub():
    manifest = load_manifest(curated(records(2)).folder)
    manifest.options.tokenizer, manifest.options.max_prompt_tokens = "private/model", 2048
    assert "model.path=private/model " in render_card(manifest) and "max_prompt_length=2048 " in render_card(manifest)
    Path("private/model").mkdir(parents=True)
    assert "private" not in render_card(manifest) and "model.path=MODEL " in render_card(manifest)


def test_no_text_of_a_user_becomes_markup():
    markdown_it = pytest.importorskip("markdown_it")
    hostile = "`<img src=x>``|\\|[a](b)\n# Title **b**"
    rows = write(hostile, [record(1, level=1), *(record(n, "One problem", str(n)) for n in range(2, 6))])
    curate(rows, "out", data_source=hostile, system_prompt=hostile, prompt_template=hostile + "{problem}")
    html = markdown_it.MarkdownIt("commonmark").enable("table").render(card())
    assert not re.search("<img|<a |<h1>Title|<strong>b", html) and html.count("&lt;img src=x&gt;") >= 5


def published():
    """What the command in the docs uploads, as a download brings it back."""
    command = re.search(r"^hf upload .*?[^\\]$", (ROOT / "docs/publishing.md").read_text("utf-8"), re.M | re.S)[0]
    words = shlex.split(command.replace("\\\n", ""))
    patterns = [words[at + 1] for at, word in enumerate(words) if word == "--include"]
    for name, data in files_in("out").items():
        if any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            write(f"copy/{name}", data)
    write("copy/.gitattributes", "*.parquet filter=lfs")
    write("copy/.cache/huggingface/download/README.md.metadata", "etag")
    return files_in("copy")


def test_a_published_copy_quotes_no_evaluation_problem_and_stays_usable():
    with_an_exam()
    write("out/README.md", edited := card() + "\nMy citation.\n")
    copy = published()
    assert [name for name, data in copy.items() if b"every 42" in data or b"126 seconds" in data] == []
    assert not any(name.startswith("benchmarks") for name in copy)

    notes = json.loads(run("verify", "copy", "--json").stdout)["notes"]
    assert "a published copy" in notes[0] and notes[1] == "README.md was edited"
    assert "id 3: kept" in run("explain", "copy", "3").stdout
    assert "published copy" in run("explain", "copy", "50", status=1).stderr

    assert "README.saved-1.md" in run("-o", "copy", "--overwrite", stdin=jsonl(records(2))).stderr
    hidden = {name: data for name, data in copy.items() if name.startswith(".")}
    fresh = files_in(build(records(2), output="fresh").folder)
    assert files_in("copy") == fresh | hidden | {"README.saved-1.md": edited.encode()}
