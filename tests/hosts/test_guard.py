"""The review before a session stops."""

from types import SimpleNamespace

import pytest

from copair.base.errors import Failure
from copair.hosts.guard.decisions import SessionChange, decide
from copair.testing import HttpError, Reply, Silence
from copair.workflows.review.model import Coverage
from tests.hosts.loop.helpers import law, start
from tests.workflows.review.helpers import stored_finding
from tests.world import AFTER, finding, review

CHANGE = SessionChange(base="before", tree="after", dependencies=[], left_out=[])
EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"


@pytest.fixture
def guarded(world, committed):
    world.write("earlier.py", "BEFORE_THE_SESSION\n")
    assert world.copair("guard", "on", "--plans").code == 0
    assert world.hook("SessionStart", source="startup") == {}
    world.write("app.py", AFTER)
    return world


def test_the_guard_is_off_by_default_and_can_be_turned_off(world):
    assert world.copair("guard", "status", "--json").json["on"] is False
    assert world.hook() == {}
    assert "copair install" in world.copair("guard", "on").err
    world.write("app.py", "changed\n")
    world.copair("guard", "off")
    assert world.hook() == {}
    assert not world.requests


def test_turning_the_guard_on_again_says_when_that_ends_the_review_of_plans(world):
    world.copair("guard", "on", "--plans")
    assert "Plans are no longer reviewed" in world.copair("guard", "on").err
    assert "Plans" not in world.copair("guard", "on").err


def test_the_guard_reviews_only_what_changed_since_the_start_or_the_last_pass(guarded):
    assert "passed" in guarded.hook()["systemMessage"]
    assert "BEFORE_THE_SESSION" not in guarded.sent
    assert guarded.hook() == {}
    assert len(guarded.requests) == 1
    guarded.write("later.py", "LATER\n")
    guarded.hook()
    assert "LATER" in guarded.requests[1].prompt
    assert "app.py" not in guarded.requests[1].prompt


def test_a_reviewer_that_always_objects_blocks_three_times(guarded):
    guarded.script(review(finding()))
    answers = []
    for number in range(4):
        guarded.write("app.py", f"{AFTER}# {number}\n")
        answers.append(guarded.hook())
    assert ["Division by zero" in answer.get("reason", "") for answer in answers] == [True, True, True, False]
    assert "gave up" in answers[3]["systemMessage"]


def test_a_proved_finding_blocks_until_its_script_passes_though_the_reviewer_forgets_it(guarded):
    guarded.script(review(finding(severity="medium", repro=EMPTY_LIST)), review())
    first = guarded.hook()["reason"]
    assert EMPTY_LIST in first
    assert "ZeroDivisionError" in first
    assert "as a test" in first

    guarded.write("app.py", "def average(values):\n    return sum(values) / len(values) if values else None\n")
    assert "AssertionError" in guarded.hook()["reason"]
    assert "AssertionError" in guarded.requests[1].prompt

    guarded.write("app.py", "def average(values):\n    return sum(values) / max(len(values), 1)\n")
    assert "not reviewed" in guarded.hook(env={"COPAIR_CODEX": "off"})["systemMessage"]
    assert "passed its review. Scripts show 1 earlier finding to be fixed." in guarded.hook()["systemMessage"]
    assert "its script now passes" in guarded.copair("jobs", "show").out

    guarded.write("later.py", "LATER\n")
    guarded.hook()
    assert "Division by zero" not in guarded.requests[-1].prompt


def test_a_proved_finding_keeps_to_the_cap_and_its_reviewer_can_withdraw_it(guarded):
    intended = review(withdrawn=[{"id": "F1", "reason": "The docs now say so."}])
    silent = review(withdrawn=[])
    guarded.script(review(finding(repro=EMPTY_LIST)), silent, silent, silent, intended)
    answers = []
    for number in range(5):
        guarded.write("app.py", f"{AFTER}# {number}\n")
        answers.append(guarded.hook(host="codex"))
    assert ["reason" in answer for answer in answers] == [True, True, True, False, False]
    assert "gave up" in answers[3]["systemMessage"]
    assert "passed its review. The reviewer withdrew 1 finding" in answers[4]["systemMessage"]


def test_a_finding_that_is_withdrawn_after_a_reply_does_not_block_the_next_stop(guarded):
    gives_way = Reply({"answer": "So it is.", "withdrawn": [{"id": "F1", "reason": "It is intended."}]})
    guarded.script(review(finding(repro=EMPTY_LIST)), gives_way, review())
    assert "reason" in guarded.hook()
    assert guarded.copair("reply", guarded.jobs("show").job, "It is meant to raise.").code == 0
    guarded.write("app.py", f"{AFTER}# It raises for no values.\n")
    assert "passed its review" in guarded.hook()["systemMessage"]


def test_a_proved_finding_still_blocks_while_the_reviewer_is_down(guarded):
    guarded.script(review(finding(severity="medium", repro=EMPTY_LIST)))
    assert "reason" in guarded.hook()
    down = {"COPAIR_CODEX": "off"}
    guarded.write("app.py", "def average(values):\n    return sum(values) / len(values) if values else None\n")
    blocked = guarded.hook(env=down)
    assert "AssertionError" in blocked["reason"]
    assert "was not reviewed" in blocked["systemMessage"]
    assert "were not acted on" in guarded.hook(env=down)["systemMessage"]


