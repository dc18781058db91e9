import pytest

from tests.github import URL, new_github
from tests.workflows.review.pull_request.helpers import OTHER, push
from tests.world import AFTER, BEFORE


@pytest.fixture
def github(empty_world, need):
    """A pull request with one bug. The world's clone has only its base, from a remote called `work`."""
    world = empty_world
    with new_github(world, need("gh")) as served:
        world.commit({"app.py": BEFORE, "other.py": OTHER, "AGENTS.md": "Guidance of the base.\n"})
        world.git("remote", "add", "work", URL)
        world.git("push", "-q", "work", "main")
        world.git("clone", "-q", URL, world.path("~/author"))
        push(served, {"app.py": AFTER}, "Drop the guard")
        yield served


@pytest.fixture
def world(github):
    return github.world
