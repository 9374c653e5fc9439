"""`released/` holds the README's sample as each release built it. Every later release must open those folders."""

import shutil
from pathlib import Path

import pytest

from tests.support import Result, build, records, run


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.name)
def test_a_folder_from_an_earlier_release(folder):
    shutil.copytree(folder, "out")
    run("verify", "out")
    assert "rejected as duplicate" in run("explain", "out", "11").stdout
    assert len(Result().rows) == 9
    assert build(records(2)).ids == ["0", "1"]
