"""Where a change is measured from. Each repository has three commits in a line, and HEAD is at the last."""

import pytest

from copair.base.errors import Refused
from copair.base.project import repository_at
from copair.git.revisions import Base, default_base
from copair.git.store import Store

ORIGIN = "refs/remotes/origin"


@pytest.fixture
def commits(empty_world):
    ids = []
    for number in range(3):
        empty_world.commit({"file": str(number)})
        ids.append(empty_world.git("rev-parse", "HEAD"))
    return ids


def base_in(world, commits, branch, refs):
    world.git("branch", "-M", branch)
    for ref, number in refs.items():
        world.git("update-ref", ref, commits[number])
    return default_base(Store.create(repository_at(world.repo), world.home / "store"), commits[-1])


@pytest.mark.parametrize(
    ("branch", "refs", "number", "name"),
    [
        pytest.param("main", {}, 2, "HEAD", id="on the default branch, with no remote"),
        pytest.param("oddly-named", {}, 2, "HEAD", id="the only branch"),
        pytest.param("main", {f"{ORIGIN}/main": 1}, 1, "origin/main", id="ahead of origin"),
        pytest.param("topic", {"refs/heads/main": 0}, 0, "main", id="on a topic branch"),
        pytest.param("topic", {"refs/heads/main": 0, f"{ORIGIN}/main": 1}, 1, "main", id="a stale local copy"),
        pytest.param("topic", {"refs/heads/main": 0, "refs/remotes/fork/main": 2}, 0, "main", id="a fork has the work"),
        pytest.param("topic", {"refs/heads/main": 1, "refs/heads/master": 0}, 1, "main or master", id="two defaults"),
    ],
)
def test_the_default_base_is_where_the_work_left_the_default_branch(empty_world, commits, branch, refs, number, name):
    assert base_in(empty_world, commits, branch, refs) == Base(commits[number], name)


def test_the_head_of_origin_beats_the_usual_names(empty_world, commits):
    empty_world.git("symbolic-ref", f"{ORIGIN}/HEAD", f"{ORIGIN}/stable")
    refs = {f"{ORIGIN}/stable": 0, f"{ORIGIN}/main": 1}
    assert base_in(empty_world, commits, "topic", refs) == Base(commits[0], "stable")


def test_a_clone_of_one_topic_branch_has_no_default_base(empty_world, commits):
    with pytest.raises(Refused, match="--base"):
        base_in(empty_world, commits, "topic", {f"{ORIGIN}/topic": 2})
