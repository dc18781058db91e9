"""Which task is next, and who holds it."""

import re
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from copair.board import picker
from copair.board.board import Board
from copair.board.model import BoardContents, Phase, Task
from copair.board.sql import schema, write
from copair.board.sql.sqlite import Sqlite
from tests.board.helpers import added


def test_with_nothing_to_pick_it_says_what_waits_on_what(todo):
    dropped, blocked = added(todo, "a"), added(todo, "b")
    added(todo, "c", "--parent", dropped)
    assert todo("move", blocked, "blocked").code == 2
    todo("move", blocked, "blocked", "--reason", "no key")
    todo("move", dropped, "dropped")
    pick = todo("next").json
    assert pick["task"] is None
    assert "Nothing is left" not in pick["why"]
    assert [one["reason"] for one in pick["waiting"]] == ["blocked: no key", "waits on MY-001, which was dropped"]
    assert todo("validate").code == 3
    assert [task["id"] for task in todo("list", "--status", "blocked").json] == [blocked]
    assert "still waits on MY-001" in todo("move", "MY-003", "in_progress").err
    assert todo("list", "--status", "bocked").code == 2
    assert todo("add", "d", "--area", "api,web").code == 2


def test_a_claim_is_kept_released_and_taken_over_on_the_record(todo):
    task, other = added(todo, "a"), added(todo, "b")
    session = {"CLAUDE_CODE_SESSION_ID": "s1"}
    assert [todo("next", "--claim", **session).json["task"]["id"] for _ in range(2)] == [task, task]
    assert todo("next", "--as", "b").json["task"]["id"] == other
    assert todo("claim", task, "--as", "b").code == 2
    assert todo("move", task, "in_progress", "--as", "b").code == 2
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


def test_closing_a_phase_brings_the_next_one_forward(todo):
    added(todo, "now", "--phase", "alpha", "--severity", "low")
    later = added(todo, "later", "--phase", "beta", "--severity", "critical")
    assert todo("next").json["task"]["title"] == "now"
    todo("phase", "done", "alpha")
    assert todo("next").json["task"]["id"] == later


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
