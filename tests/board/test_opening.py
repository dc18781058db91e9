"""Finding the board, and using it from several processes."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.board.helpers import added


def test_without_a_board_every_command_refuses(world):
    world.write(".claude/todo.db", "")
    for command in (["next"], ["list"], ["add", "x"], ["tests"], ["export"], ["import", ".claude/todo.db"]):
        run = world.todo(*command)
        assert run.code == 2
        assert "todo init" in run.err
        assert "todo import .claude/todo.db" in run.err
    assert not world.path(".copair").exists()


def test_eight_processes_never_claim_the_same_task(world, todo):
    todo("import", world.write("~/tasks", "\n".join(f'{{"id": "T-{n}", "title": "t"}}' for n in range(24))))

    def drain(_):
        return [task["id"] for task in iter(lambda: world.todo("next", "--claim").json["task"], None)]

    with ThreadPoolExecutor(8) as pool:
        claimed = [task for tasks in pool.map(drain, range(8)) for task in tasks]
    assert sorted(claimed) == sorted(f"T-{n}" for n in range(24))


def test_four_processes_at_once_lose_no_task_or_note(world, todo):
    shared = added(todo, "shared")

    def add(number):
        assert world.todo("edit", shared, "--note", f"note {number}").code == 0
        return added(world.todo, f"task {number}")

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(add, range(16)))) == 16
    assert {note["text"] for note in todo("show", shared).json["notes"]} == {f"note {n}" for n in range(16)}


def test_all_worktrees_folders_and_branches_share_one_board(world, todo):
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    todo("add", "a", cwd=world.write("~/side/deep/file", "").parent)
    world.git("checkout", "-qb", "other")
    added(todo, "b")
    assert len(todo("list", cwd=world.home / "side").json) == 2
    assert ".copair" not in world.git("status", "--short")


@pytest.mark.parametrize("todo", ["sqlite"], indirect=True)
def test_a_reader_does_not_wait_for_a_writer(world, todo):
    added(todo, "a")
    with closing(sqlite3.connect(world.path(".copair/board.db"))) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("UPDATE task SET title = 'uncommitted'")
        assert world.todo("next").json["task"]["title"] == "a"
