import subprocess

import pytest

from copair.base.environment import git_environment


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder for projects, with a state folder of its own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COPAIR_STATE_DIR", str(tmp_path / "state"))
    return tmp_path.resolve()


@pytest.fixture
def git(home):
    def run(folder, *args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *map(str, args)]
        subprocess.run(command, cwd=folder, env=git_environment(), check=True, capture_output=True)

    return run


@pytest.fixture
def repository(home, git):
    git(home, "init", "first")
    git(home / "first", "commit", "--allow-empty", "-m", "Start")
    return home / "first"
