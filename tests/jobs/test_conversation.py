"""Usage limits and budgets stop a job between turns, and it can be resumed."""

import time

from copair.agents.prompt import instructions
from copair.jobs import conversation
from copair.testing import Say
from tests.world import review, usage_limit


def test_queued_parts_are_not_sent_to_an_agent_that_cannot_work(world):
    world.script(usage_limit(world, "codex", int(time.time()) + 600))
    assert world.review("--lens", "deep", COPAIR_REVIEW_PARALLEL="1").code == 4
    assert len(world.requests) == 1


def test_a_usage_limit_waits_for_the_user(world, agent):
    resets_at = (int(time.time()) // 60 + 3000) * 60
    world.script(usage_limit(world, agent, resets_at))
    run = world.review("--by", agent)
    assert (run.code, run.json["state"], run.json["resets_at"]) == (4, "limited", resets_at)
    assert "--wait-for-limit" in run.error["message"]
    assert "switch account" in run.error["message"]
    world.script(review())
    assert world.jobs("resume", run.job).code == 0
    assert world.sent.count("+3|     return total") == 1
    assert instructions(conversation.__file__, "continue").strip() in world.requests[0].prompt


def test_wait_for_limit_sleeps_until_the_reset(world):
    usage_limit(world, "claude", 0)
    resets = []

    def script(request):
        if not resets:
            resets.append(int(time.time()) + 3)
        return review() if time.time() >= resets[0] else usage_limit(world, "claude", resets[0])

    world.script(script)
    run = world.review("--by", "claude", "--wait-for-limit")
    assert run.code == 0
    assert float((world.job_folder(run.job) / "sleeps-until.json").read_text()) >= resets[0]
    assert len(world.requests) == 2


def test_budgets_stop_a_job_before_its_next_turn(world):
    assert world.review("--budget-usd", "1").code == 2
    world.script(Say("prose"), review())
    run = world.review("--budget-tokens", "500")
    assert (run.error["kind"], len(world.requests)) == ("budget", 1)
    assert world.jobs("resume", run.job, "--budget-tokens", "5000").code == 0
