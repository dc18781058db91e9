"""A build that is killed anywhere ends as one that never was."""

import random
from collections import Counter

import pytest

from copair.testing import Silence
from tests.night import add_tasks, night, run_work
from tests.pair import BUG, BUGGY, GUARDED, pair, role_of, rule, turns_of, work
from tests.world import review

pytestmark = pytest.mark.usefixtures("committed")
SCRIPT = pair([work({"app.py": BUGGY}), work({"app.py": GUARDED}, F1="fixed")], [review(BUG), rule(F1="confirm")])
BUILD = ["build", "Simplify average", "--json", "--check", "grep -q def app.py"]

# Loaded into copair's processes: the worker kills itself the moment that a file of one of these names is in place.
KILL_AFTER = """
import os, signal
replace = os.replace
def replace_and_die(source, target, **options):
    replace(source, target, **options)
    if os.path.basename(target) in {names!r}:
        os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace_and_die
"""


def kill_after(world, *names):
    world.write("~/site/sitecustomize.py", KILL_AFTER.format(names=names))
    world.env["PYTHONPATH"] = str(world.path("~/site"))


def resumed_to_its_end(world, run):
    crashes = 0
    while run.json["state"] == "crashed":
        crashes += 1
        assert crashes < 100
        run = world.jobs("resume", run.job)
    return run, crashes


def undisturbed(world, *args):
    world.script(SCRIPT)
    run = world.copair(*BUILD, *args)
    world.jobs("cancel", run.job)
    return run.result, Counter(map(role_of, world.requests))


def test_a_build_killed_after_every_step_makes_the_same_commit_with_no_extra_request(world):
    expected, requests = undisturbed(world)
    world.script(SCRIPT)
    kill_after(world, "done.json")
    run, before_gate = resumed_to_its_end(world, world.copair(*BUILD))
    assert run.result["tree"] == expected["tree"]
    assert run.result["outcome"] == "converged"
    assert Counter(map(role_of, world.requests)) == requests
    run, after_gate = resumed_to_its_end(world, world.copair("approve", run.job, "--json"))
    assert before_gate + after_gate == len(list(world.job_folder(run.job).rglob("done.json")))
    assert world.git("rev-parse", "HEAD^{tree}") == expected["tree"]
    assert world.git("rev-list", "--count", "HEAD") == "2"


def test_a_build_killed_inside_turns_ends_with_the_same_files(world, agent):
    expected, _ = undisturbed(world, "--implementer", agent)
    dice, kills = random.Random(agent), []

    def script(request):
        if len(kills) < 8 and dice.random() < 0.5:
            kills.append(role_of(request))
            world.worker("*").kill()
            return Silence()
        return SCRIPT(request)

    world.script(script)
    world.jobs("prune", "--all")
    run, crashes = resumed_to_its_end(world, world.copair(*BUILD, "--implementer", agent))
    assert crashes == len(kills)
    assert crashes >= 3
    assert run.result["tree"] == expected["tree"]
    assert run.result["usage"]["turns"] == expected["usage"]["turns"]


def test_approval_that_is_killed_between_two_files_is_applied_once(world):
    world.script(pair([work("echo more >> app.py; echo new > new.py")]))
    job = world.copair(*BUILD, "--no-plan", "--scope", "*.py").job
    world.write("~/site/sitecustomize.py", KILL_AFTER.format(names=("app.py", "new.py")))
    run = world.copair("approve", job, "--json", PYTHONPATH=str(world.path("~/site")))
    assert run.json["state"] == "crashed"
    assert not world.path("new.py").exists()
    assert world.copair("approve", job).code == 0
    assert world.path("app.py").read_text().count("more") == 1
    assert not world.git("status", "--short")
    assert world.git("rev-list", "--count", "HEAD") == "2"


def test_approval_of_a_work_run_that_is_killed_between_two_files_is_applied_once(world):
    add_tasks(world, "a", "b")
    world.script(night())
    job = run_work(world).job
    assert world.jobs("show").job == job
    kill_after(world, "a.txt")
    assert world.copair("approve", job, "--json").json["state"] == "crashed"
    assert not world.path("b.txt").exists()
    assert sorted(world.jobs("resume", job).result["closed"]) == ["A", "B"]
    assert world.git("rev-parse", "HEAD") == world.git("rev-parse", f"copair/work-{job}")
    assert not world.git("status", "--short")


@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_a_conversation_that_its_agent_has_lost_is_told_again(world, agent, how):
    world.script(pair([work({"app.py": BUGGY})]))
    job = world.copair(*BUILD, "--no-plan", "--scope", "app.py", "--implementer", agent).job
    for file in (*world.home.glob(".codex/sessions/**/*.jsonl"), *world.home.glob(".claude/projects/**/*.jsonl")):
        if how == "deleted":
            file.unlink()
        else:
            file.write_text("")
    world.script(pair([work({"app.py": GUARDED})]))
    run = world.copair("reply", job, "Guard it.", "--json")
    assert run.result["outcome"] == "converged"
    assert "max(len" in run.result["diff"]
    told = turns_of(world, "implementer")[0].prompt
    assert told.index("Simplify average") < told.index("All tests pass.") < told.index("Guard it.")
