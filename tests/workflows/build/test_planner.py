"""Planning, alone and at the start of a build."""

import pytest

from tests.pair import GUARDED, draft, pair, role_of, rule, turns_of, work
from tests.world import finding, review

pytestmark = pytest.mark.usefixtures("committed")
DONE = [work({"app.py": GUARDED})]


def objection_to(world, quote):
    path = f"docs/plans/{world.run('date', '+%F').out.strip()}-simplify-average.md"
    return finding(title="Callers pass empty lists", file=path, quote=quote)


def test_a_plan_is_revised_until_nothing_blocks_and_saved_on_approval(world):
    revised = draft(approach="Keep the guard.", answers=[{"finding": "P1", "action": "fixed", "reason": "Kept."}])
    world.script(
        pair(
            DONE,
            lead=[draft(), revised],
            plan_reviewer=[review(objection_to(world, "Drop the guard.")), rule(P1="confirm")],
        )
    )
    run = world.copair("plan", "Simplify average", "--json")
    assert run.code == 4
    assert run.result["outcome"] == "converged"
    assert run.result["plan_findings"][0]["fate"] == "fixed"
    assert [request.agent for request in world.requests] == ["codex", "claude"] * 2
    assert not world.path("docs").exists()
    assert world.copair("approve", run.job).code == 0
    saved = world.path(run.result["plan"]["path"])
    assert "Keep the guard." in saved.read_text()
    assert "`app.py`" in saved.read_text()
    world.script(pair(DONE))
    built = world.copair("build", "--plan", saved, "--json")
    assert built.result["changed"] == ["app.py"]
    assert not turns_of(world, "lead")
    assert "Keep the guard." in turns_of(world, "implementer")[0].prompt
    assert world.copair("build", "--plan", saved, "--background").out.strip() == built.job
    assert world.copair("jobs", "show", "--format", "sarif").code == 2
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nexec copair review --staged\n").chmod(0o755)
    assert world.copair("approve", built.job, "--json").result["commit"]
    assert not world.git("status", "--short")


def test_a_reply_answers_the_plans_questions(world):
    world.script(pair(lead=[draft(questions=["Zero or None?"]), draft(approach="Return None.")]))
    job = world.copair("plan", "Simplify average", "--json").job
    assert "Zero or None?" in world.copair("jobs", "show").out
    assert world.copair("reply", job, "None, please.", "--json").result["plan"]["questions"] == []
    assert "None, please." in turns_of(world, "lead")[1].prompt


@pytest.mark.parametrize("command", ["plan", "build"])
def test_advice_ends_with_no_plan(world, command):
    world.script(pair(lead=[draft(advice="Use statistics.mean.", steps=[])]))
    run = world.copair(command, "What is best?", "--json")
    assert run.code == 0
    assert run.result["advice"] == "Use statistics.mean."
    assert run.result["plan"] is None
    assert len(world.requests) == 1


def test_a_hosts_own_draft_is_reviewed_as_written_by_the_other_agent(world, agent):
    spec = world.write("~/spec.md", "\ufeff# Spec\r\n\r\nOUR_OWN_WORDS déjà\r\n")
    world.script(pair())
    run = world.copair("plan", "--from", spec, "--host", agent, "--json")
    reviewer = turns_of(world, "plan_reviewer")[0]
    assert run.code == 4
    assert reviewer.agent != agent
    assert "| OUR_OWN_WORDS déjà\n" in reviewer.prompt


@pytest.mark.parametrize(
    "plan", [{"risky": True}, {"questions": ["Why?"]}, {"scope": ["**"]}, {"scope": ["app.py", "db/migrations/*.sql"]}]
)
def test_a_build_stops_after_a_plan_that_needs_the_user_unless_go(world, plan):
    world.script(pair(DONE, lead=[draft(**plan)]))
    run = world.copair("build", "Simplify average", "--json")
    assert run.code == 4
    assert run.result["stage"] == "plan"
    assert not turns_of(world, "implementer")
    assert world.copair("build", "Simplify it", "--go", "--json").result["stage"] == "build"


def test_approving_the_plan_twice_does_not_approve_the_diff(world):
    world.script(pair(DONE, lead=[draft(risky=True)]))
    run = world.copair("build", "Simplify average", "--json")
    approve = ["approve", run.job, "--gate", run.json["gate"]["id"]]
    assert [world.copair(*approve).code for _ in range(2)] == [4, 2]
    assert not world.git("status", "--short")


def test_a_plan_that_is_not_agreed_is_not_built_unasked(world):
    world.script(pair(DONE, plan_reviewer=[review(objection_to(world, "Drop the guard.")), rule(P1="insist")]))
    run = world.copair("build", "Simplify average", "--json")
    assert run.result["outcome"] == "stalemate"
    assert "implementer" not in map(role_of, world.requests)
