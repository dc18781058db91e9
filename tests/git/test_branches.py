"""A branch is found again under its new name."""

import pytest

from copair.git.branches import is_same_branch
from tests.git.repositories import commit, git, isolate, job_store


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    commit(tmp_path / "checkout", {"app.py": "x = 1\n"})
    return tmp_path / "checkout"


@pytest.mark.parametrize(
    ("commands", "is_same"),
    [
        (["branch -m new"], True),
        (["branch -m between", "branch -m new"], True),
        (["branch -m new", "branch main"], True),
        (["branch -m new", "reflog expire --expire=now --all"], True),
        (["switch -c new"], False),
        (["switch -c new", "reflog expire --expire=now --all"], False),
        (["switch -c new", "branch -m main other"], False),
        (["switch -c new", "branch -D main"], False),
    ],
)
def test_a_branch_is_the_same_only_if_it_was_renamed(checkout, commands, is_same):
    for command in commands:
        git(checkout, *command.split())
    assert is_same_branch(job_store(checkout), old="main", new="new", since=0) == is_same


def test_a_rename_from_before_the_job_does_not_count(checkout):
    git(checkout, "branch", "-m", "new")
    git(checkout, "branch", "main")
    assert not is_same_branch(job_store(checkout), old="main", new="new", since=2**40)
