"""How reviews and builds use the board."""

from tests.board.helpers import added
from tests.pair import BUG, BUGGY, GUARDED, pair, rule, turns_of, work
from tests.world import finding, review


def test_a_reviews_findings_are_filed_once(world, todo):
    task = added(todo, "a")
    world.script(review(finding()))
    job = world.review().job
    filed = todo("add", "--from-job", job, "--parent-task", task).json
    assert [(one["title"], one["severity"], one["parent_task"]) for one in filed] == [
        ("Division by zero", "high", task)
    ]
    assert todo("add", "--from-job", job).json == []
    assert todo("add", "--from-job", world.review().job).json == []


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
    assert todo("next").json["task"] is None
    assert "THE_EXIT\n\nNote: THE_NOTE" in turns_of(world, "implementer")[0].prompt
    assert world.copair("approve", job).code == 0
    child, closed = todo("list").json
    assert (closed["status"], closed["tested"], child["title"], child["parent_task"]) == ("done", False, "Slow", task)
    assert "`grep def app.py` passed" in closed["evidence"]
