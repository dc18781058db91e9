"""The loop in linked worktrees."""

import pytest

from tests.hosts.loop.helpers import OWNER, finishes, law, start, status


@pytest.fixture
def linked(world):
    law(world, "board: .copair/board.db")
    world.commit()
    world.todo("init")
    world.git("worktree", "add", "-q", world.path("~/linked"))
    assert "board" not in start(world, cwd=world.path("~/linked"), **OWNER).err
    return world.path("~/linked")


def test_a_linked_worktree_obeys_the_main_ones_stop_file_and_board(world, linked):
    world.write(".stop", "")
    assert "paused" in world.hook(cwd=str(linked))["systemMessage"]
    assert status(world)["state"] == "paused"
    assert [world.copair("loop", "resume", *flag, cwd=linked).code for flag in ([], ["--all"])] == [2, 0]
    assert finishes(world, cwd=str(linked))


def test_worktrees_with_laws_of_one_name_have_separate_loops(world, linked):
    world.git("worktree", "add", "-q", third := world.path("~/third"))
    start(world, "--session", "second")
    assert "second (work, in" in world.copair("loop", "stop", "work", cwd=third).err
    assert world.copair("loop", "pause", "owner", "--json", cwd=third).json["session"] == "owner"
    assert [world.copair("loop", "stop", "work", "--json").json["session"] for _ in range(2)] == ["second", "owner"]


def test_a_sandbox_that_keeps_a_worktree_from_the_records_is_named(world, linked):
    run = world.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "loop", "stop", "--json", cwd=linked)
    assert run.error["kind"] == "sandboxed"
