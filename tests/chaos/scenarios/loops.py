"""A loop over a board. The user plays its session, which promises after every task that all is done."""

import json

from tests.chaos import faults
from tests.chaos.scenarios.shared import AGENTS
from tests.chaos.user import MAX_TRIES
from tests.hosts.loop.helpers import LAW, PROMISE, law, start
from tests.night import add_tasks
from tests.pair import KEY
from tests.world import COPAIR

TASKS = "abcdefgh"


def _status(user):
    return user.retry("loop", "status", "work")[0]


def _is_sent_back(user, host):
    event = {"hook_event_name": "Stop", "session_id": "owner", "last_assistant_message": PROMISE}
    run = user.world.run(COPAIR.with_name("copair-hook"), "--host", host, stdin=json.dumps(event))
    user.hear("copair-hook", run)
    if run.code < 0:
        return False
    assert run.out, "the loop let its session stop without a word"
    if run.json.get("decision") != "block":
        user.note_any_full_disk(run.out)
        return False
    assert "THE_LAW" in run.json["reason"], "the law was lost"
    return True


def _end_a_round(user, host):
    """Stop until the loop goes on or is finished, and return its state."""
    for _ in range(MAX_TRIES):
        if _is_sent_back(user, host):
            return "running"
        state = _status(user)["state"]
        if state == "finished":
            return state
        if state in ("stopped", "stalled"):
            user.retry("loop", "resume", "work")
    raise AssertionError("the loop was lost")


def loops(world, user, dice, saboteur):
    host = dice.choice(AGENTS)
    add_tasks(world, *TASKS)
    text = law(world, "max_iterations: 0", f"THE_LAW. Deploy with {KEY}").read_text()
    assert start(world).code == 0
    with saboteur.striking(faults.TO_COMMANDS, longest_pause=0.2):
        for name in TASKS.upper():
            assert _end_a_round(user, host) == "running", f"a false pass: the loop finished before {name} was done"
            user.retry("todo", "move", name, "done")
        for _ in range(MAX_TRIES):  # it goes on while the board cannot be read
            if _end_a_round(user, host) == "finished":
                break
    assert _status(user)["state"] == "finished", "the loop never finished"
    assert _status(user)["iteration"] >= len(TASKS), "a round was lost"
    assert {task["status"] for task in user.retry("todo", "list")} == {"done"}, "a task was lost"
    assert world.path(LAW).read_text() == text, "the law was changed"
