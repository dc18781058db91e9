"""A job's checkout is found again in its new place."""

import pytest

from copair.base.project import find_project
from copair.workspace.moves import checkout_of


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
