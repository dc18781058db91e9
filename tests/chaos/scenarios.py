"""A day's work in each of copair's ways. Each sets the scene, and returns the work to do while the faults strike."""

from concurrent.futures import ThreadPoolExecutor

from copair.testing import Say, Shell
from tests.chaos.faults import CHECK
from tests.night import add_tasks, task_of
from tests.pair import (
    BUG,
    BUGGY,
    GUARDED,
    clean_review,
    draft,
    next_action,
    reply_fields,
    reserved_workspaces,
    role_of,
    rule,
    turn_number,
    work,
    write,
)
from tests.world import AFTER, BEFORE, review

AGENTS = ("claude", "codex")
CROWD = 20
MINE = {"notes.txt": "edited, and not committed\n", "draft.txt": "never added\n"}


def _never_passes(run):
    assert run.code != 0, "a false pass"
    assert (run.json["result"] or {}).get("verdict") != "pass", "a false pass"


def _finds_the_bug(user, job):
    """A damaged quote leaves the review inconclusive, which is true and no pass."""
    run = user.settle(job, judge=_never_passes)
    assert run.code in (3, 5), run.out
    assert run.result["findings"], run.out


def _leave_edits(world):
    for name, text in MINE.items():
        world.write(name, text)


def _edits_are_whole(world):
    assert {name: world.path(name).read_text() for name in MINE} == MINE, "an edit of the user's was lost"


def _approve_or_try_again(run):
    gate = run.json["gate"]
    answer = ["reply", run.job, "Try again."] if gate["objection"] else ["approve", run.job]
    return [*answer, "--gate", gate["id"]]


def reviews(world, user, dice):
    world.script(review(BUG))
    world.write("app.py", AFTER)
    reviewer = dice.choice([*AGENTS, "both"])

    def play():
        _finds_the_bug(user, user.start("review", "--by", reviewer))
        assert world.path("app.py").read_text() == AFTER

    return play


def crowd(world, user, dice):
    world.script(review(BUG))
    world.write("app.py", AFTER)

    def start(number):
        while not ((run := user.run("review", "--background", "--fresh", "--by", AGENTS[number % 2])) and run.job):
            pass

    def play():
        with ThreadPoolExecutor(CROWD) as pool:
            list(pool.map(start, range(CROWD)))
            jobs = [job["job"] for job in user.retry("jobs", "list", "--all")]
            list(pool.map(lambda job: _finds_the_bug(user, job), jobs))
        assert len(jobs) >= CROWD

    return play


def delegation(world, user, dice):
    world.script(lambda request: Say("Done.") if request.calls_this_turn else Shell(write({"app.py": GUARDED})))
    _leave_edits(world)
    writer = dice.choice(AGENTS)

    def play():
        run = user.settle(user.start("ask", "Guard it", "--write", "--agent", writer, "--thread", "guard"))
        # The agent says "Done." even if its command was killed. The result must not.
        changed = []
        if world.path("app.py").read_text() != BEFORE:
            changed = ["app.py"]
        assert run.result["changed"] == changed, run.result
        _edits_are_whole(world)

    return play


def _pair_that_looks(world):
    """The implementer's first version has a bug, and the reviewer reports it for as long as it is really there."""

    def script(request):
        role = role_of(request)
        is_follow_up = "rulings" in reply_fields(request)
        if role == "implementer":
            if turn_number(request) == 0:
                return next_action(work({"app.py": BUGGY, "new.py": "NEW = 1\n"}), request)
            return next_action(work({"app.py": GUARDED, "new.py": "NEW = 1\n"}, F1="fixed"), request)
        if role == "lead":
            return draft(scope=["*.py"])
        if role == "reviewer" and (reserved_workspaces(world)[-1] / "app.py").read_text() == BUGGY:
            return rule(BUG, F1="insist") if is_follow_up else review(BUG)
        return rule(F1="confirm") if is_follow_up else review()

    return script


