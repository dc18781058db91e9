"""The records of loops, and what they tell other commands."""

import pytest

from copair.testing import Say
from tests.hosts.loop.helpers import OWNER, law, start, status


def test_a_law_that_names_its_session_confines_it_too(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front")
    law(world, "areas: back,ai\nsession: owner")
    assert world.todo("next", **OWNER).json["task"] is None


def test_a_writer_gets_the_law(looping):
    looping.script(Say("Done."))
    for session in ("owner", "other"):
        looping.ask("Do it.", "--write", CLAUDE_CODE_SESSION_ID=session)
    assert ["THE_LAW" in request.prompt for request in looping.requests] == [True, False]


def test_a_loop_stopped_inside_a_sandbox_stays_stopped_after_git_clean(looping):
    looping.commit()
    assert looping.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "loop", "stop").code == 0
    assert looping.hook() == {}
    looping.git("clean", "-qfdx")
    assert looping.hook() == {}
    assert status(looping)["state"] == "stopped"


def test_a_deleted_law_leaves_the_board_usable_and_the_session_confined(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front")
    path = law(world, "areas: back")
    start(world)
    path.unlink()
    assert world.todo("list", **OWNER).code == 0
    assert world.todo("next", **OWNER).json["task"] is None


@pytest.mark.parametrize("content", ["", "[]", '{"session": "owner", "state": "running"}'])
def test_a_damaged_record_breaks_nothing_else(looping, content):
    looping.todo("init")
    next(looping.repo.glob(".copair/loops/*.json")).write_text(content)
    looping.write(".copair/loops/lost.json", content)
    assert looping.todo("list", **OWNER).code == 0
    assert "lost.json is damaged" in looping.copair("loop", "status").err
    first, second = looping.hook(), looping.hook()
    assert "damaged" in first["systemMessage"]
    assert "round 2 " in second["reason"]
    assert "systemMessage" not in second
