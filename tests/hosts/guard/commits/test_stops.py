"""From a real commit to its review in the background, and on to the session that made it."""

import threading

import pytest

from copair.testing import Say, Shell
from tests.hosts.guard.commits.helpers import commit
from tests.pair import GUARDED, build, pair, work
from tests.workflows.review.helpers import REJECTED
from tests.world import AFTER, eventually, finding, review

AS_OWNER = {"CLAUDE_CODE_SESSION_ID": "owner"}


@pytest.fixture
def guarded(world, committed):
    world.git("checkout", "-qb", "topic")
    assert world.copair("guard", "on", "--commits").code == 0
    return world


def sh(world, script, **env):
    run = world.run("sh", "-ec", script, **env)
    assert (run.code, run.err) == (0, "")


def branches(world):
    return world.copair("guard", "status", "--json").json["branches"]


def wait_for(world, *states):
    eventually(lambda: tuple(branch["state"] for branch in branches(world)) == states, describe=lambda: branches(world))
    return branches(world)[0]


def test_a_burst_is_one_review_and_a_commit_during_it_gets_one_more(guarded):
    world, may_answer = guarded, threading.Event()
    world.script(lambda request: may_answer.wait(60) and review())
    sh(world, f"{commit('one')}; {commit('two')}; echo TWO_AGAIN >> two.py; git commit -qam More; echo DIRTY > one.py")
    eventually(lambda: world.requests)
    assert "TWO_AGAIN" in world.sent
    assert "ONE" in world.sent
    assert "DIRTY" not in world.sent
    sh(world, commit("three"))
    wait_for(world, "running", "queued")
    may_answer.set()
    assert wait_for(world, "pass")["commit"] == world.git("rev-parse", "HEAD")
    assert "THREE" in world.requests[-1].prompt
    assert len(world.jobs("list").json) == 2
    assert world.hook() == {}
    eventually(lambda: not world.processes())


def test_only_the_session_that_committed_hears_once_and_not_of_what_was_dismissed(guarded):
    world = guarded
    other = finding(title="Wrong name", quote="total = sum(values)", scenario="It shadows a builtin.")
    world.script(review(finding(), other))
    world.write("app.py", AFTER)
    sh(world, "git commit -qam Simplify", **AS_OWNER)
    status = wait_for(world, "changes_needed")
    (name,) = [found["id"] for found in status["findings"] if found["title"] == "Wrong name"]
    assert world.copair("dismiss", status["job"], name, "--reason", "It does not.").code == 0
    assert world.hook(session_id="bystander") == {}
    told = world.hook()["reason"]
    assert "Division by zero" in told
    assert "Wrong name" not in told
    assert world.hook() == {}
    shown = world.copair("guard", "status").out
    assert "(high, blocking) Division by zero" in shown
    assert "Wrong name" not in shown
    assert len(world.jobs("list").json) == 1

    world.script(review())
    sh(world, commit("unrelated"), **AS_OWNER)
    later = world.hook()
    assert "still has 1 blocking finding" in later["systemMessage"]
    assert "decision" not in later


def test_a_review_that_failed_is_shown_and_its_commits_are_reviewed_with_the_next(guarded):
    world = guarded
    world.git("checkout", "-q", "main")
    world.script(REJECTED)
    sh(world, commit("first"), **AS_OWNER)
    answer = world.hook()
    assert "was not reviewed" in answer["systemMessage"]
    assert "decision" not in answer
    assert "flux capacitor" in wait_for(world, "failed")["error"]
    world.script(review())
    sh(world, commit("second"), **AS_OWNER)
    assert "passed" in world.hook()["systemMessage"]
    assert "FIRST" in world.sent


def test_a_rebase_that_stops_is_sat_out(guarded):
    world = guarded
    world.run("sh", "-ec", f"{commit('one')}; {commit('two')}; git rebase -q --exec false -f main", **AS_OWNER)
    assert "once git has finished" in world.hook()["systemMessage"]
    threading.Event().wait(4)
    assert not world.requests
    world.run("sh", "-c", "git rebase --continue; git rebase --continue")
    assert "passed" in world.hook()["systemMessage"]
    assert len(world.jobs("list").json) == 1


def test_an_approved_build_is_not_reviewed_again(guarded):
    guarded.script(pair([work({"app.py": GUARDED})]))
    assert guarded.copair("approve", build(guarded).job, "--json").result["commit"]
    assert branches(guarded) == []


def test_without_its_hook_the_guard_says_so_and_reviews_at_the_stop(guarded):
    guarded.path(".git/hooks/post-commit").unlink()
    guarded.commit({"app.py": AFTER})
    guarded.script(review(finding()))
    answer = guarded.hook()
    assert "guard on --commits" in answer["systemMessage"]
    assert "Division by zero" in answer["reason"]


def test_a_real_session_hears_of_its_commit_even_from_inside_a_sandbox(guarded, agent):
    world = guarded
    assert world.copair("install").code == 0
    sandboxed = ["-s", "workspace-write", "--add-dir", world.path(".git"), "--dangerously-bypass-hook-trust", "-"]
    command = {"claude": ["claude", "-p", "--allowedTools", "Bash"], "codex": ["codex", "exec", *sandboxed]}

    def script(request):
        if request.agent != agent:
            return review(finding(file="bug.py", quote="BUG"))
        return Say("Done.") if request.tool_results else Shell(commit("bug"))

    world.script(script)
    assert world.run(*command[agent], stdin="Begin.").code == 0
    assert [request.agent for request in world.requests].count(agent) == 3
    assert "Division by zero" in world.requests[-1].text
