"""A second agent tries to refute blocking findings."""

import pytest

from copair.testing import Reply
from tests.workflows.review.helpers import REJECTED, statuses
from tests.world import finding, review


def debate(action):
    def script(request):
        if "objections" in request.schema["properties"]:
            return Reply({"objections": [{"finding": 1, "refuted": True, "argument": "Callers check first."}]})
        if "answers" in request.schema["properties"]:
            answers = [{"finding": 1, "action": action, "argument": "I looked again."}]
            return Reply({"answers": answers if action else []})
        return review(finding())

    return script


@pytest.mark.parametrize(
    ("action", "status", "code"), [("withdraw", "withdrawn", 0), ("insist", "disputed", 3), (None, "disputed", 3)]
)
def test_only_its_reviewer_can_clear_a_challenged_finding(world, action, status, code):
    world.script(debate(action))
    run = world.review("--lens", "security")
    assert (run.code, statuses(run)) == (code, [status])
    assert [request.agent for request in world.requests] == ["codex", "claude", "codex"]
    assert "CWE" in world.requests[2].text
    report = world.copair("jobs", "show").out
    assert "Callers check first." in report
    assert ("I looked again." in report) == bool(action)


def test_with_one_agent_a_fresh_conversation_challenges(world):
    world.script(debate("insist"))
    assert world.review("--challenge", COPAIR_CLAUDE="off").code == 3
    assert [request.agent for request in world.requests] == ["codex"] * 3
    assert 'name="files"' in world.requests[0].text
    assert 'name="files"' not in world.requests[1].text


def test_a_failed_challenge_leaves_the_finding_standing(world):
    world.script(lambda request: review(finding()) if request.agent == "claude" else REJECTED)
    run = world.review("--by", "claude", "--challenge")
    assert (run.code, statuses(run)) == (3, ["verified"])
