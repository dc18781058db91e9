"""What a release stored opens, whole, in every later one."""

import pytest

from tests.pair import GUARDED
from tests.stored.archive import FOLDER, unpack


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=["0.1.0"])
def answers(request, empty_world):
    return unpack(empty_world, FOLDER / f"{request.param}.tar.xz")


def test_every_record_reads_as_it_did(empty_world, answers):
    for question, then in answers.items():
        now = empty_world.copair(*question.split(), "--json").json
        assert then and holds(now, then), question


def test_a_build_that_waited_through_the_upgrade_can_be_approved(empty_world, answers):
    world = empty_world
    (job,) = [job["job"] for job in answers["jobs list"] if job["state"] == "waiting"]
    assert world.copair("approve", job, "--json").result["commit"] == world.git("rev-parse", "HEAD")
    assert world.path("app.py").read_text() == GUARDED and not world.requests
    assert world.todo("show", "T-1").json["status"] == "done"


def test_the_backup_restores_the_board(empty_world, answers):
    empty_world.git("clean", "-xdf")
    assert empty_world.todo("restore").code == 0
    assert holds(empty_world.todo("list").json, answers["todo list"])
