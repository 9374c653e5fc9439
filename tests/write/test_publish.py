"""The output folder is shared with the user's files, and with other runs."""

import itertools
import json
import os
import stat
from pathlib import Path
from unittest import mock

import msgspec
import pytest

from stream_curate.recipe import Recipe
from stream_curate.runtime.disk import write_sealed
from stream_curate.write.manifest import list_files
from stream_curate.write.publish import open_output
from tests.shared import ROOT
from tests.support import Result, build, files_in, jsonl, records, run, start, until, write

MANIFEST = json.loads((ROOT / "tests/released/0.1.0/manifest.json").read_bytes())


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


@pytest.mark.parametrize("name", ["near_matches.jsonl", "data/other.jsonl"])
def test_a_users_file_in_the_way_is_refused(name):
    build(records(1))
    write(f"out/{name}", "mine")
    before = files_in("out")
    assert name in run("-o", "out", "--overwrite", "--name", "other", stdin=jsonl(records(2)), status=1).stderr
    assert files_in("out") == before


def test_the_folders_of_an_earlier_result_go_unless_the_user_has_files_there():
    fresh = files_in(build(records(2), output="fresh").folder)
    build(records(9), "--validation", "2")
    assert len(os.listdir("out/validation")) == 2
    mine = {name: write(f"out/{name}", "mine").read_bytes() for name in ("reward.py", "benchmarks")}
    assert files_in(build(records(2)).folder) == fresh | mine and not Path("out/validation").exists()
    build(records(9), "--validation", "2")
    mine["validation/mine.parquet"] = write("out/validation/mine.parquet", "mine").read_bytes()
    assert files_in(build(records(2)).folder) == fresh | mine


def test_every_edit_of_the_card_is_saved():
    expected = files_in(build(records(2)).folder)
    for saved in ("README.saved-1.md", "README.saved-2.md"):
        expected[saved] = write("out/README.md", f"What I wrote before {saved}").read_bytes()
        run("-o", "out", "--overwrite", stdin=jsonl(records(2)))
        assert files_in("out") == expected


def commit(names, version, fail_at=None):
    """`fail_at` is the number of a rename, and whether all later ones fail too, as they would after a kill."""
    rename, count = os.rename, itertools.count(1)

    def failing(source, target):
        if fail_at is not None and (number := next(count)) >= fail_at[0] and (fail_at[1] or number == fail_at[0]):
            raise OSError("the rename failed")
        rename(source, target)

    with open_output(Path("out").resolve(), Recipe(overwrite=True)) as output, mock.patch("os.rename", failing):
        files = {name: write_sealed(output.staging / str(n), version) for n, name in enumerate(names)}
        output.commit(files, json.dumps(MANIFEST | {"files": msgspec.to_builtins(list_files(files))}).encode())


@pytest.mark.parametrize("stays_broken", [False, True], ids=["undone at once", "undone by the next run"])
def test_a_failure_at_any_rename_brings_back_every_folder_and_edit(stays_broken):
    names = ["data/a.jsonl", "validation/a.jsonl", "benchmarks/a.parquet", "reward.py", "README.md"]
    commit(names, b"old")
    for name in ("README.md", "reward.py", "benchmarks/b.parquet"):
        write(f"out/{name}", "mine")
    before = files_in("out")
    for number in itertools.count(1):
        try:
            commit([*names, "benchmarks/b.parquet"], b"new", fail_at=(number, stays_broken))
            break
        except OSError:
            with open_output(Path("out").resolve(), Recipe(overwrite=True)):
                pass
            assert files_in("out") == before
    saved = dict.fromkeys(["README.saved-1.md", "reward.saved-1.py", "benchmarks/b.saved-1.parquet"], b"mine")
    after = files_in("out")
    assert after.pop("manifest.json") and after == dict.fromkeys([*names, "benchmarks/b.parquet"], b"new") | saved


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
