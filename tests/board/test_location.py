"""A board that has moved to PostgreSQL, or back."""

import os

import pytest

from copair.base.project import find_project
from copair.board import edits, lifecycle
from copair.board.location import BoardMoved
from copair.board.model import Task
from copair.dashboard.sources import ProjectBoard
from tests.hosts.loop.helpers import finishes, law, start
from tests.postgres import PASSWORD

pytestmark = pytest.mark.parametrize("todo", ["sqlite"], indirect=True)


@pytest.fixture
def project(world, monkeypatch):
    monkeypatch.setattr(os, "environ", world.env)
    return find_project(world.repo)


@pytest.fixture
def shared(todo, new_database):
    """Move a board with one task to a server, and return `todo` for a shell that has the setting."""
    url = new_database()

    def run(*words):
        return todo(*words, COPAIR_BOARD_URL=url)

    todo("add", "old")
    assert "todo import .copair/board.db" in str(run("init").json["notices"])
    assert run("import", ".copair/board.db").json["imported"] == 1
    return run


def titles(todo):
    return [task["title"] for task in todo("list").json]


@pytest.mark.parametrize("cleaned", [False, True])
def test_without_the_setting_no_command_uses_or_begins_another_board(world, todo, shared, cleaned):
    if cleaned:
        world.git("clean", "-qfdx")
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    for words in (["add", "x"], ["next", "--claim"], ["list"], ["init"], ["restore"], ["restore", "--replace"]):
        for folder in (world.repo, world.home / "side"):
            message = todo(*words, cwd=folder).err
            assert "Set COPAIR_BOARD_URL" in message
            assert "todo init --move-back" in message
    assert world.path(".copair/board.db").exists() != cleaned


def test_no_password_is_stored(world, shared):
    assert not [path for path in world.home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


def test_a_loop_cannot_finish_as_if_there_were_no_board(world, shared):
    world.git("clean", "-qfdx")
    law(world)
    assert "has moved to" in start(world, "work").err
    assert not finishes(world)


def test_the_dashboard_does_not_show_the_old_board(shared, project):
    with pytest.raises(BoardMoved), ProjectBoard(project).view():
        pass


def test_using_a_board_that_somebody_else_moved_counts_as_a_move(world, todo, new_database, tmp_path):
    url = new_database()
    todo("init", cwd=tmp_path, COPAIR_BOARD_URL=url)
    todo("list", COPAIR_BOARD_URL=url)
    assert "has moved" in todo("add", "x").err
    assert "has moved" in todo("init", cwd=tmp_path).err


def test_a_board_that_is_open_during_the_move_takes_no_more_writes(todo, project, new_database):
    with lifecycle.open_board(project, "a run") as board:
        todo("init", COPAIR_BOARD_URL=new_database())
        with pytest.raises(BoardMoved):
            edits.add(board, Task("", "late"))


def test_a_run_from_before_the_move_goes_on_only_with_the_setting(world, todo, project, new_database):
    before, url = lifecycle.board_name(project), new_database()
    todo("init", COPAIR_BOARD_URL=url)
    with pytest.raises(BoardMoved):
        lifecycle.is_same_board(project, before)
    world.env["COPAIR_BOARD_URL"] = url
    assert lifecycle.is_same_board(project, before)
    world.env["COPAIR_BOARD_URL"] = f"{url}-other"
    assert not lifecycle.is_same_board(project, before)


def test_the_old_board_can_be_exported_and_does_not_displace_the_backup(world, todo, shared):
    shared("add", "new")
    run = todo("export", world.path("~/old.jsonl"))
    assert run.json["tasks"] == 1
    assert "no longer the live board" in run.err
    todo("init", "--move-back")
    assert todo("restore").json["restored"] == 2


def test_moving_back_keeps_the_old_file_and_closes_the_servers_board(world, todo, shared):
    shared("edit", "MY-001", "--title", "changed")
    shared("export", world.path("~/board.jsonl"))
    assert "Unset COPAIR_BOARD_URL" in shared("init", "--move-back").err
    assert "board-replaced-" in str(todo("init", "--move-back").json["notices"])
    todo("import", world.path("~/board.jsonl"))
    assert "has moved back" in shared("add", "x").err
    assert "not on a server" in todo("init", "--move-back").err
    assert titles(todo) == ["changed"]
    shared("init")
    assert "has moved to" in todo("list").err
