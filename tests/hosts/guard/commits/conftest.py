import sys

import pytest

from tests.git.helpers import Repository


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository whose commits stay in the queue, since the Python that its hook would start is gone."""
    for name in ("CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "it's gone"))
    repo = Repository(tmp_path, monkeypatch)
    repo.commit({"app.py": "START\n"})
    return repo
