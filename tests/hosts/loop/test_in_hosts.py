"""The loop and the guard with the plugin installed in each real CLI."""

import json
import re

import pytest

from copair.testing import Costly, Say, Shell
from tests.hosts.loop.helpers import PROMISE, law, status
from tests.world import COPAIR, finding, review

HEADLESS = {
    "claude": ["claude", "-p", "--allowedTools", "Bash"],
    "codex": ["codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", "-"],
}


@pytest.fixture
def installed(world):
    assert world.copair("install").code == 0
    return world


def test_twelve_rounds_over_a_board_through_a_compaction_and_a_premature_promise(installed, agent):
    world, closed, compactions, bystander = installed, [], [], []
    world.todo("init")
    for number in range(12):
        world.todo("add", f"task {number}")
    law(world)
    world.configure_codex("model_auto_compact_token_limit = 100000")

    def script(request):
        if "BYSTANDER" in request.text:
            return Say("Only passing.")
        if re.search("summary|CHECKPOINT", request.prompt[-6000:]) and len(closed) == 6 and not compactions:
            compactions.append(len(world.requests))
            return Say("<summary>Work so far.</summary>")
        if len(world.requests) == 1:
            return Shell(f"{COPAIR} loop start")
        rounds = json.loads(next(world.repo.glob(".copair/loops/*.json")).read_text())["iteration"]
        if rounds > len(closed):
            closed.append(rounds)
            if rounds == 3:
                bystander.append(world.run(*HEADLESS[agent], stdin="BYSTANDER").code)
            close = Shell(f"{COPAIR} todo move MY-{rounds:03} done")
            return Costly(close, 990_000) if rounds == 6 else close
        return Say(PROMISE if rounds in (4, 12) else "Round over.")

    world.script(script)
    assert world.run(*HEADLESS[agent], stdin="Begin.").code == 0
    assert (status(world)["state"], status(world)["iteration"]) == ("finished", 12)
    assert "MY-005: task 4" in world.sent
    assert world.todo("next").json["task"] is None
    after_compaction = world.requests[compactions[0]].text
    assert "THE_LAW" in after_compaction
    assert "Work so far." in after_compaction
    assert "round 6 " in after_compaction
    passing = [request for request in world.requests if "BYSTANDER" in request.text]
    assert bystander == [0]
    assert len(passing) == 1
    assert "THE_LAW" not in passing[0].text


def test_when_claude_overrides_the_hook_the_loop_is_idle_and_its_session_gone(installed):
    law(installed)
    installed.script(Shell(f"{COPAIR} loop start"), Say("Just talk."))
    installed.run(*HEADLESS["claude"], stdin="Begin.", COPAIR_LOOP_STALL_ROUNDS="50")
    found = status(installed)
    assert (found["state"], found["iteration"]) == ("idle", 8)
    assert "copair loop start work" in found["detail"]
    assert installed.copair("loop", "resume").code == 0
    assert status(installed)["state"] == "orphaned"


def test_an_untrusted_codex_hook_is_visible(installed):
    law(installed)
    installed.script(Shell(f"{COPAIR} loop start"), Say("Started."))
    installed.run("codex", "exec", "-s", "workspace-write", "-", stdin="Begin.")
    assert status(installed)["hook_fired"] is None
    assert "trusted" in status(installed)["detail"]


def test_the_guard_sends_a_finding_back_to_the_session(installed, agent):
    installed.copair("guard", "on")

    def script(request):
        if request.agent != agent:
            return review(finding(file="new.py", quote="BUG = 1")) if "BUG = 1" in request.prompt else review()
        told = "Division by zero" in request.text
        if len(request.tool_results) > told:
            return Say("Done.")
        return Shell(f"echo '{'FIXED' if told else 'BUG'} = 1' > new.py")

    installed.script(script)
    assert installed.run(*HEADLESS[agent], stdin="Begin.").code == 0
    reviews = [request.prompt for request in installed.requests if request.agent != agent]
    assert len(reviews) == 2
    assert "FIXED = 1" in reviews[1]
    assert "app.py" not in reviews[0]
    assert "passed" in installed.copair("guard", "status").out
