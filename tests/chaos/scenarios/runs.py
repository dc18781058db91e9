"""Runs that work through a board."""

from tests.chaos.scenarios.shared import (
    AGENTS,
    CHECK,
    approve_or_try_again,
    edits_are_whole,
    leave_edits,
    look_and_write,
)
from tests.night import add_tasks, task_of
from tests.pair import clean_review, next_action, role_of, work

LONG_NIGHT = [f"t{number:02}" for number in range(1, 21)]
NO_EMPTY_FILE = CHECK + '! find *.txt -empty | grep ""'


def _pair(request):
    if role_of(request) == "implementer":
        return next_action(work(look_and_write({f"{task_of(request)}.txt": "done\n"})), request)
    return clean_review(request)


def _see_the_run_through(user, *options):
    def at_gate(run):
        if not user.may_help:
            attempts = [item["attempt"] for item in run.result["items"]]
            blamed = [attempt for attempt in attempts if attempt["state"] != "integrated"]
            assert not blamed, f"a passing fault was blamed on a task: {blamed}"
        tasks = user.retry("todo", "list")
        if all(task["status"] in ("integrated", "done") for task in tasks):
            return approve_or_try_again(run)
        if any(task["blocked"] for task in tasks):
            return ["reply", run.job, "Try again.", "--background"]
        return ["jobs", "resume", run.job, "--background"]

    user.settle(user.start("work", "--no-plan", "--go", "--check", NO_EMPTY_FILE, *options), at_gate)


def _each_task_is_done_once(world, user, names):
    ids = [name.upper() for name in names]
    tasks = [(task["id"], task["status"], task["holder"]) for task in user.retry("todo", "list")]
    assert sorted(tasks) == [(task_id, "done", None) for task_id in ids], f"a task was lost: {tasks}"
    assert sorted(world.git("log", "--format=%(trailers:key=Task,valueonly)").split()) == ids
    assert {world.path(f"{name}.txt").read_text() for name in names} == {"done\n"}
    user.retry("todo", "validate")


def nights(world, user, dice, saboteur):
    world.script(_pair)
    add_tasks(world, "a", "b", c="a")
    leave_edits(world)
    with saboteur.striking_or_passing():
        _see_the_run_through(user, "--implementer", dice.choice(AGENTS))
    _each_task_is_done_once(world, user, "abc")
    edits_are_whole(world)


def long_night(world, user, dice, saboteur):
    """Twenty tasks and no help, though one request in five fails its turn. A turn has one request or more."""
    world.script(_pair)
    add_tasks(world, *LONG_NIGHT)
    with saboteur.striking(harmful=[], failing_one_in=5):
        _see_the_run_through(user, "--parallel", "4")
    _each_task_is_done_once(world, user, LONG_NIGHT)
