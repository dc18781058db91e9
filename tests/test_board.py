"""Tasks, their rules and their order."""

import re
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from copair.board import picker
from copair.board.board import Board
from copair.board.model import BoardContents, Phase, Task
from copair.board.sql import schema, write
from copair.board.sql.sqlite import Sqlite
from tests.pair import BUG, BUGGY, GUARDED, pair, rule, turns_of, work
from tests.world import finding, review


@pytest.fixture(params=["sqlite", "postgres"])
def todo(world, request):
    """Every test that uses this is the contract of both databases."""
    if request.param == "postgres":
        world.env["COPAIR_BOARD_URL"] = request.getfixturevalue("new_database")()
    assert world.todo("init").code == 0
    return world.todo


def added(todo, *args):
    run = todo("add", *args)
    assert run.code == 0, run.err
    return run.json["id"]


def test_without_a_board_every_command_refuses(world):
    world.write(".claude/todo.db", "")
    for command in (["next"], ["list"], ["add", "x"], ["tests"], ["export"], ["import", ".claude/todo.db"]):
        run = world.todo(*command)
        assert run.code == 2 and "todo init" in run.err and "todo import .claude/todo.db" in run.err
    assert not world.path(".copair").exists()


def test_ids_follow_the_highest_in_the_boards_prefix(todo):
    assert [added(todo, "a"), added(todo, "b", "--id", "MY-099"), added(todo, "c", "--id", "X-500")] == [
        "MY-001",
        "MY-099",
        "X-500",
    ]
    assert added(todo, "d") == "MY-100" and todo("add", "e", "--id", "MY-100").code == 2


def test_the_id_of_a_removed_task_is_not_used_again(todo):
    todo("rm", first := added(todo, "a"))
    assert added(todo, "b") != first


def test_a_cycle_is_refused_and_shown(todo):
    first = added(todo, "a")
    third = added(todo, "c", "--parent", added(todo, "b", "--parent", first))
    run = todo("edit", first, "--parent", third, "--title", "changed")
    assert run.code == 2 and "MY-001 -> MY-003 -> MY-002 -> MY-001" in run.err
    assert todo("show", first).json["title"] == "a"


def test_with_nothing_to_pick_it_says_what_waits_on_what(todo):
    dropped, blocked = added(todo, "a"), added(todo, "b")
    added(todo, "c", "--parent", dropped)
    assert todo("move", blocked, "blocked").code == 2
    todo("move", blocked, "blocked", "--reason", "no key")
    todo("move", dropped, "dropped")
    pick = todo("next").json
    assert pick["task"] is None and "Nothing is left" not in pick["why"]
    assert [one["reason"] for one in pick["waiting"]] == ["blocked: no key", "waits on MY-001, which was dropped"]
    assert todo("validate").code == 3
    assert [task["id"] for task in todo("list", "--status", "blocked").json] == [blocked]
    assert "still waits on MY-001" in todo("move", "MY-003", "in_progress").err
    assert todo("list", "--status", "bocked").code == todo("add", "d", "--area", "api,web").code == 2


def test_a_claim_is_kept_released_and_taken_over_on_the_record(todo):
    task, other = added(todo, "a"), added(todo, "b")
    session = {"CLAUDE_CODE_SESSION_ID": "s1"}
    assert [todo("next", "--claim", **session).json["task"]["id"] for _ in range(2)] == [task, task]
    assert todo("next", "--as", "b").json["task"]["id"] == other
    assert todo("claim", task, "--as", "b").code == todo("move", task, "in_progress", "--as", "b").code == 2
    todo("claim", task, "--as", "b", "--take-over")
    todo("release", task, "--as", "b")
    history = [
        (c["who"], c["action"], c["before"]["holder"], c["after"]["holder"])
        for c in todo("show", task, "--history").json[1:]
    ]
    assert history == [
        ("claude:s1", "claim", None, "claude:s1"),
        ("b", "take_over", "claude:s1", "b"),
        ("b", "release", "b", None),
    ]


