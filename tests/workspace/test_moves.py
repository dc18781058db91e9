"""A job's branch and checkout are found again under their new names."""

import pytest

from copair.base.project import find_project
from copair.workspace.moves import checkout_of, is_same_branch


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
def test_a_branch_is_the_same_only_if_it_was_renamed(repository, commands, is_same):
    for command in commands:
        repository.git(*command.split())
    assert is_same_branch(repository.store(), old="main", new="new", since=0) == is_same


def test_a_rename_from_before_the_job_does_not_count(repository):
    repository.git("branch", "-m", "new")
    repository.git("branch", "main")
    assert not is_same_branch(repository.store(), old="main", new="new", since=2**40)


@pytest.fixture
def side(repository):
    repository.git("worktree", "add", "-qb", "side", "../side")
    return find_project(repository.root.with_name("side"))


def test_a_job_stays_with_its_worktree_wherever_it_is_answered(repository, side):
    main = find_project(repository.root)
    assert checkout_of(side, main) == side
    assert checkout_of(main, side) == main


def test_a_moved_worktree_is_found(repository, side):
    repository.git("worktree", "move", side.root, "../moved")
    assert checkout_of(side, find_project(repository.root)) == find_project(side.root.with_name("moved"))


def test_a_removed_worktree_is_not(repository, side):
    repository.git("worktree", "remove", side.root)
    assert checkout_of(side, find_project(repository.root)) is None


def test_a_moved_project_is_the_current_one(repository):
    stored = find_project(repository.root)
    current = find_project(repository.root.rename(repository.root.with_name("moved")))
    assert checkout_of(stored, current) == current