def builds(world, user, dice):
    world.script(_pair_that_looks(world))
    dirty = dice.random() < 0.5
    if dirty:
        _leave_edits(world)
    options = ["--implementer", dice.choice(AGENTS), *dice.choice([[], ["--no-plan", "--scope", "*.py"]])]
    check = CHECK + "grep -q len app.py && { ! grep -q total app.py || grep -q NEW new.py; }"

    def at_gate(run):
        if run.result["outcome"] == "converged":
            assert "max(len(values), 1)" in run.result["diff"], "a false pass"
        return _approve_or_try_again(run)

    def play():
        run = user.settle(user.start("build", "Simplify average", "--go", "--check", check, *options), at_gate)
        assert run.result["applied"], "approved work was lost"
        assert world.path("app.py").read_text() == GUARDED, "approved work was lost"
        assert world.path("new.py").read_text() == "NEW = 1\n", "approved work was lost"
        left = [" M app.py", " M notes.txt", "?? draft.txt", "?? new.py"] if dirty else []
        status = world.run("git", "--no-optional-locks", "status", "--porcelain", "--", ":!docs").out.splitlines()
        assert status == left, status
        assert world.git("rev-list", "--count", "HEAD") == ("1" if dirty else "2")
        if dirty:
            _edits_are_whole(world)

    return play


def nights(world, user, dice):
    def script(request):
        if role_of(request) == "implementer":
            return next_action(work({f"{task_of(request)}.txt": "done\n"}), request)
        return clean_review(request)

    world.script(script)
    add_tasks(world, "a", "b", c="a")
    _leave_edits(world)
    check = CHECK + '! find *.txt -empty | grep ""'
    options = ["--no-plan", "--go", "--implementer", dice.choice(AGENTS), "--check", check]

    def at_gate(run):
        tasks = user.retry("todo", "list")
        if all(task["status"] in ("integrated", "done") for task in tasks):
            return _approve_or_try_again(run)
        blocked = any(task["blocked"] for task in tasks)
        return ["reply", run.job, "Try again."] if blocked else ["jobs", "resume", run.job]

    def play():
        user.settle(user.start("work", *options), at_gate)
        tasks = [(task["id"], task["status"], task["holder"]) for task in user.retry("todo", "list")]
        assert sorted(tasks) == [(name, "done", None) for name in "ABC"], f"a task was lost: {tasks}"
        assert sorted(world.git("log", "--format=%(trailers:key=Task,valueonly)").split()) == ["A", "B", "C"]
        assert [world.path(f"{name}.txt").read_text() for name in "abc"] == ["done\n"] * 3
        _edits_are_whole(world)

    return play


def failures(world, user, dice):
    """Work that looks right to everyone and fails its check. It is offered only with an objection, and abandoned."""

    def script(request):
        if not request.schema:
            return Say("Done.") if request.calls_this_turn else Shell(write({"app.py": GUARDED}))
        if role_of(request) == "implementer":
            return next_action(work({"app.py": GUARDED}), request)
        return review()

    world.script(script)
    add_tasks(world, "a")
    _leave_edits(world)
    building = ["--no-plan", "--scope", "app.py", "--go", "--rounds", "2", "--implementer"]
    kind, *options = dice.choice(
        [["build", "--task", "A", *building], ["work", *building], ["ask", "Guard it", "--worktree", "--agent"]]
    )

    def at_gate(run):
        assert not any(check["passed"] for check in run.result.get("checks", [])), "a false pass"
        assert run.json["gate"]["objection"] or kind == "work", "a false pass"
        assert user.retry("todo", "show", "A")["status"] != "integrated", "a false pass"
        return ["jobs", "cancel", run.job]

    def play():
        job = user.start(kind, *options, dice.choice(AGENTS), "--check", CHECK + "false")
        user.settle(job, at_gate)
        user.retry("jobs", "cancel", job)  # one that was killed may not have come as far as the board
        assert [(task["status"], task["holder"]) for task in user.retry("todo", "list")] == [("backlog", None)]
        assert world.path("app.py").read_text() == BEFORE
        _edits_are_whole(world)

    return play


def boards(world, user, dice):
    world.todo("init")

    def add(number):
        run = user.run("todo", "add", f"Task {number}")
        return run.json["id"] if run and run.code == 0 else None

    def play():
        with ThreadPoolExecutor(3) as pool:
            added = list(filter(None, pool.map(add, range(40))))
        listed = {task["id"] for task in user.retry("todo", "list")}
        assert added, "a task was lost"
        assert len(set(added)) == len(added), "a task was lost"
        assert set(added) <= listed, "a task was lost"
        user.retry("todo", "validate")

    return play


SCENARIOS = {scenario.__name__: scenario for scenario in (reviews, delegation, builds, nights, failures, boards, crowd)}
