"""The output folder is shared with the user's files, and with other runs."""

import os
import stat
from pathlib import Path

import pytest

from tests.support import Result, build, files_in, jsonl, records, run, start, until, write


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_folder_of_other_things_is_refused(options):
    for name in ("README.md", "manifest.json"):
        write(f"out/{name}", "{}")
        before = files_in("out")
        run("-o", "out", *options, stdin=jsonl(records(1)), status=1)
        assert files_in("out") == before


def test_overwriting_leaves_no_stale_file_and_touches_nothing_else():
    mine = {".git/HEAD": b"ref", ".gitattributes": b"lfs"}
    for name, data in mine.items():
        write(f"out/{name}", data)
    build(records(9), "--shard-size", "300", "--eval", write("bench", [{"problem": "Unrelated?"}]))
    assert "--overwrite" in run("-o", "out", stdin=jsonl(records(1)), status=1).stderr
    for name in ("notes.txt", "data/test.parquet"):
        mine[name] = write(f"out/{name}", "mine").read_bytes()
    fresh = files_in(build(records(2), "--name", "new", output="fresh").folder)
    assert files_in(build(records(2), "--name", "new").folder) == fresh | mine
    assert not Path("out/.stream-curate").exists()


@pytest.mark.parametrize("name", ["README.md", "data/other.jsonl"])
def test_a_users_file_in_the_way_is_refused(name):
    build(records(1))
    write(f"out/{name}", "mine")
    before = files_in("out")
    assert name in run("-o", "out", "--overwrite", "--name", "other", stdin=jsonl(records(2)), status=1).stderr
    assert files_in("out") == before


def test_a_manifest_cannot_have_other_files_removed():
    build(records(1))
    kept = [write(name, "mine") for name in ("victim", "out/notes.txt")]
    manifest = Path("out/manifest.json")
    manifest.write_text(
        manifest.read_text().replace(
            '"files": {',
            '"files": {'
            + "".join(
                f'"{name}": {{"sha256": "", "bytes": 4}},' for name in ("../victim", "data/../../victim", "notes.txt")
            ),
        )
    )
    build(records(2))
    assert all(path.exists() for path in kept)


def test_two_runs_cannot_share_an_output_but_can_share_scratch():
    with start("-o", "out", "--scratch", "scratch") as first:
        until(Path("out/.stream-curate/scratch").is_symlink)
        assert [stat.S_IMODE(path.stat().st_mode) for path in Path().glob("*/.stream-curate*")] == [0o700] * 2
        assert "another run is writing" in run("-o", "out", "--overwrite", stdin=jsonl(records(1)), status=1).stderr
        build(records(1), "--scratch", "scratch", output="other")
        first.communicate(jsonl(records(3)))
    assert (first.returncode, len(Result().rows), os.listdir("scratch")) == (0, 3, [])


def test_scratch_inside_the_output_leaves_nothing_there():
    assert len(build(records(2), "--scratch", "out/tmp").rows) == 2
    assert not Path("out/tmp").exists()


def test_the_result_has_ordinary_permissions():
    run("-o", "out", stdin=jsonl(records(1)), umask=0o022)
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("out").rglob("*")} == {0o644, 0o755}
