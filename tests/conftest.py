import os
import shutil

import pytest
from hypothesis import settings

from tests import postgres
from tests.sites import new_site
from tests.world import AFTER, BEFORE, new_world

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")

SUBSTITUTES = {"chromium": ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "google-chrome"]}


@pytest.fixture
def empty_world():
    with new_world() as world:
        yield world


@pytest.fixture
def world(empty_world):
    """A repository with one uncommitted bug."""
    empty_world.commit({"app.py": BEFORE})
    empty_world.write("app.py", AFTER)
    return empty_world


@pytest.fixture
def committed(world):
    """The same repository, with nothing uncommitted."""
    world.write("app.py", BEFORE)


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.param


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that lacks a program, and do not skip it.")


def pytest_xdist_auto_num_workers():
    """Use more workers than cores, since a test spends much of its time waiting."""
    return os.cpu_count() * 3 // 2


def pytest_collection_modifyitems(items):
    for item in items:
        if {"empty_world", "need"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def need(pytestconfig):
    """The path of a program that not every developer has."""

    def find(*candidates):
        places = [*candidates, *SUBSTITUTES.get(candidates[0], [])]
        if found := next(filter(None, map(shutil.which, places)), None):
            return found
        return (pytest.fail if pytestconfig.getoption("--no-skips") else pytest.skip)(f"{candidates[0]} is missing")

    return find


@pytest.fixture
def site(world):
    """Pages that the world may fetch, and a jev to which it has no key yet."""
    with new_site() as served:
        world.env |= served.environment()
        yield served


@pytest.fixture(scope="session")
def new_database(need):
    with postgres.new_server(need(*postgres.PLACES)) as create:
        yield create
