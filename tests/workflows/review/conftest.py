import os

import pytest

from tests.workflows.review.repos import Repo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository with one commit, as the current folder, in a scratch home."""
    for name in list(os.environ):
        if name.startswith(("XDG_", "COPAIR_", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    created = Repo.create(tmp_path.resolve() / "project", {"app.py": "x = 1\n"})
    monkeypatch.chdir(created.root)
    return created
