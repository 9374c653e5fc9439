import pytest

from stream_curate.runtime import budget
from tests.support import tiny_plan


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny_buffers(monkeypatch):
    monkeypatch.setattr(budget, "plan", tiny_plan())
    monkeypatch.setattr(budget, "CHUNK", 333)