@pytest.mark.parametrize(
    "command",
    [["move", "MY-001", "backlog"], ["edit", "MY-001", "--exit", "other"], ["add", "found", "--parent-task", "MY-001"]],
)
def test_tests_need_evidence_and_are_cleared_with_a_note(todo, command):
    task = added(todo, "a", "--area", "api")
    passes = [todo("tests").json[0]["pass"]]
    assert todo("move", task, "done").json["tested"] is False
    assert todo("tested", task).code == todo("e2e", task, "--evidence", "walked").code == 2
    for step in (
        ["edit", task, "--points", "2"],
        ["tested", task, "--evidence", "ran"],
        ["e2e", task, "--evidence", "walked"],
    ):
        todo(*step)
        passes.append(todo("tests").json[0]["pass"])
    assert passes == ["build", "test", "e2e", "done"]
    todo(*command)
    after = todo("show", task).json
    assert (after["tested"], after["e2e_tested"], len(after["notes"])) == (False, False, 1)


def test_findings_hang_one_level_deep(todo):
    child = added(todo, "b", "--parent-task", added(todo, "a"))
    assert todo("add", "c", "--parent-task", child).json["parent_task"] == "MY-001"
    assert todo("rm", "MY-001").code == 2 and todo("rm", "MY-001", "--force").code == 0


def test_closing_a_phase_brings_the_next_one_forward(todo):
    added(todo, "now", "--phase", "alpha", "--severity", "low")
    later = added(todo, "later", "--phase", "beta", "--severity", "critical")
    assert todo("next").json["task"]["title"] == "now"
    todo("phase", "done", "alpha")
    assert todo("next").json["task"]["id"] == later


def test_odd_text_stays_intact(world, todo):
    title = "<b>x</b> | a\nb שלום [l](u) \x1b[2J"
    task = added(todo, title)
    assert todo("show", task).json["title"] == title
    for command in (["list"], ["show", task], ["next"]):
        shown = world.copair("todo", *command).out
        assert "<b>x</b> | a" in shown and "b שלום" in shown and "\x1b" not in shown
    assert "&lt;b&gt;x&lt;/b&gt; | a<br>b שלום [l](u)" in MarkdownIt().render(world.copair("todo", "render").out)


def test_eight_processes_never_claim_the_same_task(world, todo):
    todo("import", world.write("~/tasks", "\n".join(f'{{"id": "T-{n}", "title": "t"}}' for n in range(24))))

    def drain(_):
        return [task["id"] for task in iter(lambda: todo("next", "--claim").json["task"], None)]

    with ThreadPoolExecutor(8) as pool:
        claimed = [task for tasks in pool.map(drain, range(8)) for task in tasks]
    assert sorted(claimed) == sorted(f"T-{n}" for n in range(24))


def test_four_processes_add_tasks_and_notes(todo):
    shared = added(todo, "shared")

    def add(number):
        assert todo("edit", shared, "--note", f"note {number}").code == 0
        return added(todo, f"task {number}")

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(add, range(16)))) == 16
    assert {note["text"] for note in todo("show", shared).json["notes"]} == {f"note {n}" for n in range(16)}


def test_one_board_for_all_worktrees_folders_and_branches(world, todo):
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    todo("add", "a", cwd=world.write("~/side/deep/file", "").parent)
    world.git("checkout", "-qb", "other")
    added(todo, "b")
    assert len(todo("list", cwd=world.home / "side").json) == 2 and ".copair" not in world.git("status", "--short")


@pytest.mark.parametrize("todo", ["sqlite"], indirect=True)
def test_a_reader_does_not_wait_for_a_writer(world, todo):
    added(todo, "a")
    with closing(sqlite3.connect(world.path(".copair/board.db"))) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("UPDATE task SET title = 'uncommitted'")
        assert todo("next").json["task"]["title"] == "a"


