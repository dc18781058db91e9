"""Delegated edits and builds."""

from copair.testing import Say, Shell
from tests.chaos.scenarios.shared import (
    AGENTS,
    CHECK,
    approve_or_try_again,
    edits_are_whole,
    leave_edits,
    look_and_write,
)
from tests.night import add_tasks
from tests.pair import (
    BUG,
    BUGGY,
    GUARDED,
    draft,
    next_action,
    reply_fields,
    reserved_workspaces,
    role_of,
    rule,
    turn_number,
    work,
)
from tests.world import BEFORE, review


def guard_it(request):
    return next_action([Shell(look_and_write({"app.py": GUARDED})), Say("Done.")], request)


def delegation(world, user, dice, saboteur):
    world.script(guard_it)
    leave_edits(world)
    with saboteur.striking_or_passing():
        run = user.settle(user.start("ask", "Guard it", "--write", "--agent", dice.choice(AGENTS), "--thread", "guard"))
    # The agent says "Done." even if its command was killed. The result must not.
    changed = []
    if world.path("app.py").read_text() != BEFORE:
        changed = ["app.py"]
    assert run.result["changed"] == changed, run.result
    edits_are_whole(world)


def _pair_that_looks(world):
    """The implementer's first version has a bug, and the reviewer reports it for as long as it is really there."""

    def script(request):
        role = role_of(request)
        is_follow_up = "rulings" in reply_fields(request)
        if role == "implementer":
            if turn_number(request) == 0:
                return next_action(work(look_and_write({"app.py": BUGGY, "new.py": "NEW = 1\n"})), request)
            return next_action(work({"app.py": GUARDED, "new.py": "NEW = 1\n"}, F1="fixed"), request)
        if role == "lead":
            return draft(scope=["*.py"])
        if role == "reviewer" and (reserved_workspaces(world)[-1] / "app.py").read_text() == BUGGY:
            return rule(BUG, F1="insist") if is_follow_up else review(BUG)
        return rule(F1="confirm") if is_follow_up else review()

    return script


def builds(world, user, dice, saboteur):
    def at_gate(run):
        if run.result["outcome"] == "converged":
            assert "max(len(values), 1)" in run.result["diff"], "a false pass"
        return approve_or_try_again(run)

    world.script(_pair_that_looks(world))
    dirty = dice.random() < 0.5
    if dirty:
        leave_edits(world)
    options = ["--implementer", dice.choice(AGENTS), *dice.choice([[], ["--no-plan", "--scope", "*.py"]])]
    check = CHECK + "grep -q len app.py && { ! grep -q total app.py || grep -q NEW new.py; }"
    with saboteur.striking_or_passing():
        run = user.settle(user.start("build", "Simplify average", "--go", "--check", check, *options), at_gate)
    assert run.result["applied"], "approved work was lost"
    assert world.path("app.py").read_text() == GUARDED, "approved work was lost"
    assert world.path("new.py").read_text() == "NEW = 1\n", "approved work was lost"
    left = [" M app.py", " M notes.txt", "?? draft.txt", "?? new.py"] if dirty else []
    status = world.run("git", "status", "--porcelain", "--", ":!docs").out.splitlines()
    assert status == left, status
    assert world.git("rev-list", "--count", "HEAD") == ("1" if dirty else "2")
    if dirty:
        edits_are_whole(world)


def failures(world, user, dice, saboteur):
    """Work that looks right to everyone and fails its check. It is offered only with an objection, and abandoned."""

    def script(request):
        if not request.schema:
            return guard_it(request)
        if role_of(request) == "implementer":
            return next_action(work({"app.py": GUARDED}), request)
        return review()

    def at_gate(run):
        assert not any(check["passed"] for check in run.result.get("checks", [])), "a false pass"
        assert run.json["gate"]["objection"] or kind == "work", "a false pass"
        assert user.retry("todo", "show", "A")["status"] != "integrated", "a false pass"
        return ["jobs", "cancel", run.job]

    world.script(script)
    add_tasks(world, "a")
    leave_edits(world)
    building = ["--no-plan", "--scope", "app.py", "--go", "--rounds", "2", "--implementer"]
    kind, *options = dice.choice(
        [["build", "--task", "A", *building], ["work", *building], ["ask", "Guard it", "--worktree", "--agent"]]
    )
    with saboteur.striking():
        job = user.start(kind, *options, dice.choice(AGENTS), "--check", CHECK + "false")
        user.settle(job, at_gate)
        user.retry("jobs", "cancel", job)  # one that was killed may not have come as far as the board
    assert [(task["status"], task["holder"]) for task in user.retry("todo", "list")] == [("backlog", None)]
    assert world.path("app.py").read_text() == BEFORE
    edits_are_whole(world)
