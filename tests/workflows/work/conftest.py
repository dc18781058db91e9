import os
from unittest.mock import Mock

import pytest

from copair.jobs import worker
from tests.workflows.work.helpers import sh


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The current folder: a repository with two commits, in a scratch home. No worker process is started."""
    root = tmp_path / "repo"
    root.mkdir()
    (tmp_path / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in {**environment, "COPAIR_SLOT": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(root)
    monkeypatch.setattr(worker, "spawn", Mock())
    sh("git init -qb main; seq 20 > app.txt; git add .; git commit -qm First")
    sh("echo mine > mine.txt; git add .; git commit -qm Mine")
    return root
