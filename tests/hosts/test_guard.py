"""The review before a session stops."""

import pytest

from copair.testing import HttpError, Silence
from tests.hosts.loop_helpers import law, start
from tests.world import AFTER, finding, review


@pytest.fixture
def guarded(world, committed):
    world.write("earlier.py", "BEFORE_THE_SESSION\n")
    assert world.copair("guard", "on", "--plans").code == 0
    assert world.hook("SessionStart", source="startup") == {}
    world.write("app.py", AFTER)
    return world


def test_it_is_off_by_default_and_can_be_turned_off(world):
    assert world.copair("guard", "status", "--json").json["on"] is False and world.hook() == {}
    assert "copair install" in world.copair("guard", "on").err
    world.write("app.py", "changed\n")
    world.copair("guard", "off")
    assert world.hook() == {} and not world.requests


def test_it_reviews_only_what_changed_since_the_start_or_the_last_pass(guarded):
    assert "passed" in guarded.hook()["systemMessage"] and "BEFORE_THE_SESSION" not in guarded.sent
    assert guarded.hook() == {} and len(guarded.requests) == 1
    guarded.write("later.py", "LATER\n")
    guarded.hook()
    assert "LATER" in guarded.requests[1].prompt and "app.py" not in guarded.requests[1].prompt


def test_a_reviewer_that_always_objects_blocks_three_times(guarded):
    guarded.script(review(finding()))
    answers = []
    for number in range(4):
        guarded.write("app.py", f"{AFTER}# {number}\n")
        answers.append(guarded.hook())
    assert ["Division by zero" in answer.get("reason", "") for answer in answers] == [True, True, True, False]
    assert "gave up" in answers[3]["systemMessage"]


def test_a_session_that_disagrees_may_stop_and_the_loop_comes_second(guarded):
    law(guarded)
    start(guarded)
    guarded.script(review(finding()))
    assert "THE_LAW" not in guarded.hook()["reason"]
    answer = guarded.hook()
    assert "THE_LAW" in answer["reason"] and "has not passed" in answer["systemMessage"] and len(guarded.requests) == 1


@pytest.mark.parametrize(
    ("action", "env"),
    [
        (HttpError(429, {"type": "usage_limit_reached", "message": "limit"}), {}),
        (Silence(), {"COPAIR_GUARD_SECONDS": "1"}),
        (review(finding()), {"COPAIR_CODEX": "off"}),
    ],
)
def test_a_reviewer_that_cannot_answer_never_blocks(guarded, action, env):
    guarded.script(action)
    answer = guarded.hook(env=env)
    assert list(answer) == ["systemMessage"] and "not reviewed" in answer["systemMessage"]


def test_a_plan_is_reviewed_when_claude_leaves_plan_mode(guarded):
    guarded.script(review(finding(file="PLAN-UNDER-REVIEW.md", quote="Drop the table")), review())
    first, second = (
        guarded.hook("PreToolUse", tool_name="ExitPlanMode", tool_input={"plan": plan})
        for plan in ("Drop the table.", "Keep it.")
    )
    assert first["hookSpecificOutput"]["permissionDecision"] == "deny" and "reviewing a plan" in guarded.sent
    assert list(second) == ["systemMessage"]
    huge = {"planFilePath": str(guarded.write("~/plan.md", "x" * 400_001))}
    assert "the limit" in guarded.hook("PreToolUse", tool_name="ExitPlanMode", tool_input=huge)["systemMessage"]


def test_it_outlasts_git_clean(guarded):
    guarded.git("clean", "-qfdx")
    assert guarded.copair("guard", "status", "--json").json["on"] and "passed" in guarded.hook()["systemMessage"]


@pytest.mark.parametrize(
    "event", [{}, {"name": "PreToolUse", "tool_name": "ExitPlanMode", "tool_input": {"plan": "Cut at \ud83d"}}]
)
def test_a_review_that_failed_is_tried_again(guarded, event):
    assert "not reviewed" in guarded.hook(env={"COPAIR_CODEX": "off"}, **event)["systemMessage"]
    assert "passed" in guarded.hook(**event)["systemMessage"]


def test_a_slow_reviewer_is_waited_for_only_twice(guarded):
    guarded.script(Silence())
    assert [bool(guarded.hook(env={"COPAIR_GUARD_SECONDS": "1"})) for _ in range(3)] == [True, True, False]
