"""What the readers of the formats rely on."""

import subprocess
import sys

from tests.shared import ROOT
from tests.support import ENVIRONMENT


def test_the_private_parquet_module_is_in_one_place_and_still_needed():
    users = [path.name for path in (ROOT / "stream_curate").rglob("*.py") if "pyarrow._parquet" in path.read_text()]
    assert users == ["parquet.py"]
    script = """
import sys
from stream_curate.model import parquet as ours
assert "pyarrow.fs" not in sys.modules
import pyarrow.parquet as public
assert "pyarrow.fs" in sys.modules and public.ParquetReader is ours.ParquetReader
"""
    subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, check=True)