def test_a_pass_with_open_findings_says_so(guarded):
    guarded.script(review(finding(severity="low")))
    assert "passed its review with 1 open finding." in guarded.hook()["systemMessage"]
    assert "pass with 1 open finding" in guarded.copair("jobs", "list").out


def test_a_session_that_disagrees_may_stop_and_the_loop_comes_second(guarded):
    law(guarded)
    start(guarded)
    guarded.script(review(finding()))
    assert "THE_LAW" not in guarded.hook()["reason"]
    answer = guarded.hook()
    assert "THE_LAW" in answer["reason"]
    assert "has not passed" in answer["systemMessage"]
    assert len(guarded.requests) == 1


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
    assert list(answer) == ["systemMessage"]
    assert "not reviewed" in answer["systemMessage"]


def test_a_plan_is_reviewed_when_claude_leaves_plan_mode(guarded):
    guarded.script(review(finding(file="PLAN-UNDER-REVIEW.md", quote="Drop the table")), review())
    first, second = (
        guarded.hook("PreToolUse", tool_name="ExitPlanMode", tool_input={"plan": plan})
        for plan in ("Drop the table.", "Keep it.")
    )
    assert first["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "Drop the table." in guarded.requests[0].prompt
    assert guarded.jobs("show").result["lens"] == "plan"
    assert list(second) == ["systemMessage"]
    huge = {"planFilePath": str(guarded.write("~/plan.md", "x" * 400_001))}
    assert "the limit" in guarded.hook("PreToolUse", tool_name="ExitPlanMode", tool_input=huge)["systemMessage"]


def test_the_guard_outlasts_git_clean(guarded):
    guarded.git("clean", "-qfdx")
    assert guarded.copair("guard", "status", "--json").json["on"]
    assert "passed" in guarded.hook()["systemMessage"]


@pytest.mark.parametrize(
    "event", [{}, {"name": "PreToolUse", "tool_name": "ExitPlanMode", "tool_input": {"plan": "Cut at \ud83d"}}]
)
def test_a_review_that_failed_is_tried_again(guarded, event):
    assert "not reviewed" in guarded.hook(env={"COPAIR_CODEX": "off"}, **event)["systemMessage"]
    assert "passed" in guarded.hook(**event)["systemMessage"]


def test_a_slow_reviewer_is_waited_for_only_twice(guarded):
    guarded.script(Silence())
    assert [bool(guarded.hook(env={"COPAIR_GUARD_SECONDS": "1"})) for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize(
    ("verdict", "blocks_so_far", "passes", "blocks"),
    [
        ("pass", 0, True, False),
        ("nothing_to_review", 0, True, False),
        ("inconclusive", 0, False, False),
        ("changes_needed", 0, False, True),
        ("changes_needed", 2, False, True),
        ("changes_needed", 3, False, False),
    ],
)
def test_the_verdict_decides_whether_a_change_passes_or_blocks(verdict, blocks_so_far, passes, blocks):
    result = SimpleNamespace(
        verdict=verdict, findings=[stored_finding()], fixed=[], fail_on="high", coverage=Coverage([], [])
    )
    decision = decide(lambda _: ("JOB", result), CHANGE, blocks_so_far)
    assert decision.passed == passes
    assert bool(decision.answer.go_on) == blocks


def test_a_failed_review_is_no_pass():
    def fail(_):
        raise Failure("agent_error", "The agent crashed.")

    assert not decide(fail, CHANGE, blocks_so_far=0).passed


def test_code_that_was_not_read_is_no_pass(guarded):
    guarded.git("init", "-q", "nested")
    guarded.write("nested/inner.py", "x = 1\n")
    guarded.write("nested/.git/index", "damaged")
    assert "inconclusive" in guarded.hook()["systemMessage"]


@pytest.mark.parametrize(
    "first_review",
    [pytest.param(review(finding()), id="blocked"), pytest.param(review(unable="no file opens"), id="inconclusive")],
)
def test_a_change_that_did_not_pass_is_reviewed_again_with_the_next(guarded, first_review):
    guarded.script(first_review, review())
    guarded.hook()
    guarded.write("later.py", "LATER\n")
    guarded.hook()
    assert "total = sum(values)" in guarded.requests[1].prompt


def test_after_a_pull_the_reviewer_gets_only_the_sessions_work(guarded):
    team = guarded.home / "team"
    guarded.git("clone", "-q", guarded.repo, team)
    guarded.write("~/team/theirs.py", "MARK_THEIRS\n")
    guarded.git("add", "-A", cwd=team)
    guarded.git("commit", "-qm", "Theirs", cwd=team)
    guarded.git("commit", "-qam", "Mine")
    guarded.git("pull", "-q", "--rebase", team, "main")
    assert "passed" in guarded.hook()["systemMessage"]
    assert "total = sum(values)" in guarded.sent
    assert "MARK_THEIRS" not in guarded.sent
