"""How the board and the working tree decide whether a loop has finished or stalled."""

import sqlite3
from contextlib import closing

import pytest

from copair.base.project import Project
from copair.hosts.loop import law as laws
from copair.hosts.loop.progress import board_state
from tests.board.helpers import sql
from tests.hosts.loop.helpers import OWNER, PROMISE, finishes, law, start, status


def test_open_tasks_in_its_areas_keep_a_loop_from_finishing(world):
    world.todo("init")
    world.todo("add", "theirs", "--area", "front", "--severity", "critical")
    world.todo("add", "OURS", "--area", "back")
    law(world, "areas:\n  - back\n  - ai")
    start(world)
    assert world.todo("next", **OWNER).json["task"]["title"] == "OURS"
    assert world.todo("next", "--area", "front", "--claim", "--as", "x", **OWNER).json["task"] is None
    for command in (["claim", "MY-001"], ["move", "MY-001", "in_progress"], ["edit", "MY-001", "--area", "back"]):
        assert world.todo(*command, **OWNER).code == 2
    world.todo("move", "MY-002", "blocked", "--reason", "r")
    reason = world.hook(last_assistant_message=PROMISE)["reason"]
    assert "MY-002 (blocked): OURS" in reason
    assert "theirs" not in reason
    world.todo("move", "MY-002", "done")
    assert "finished" in world.hook(last_assistant_message=PROMISE)["systemMessage"]


def test_a_laws_own_board_counts_and_an_unreadable_one_never_finishes(world):
    law(world, "board: loop.db")
    world.write("loop.py", f"open('{world.home}/ran', 'w')")
    assert "cannot be read" in start(world).err
    assert "cannot be read" in world.hook(last_assistant_message=PROMISE)["reason"]
    with closing(sqlite3.connect(world.path("loop.db"), isolation_level=None)) as board:
        board.executescript("CREATE TABLE item (id, title, status); INSERT INTO item VALUES (1, 'ITEM', 'doing')")
        assert "ITEM" in world.hook(last_assistant_message=PROMISE)["reason"]
        board.execute("UPDATE item SET status = 'closed'")
    assert "finished" in world.hook(last_assistant_message=PROMISE)["systemMessage"]
    assert not world.path("~/ran").exists()


@pytest.mark.parametrize("areas", [["unset"], ["api", "unset"]])
def test_the_area_unset_has_the_tasks_without_one_on_a_laws_own_board_too(tmp_path, areas):
    rows = "(1, 'a', 'closed', 'api'), (2, 'b', 'open', NULL), (3, 'c', 'open', 'web')"
    sql(tmp_path / "loop.db", f"CREATE TABLE item (id, title, status, area); INSERT INTO item VALUES {rows}")
    path = laws.path_for(tmp_path, "work")
    path.parent.mkdir()
    path.write_text("---\nboard: loop.db\n---\nWork.\n")
    state = board_state(Project(tmp_path), laws.read(path), areas, must_exist=False)
    assert [task.id for task in state.unfinished] == ["2"]
    assert state.problem is None
    assert state.warning is None


def test_a_loop_stalls_without_changes_and_waiting_does_not_count(looping):
    for _ in range(5):
        looping.hook()
    assert "decision" not in looping.hook(background_tasks=[{"status": "running"}])
    assert (status(looping)["state"], status(looping)["iteration"]) == ("waiting", 5)
    looping.write("new.py", "x")
    assert all("decision" in looping.hook() for _ in range(5))
    assert "stalled" in looping.hook()["systemMessage"]


@pytest.mark.parametrize("way_out", ["todo restore", "todo import"])
def test_a_board_that_is_lost_or_not_imported_never_finishes(world, way_out):
    if way_out == "todo restore":
        world.todo("init")
        world.todo("add", "open")
        world.git("clean", "-qfdx")
    else:
        world.write(".claude/todo.db", "")
    law(world)
    assert way_out in start(world).err
    assert not finishes(world)
    world.todo("init")
    assert way_out in world.hook(last_assistant_message=PROMISE)["systemMessage"]


@pytest.mark.parametrize(("areas", "may_finish"), [("Back", False), ("back ai", False), ("back,Ai", True)])
def test_an_area_that_has_no_task_is_pointed_out(world, areas, may_finish):
    world.todo("init")
    for area in ("back", "ai"):
        world.todo("add", "task", "--area", area)
    world.todo("move", "MY-001", "done")
    law(world, f"areas: {areas}")
    assert "areas are: ai, back" in start(world).err
    assert finishes(world) == may_finish


@pytest.mark.parametrize("as_submodule", [False, True])
def test_work_in_a_repository_inside_the_project_counts(looping, as_submodule):
    inner = looping.write("inner/src/code.py", "0").parent.parent
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Begin"]):
        looping.git(*command, cwd=inner)
    if as_submodule:
        looping.git("submodule", "add", "./inner", "inner")
    event = {"env": {"COPAIR_LOOP_STALL_ROUNDS": "1", "COPAIR_CODEX": "off"}, "cwd": str(inner)}
    assert "THE_LAW" in looping.hook(**event)["reason"]
    looping.write("inner/src/code.py", "changed")
    assert looping.copair("guard", "on", cwd=inner).code == 0
    assert "THE_LAW" in looping.hook(**event)["reason"]
    assert "stalled" in looping.hook(**event)["systemMessage"]


def test_a_law_whose_board_is_not_copairs_gets_a_warning(world):
    world.todo("init")
    world.write("other.db", "")
    law(world, "board: other.db")
    assert "`copair todo` works on another" in start(world).err