def test_a_reviews_findings_are_filed_once(world, todo):
    task = added(todo, "a")
    world.script(review(finding()))
    job = world.review().job
    filed = todo("add", "--from-job", job, "--parent-task", task).json
    assert [(one["title"], one["severity"], one["parent_task"]) for one in filed] == [
        ("Division by zero", "high", task)
    ]
    assert todo("add", "--from-job", job).json == todo("add", "--from-job", world.review().job).json == []


def test_build_takes_a_task_and_closes_it_on_approval(world, todo, committed):
    task = added(todo, "Simplify average", "--exit", "THE_EXIT", "--note", "THE_NOTE")
    minor = finding(title="Slow", severity="low", quote="def average", scenario="Slow.")
    world.script(
        pair(
            [work({"app.py": BUGGY}), work({"app.py": GUARDED}, F1="fixed", F2="deferred")],
            [review(BUG, minor), rule(F1="confirm")],
        )
    )
    build = ["build", "--task", task, "--no-plan", "--scope", "app.py", "--check", "grep def app.py", "--json"]
    world.jobs("cancel", world.copair(*build).job)
    assert todo("show", task).json["status"] == "backlog"
    job = world.copair(*build).job
    assert (
        todo("next").json["task"] is None and "THE_EXIT\n\nNote: THE_NOTE" in turns_of(world, "implementer")[0].prompt
    )
    assert world.copair("approve", job).code == 0
    child, closed = todo("list").json
    assert (closed["status"], closed["tested"], child["title"], child["parent_task"]) == ("done", False, "Slow", task)
    assert "`grep def app.py` passed" in closed["evidence"]


IDS = [f"{prefix}-{number}" for prefix in "AB" for number in (2, 10, 11, 100)]
TASKS = st.builds(
    Task,
    id=st.sampled_from(IDS),
    title=st.just("t"),
    severity=st.sampled_from([None, "odd", "critical", "high", "medium", "low"]),
    points=st.sampled_from([None, 1, 2.0, 13]),
    area=st.sampled_from([None, "api"]),
    phase=st.sampled_from([None, "p0", "p1", "p2", "unknown"]),
    status=st.sampled_from(["backlog", "backlog", "in_progress", "wait_for_roast", "done", "dropped"]),
    dependencies=st.lists(st.sampled_from(IDS), max_size=1),
    blocked=st.sampled_from([None, None, None, "why"]),
    holder=st.sampled_from([None, None, "me", "other"]),
)


@settings(max_examples=150)
@given(st.lists(TASKS, unique_by=lambda task: task.id), st.lists(st.booleans(), min_size=3, max_size=3), st.booleans())
def test_next_follows_a_plain_model_of_the_rule(tasks, phase_is_open, only_api):
    phases = [Phase(f"p{n}", n, status="open" if is_open else "done") for n, is_open in enumerate(phase_is_open)]
    open_phases = [phase.name for phase in phases if phase.status == "open"]
    done = {task.id for task in tasks if task.status == "done"}
    severities = {"critical": 0, "high": 1, "medium": 2, "low": 3}

    def rank(task):
        phase = open_phases.index(task.phase) if task.phase in open_phases else 0
        number = int(re.sub(r"\D", "", task.id))
        return task.status == "backlog", phase, severities.get(task.severity, 4), task.points or 99, number, task.id

    startable = [
        task
        for task in tasks
        if task.is_open and not task.blocked and task.holder != "other" and done >= set(task.dependencies)
        if task.area == "api" or not only_api
    ]
    with tempfile.TemporaryDirectory() as folder, closing(Sqlite(Path(folder, "board.db"), create=True)) as database:
        database.rows("PRAGMA synchronous = OFF")
        schema.create(database)
        write.load(database, BoardContents({}, phases, tasks))
        picked = picker.pick(Board(database, "me", "P"), ["api"] * only_api, "me").task
    assert picked == min(startable, key=rank, default=None)
