"""What a report says beside the result."""

import pytest

from copair.config.model import Budget, StandingBudget
from copair.jobs import notices, usage_log
from copair.jobs.folder import Limits
from copair.testing import Say
from tests.jobs.helpers import new_folder
from tests.pair import delegate


def test_a_run_has_each_notice_of_its_builds_once(tmp_path):
    run = new_folder(tmp_path, kind="work")
    for _ in range(2):
        notices.add(new_folder(tmp_path, parent=run.id), "Left out.")
    assert notices.for_report(run) == ["Left out."]


@pytest.mark.parametrize(
    ("standing", "option", "names"),
    [
        (Budget(tokens=5), None, []),
        (Budget(usd=5, daily_usd=9), None, ["budget.usd", "budget.daily_usd"]),
        (Budget(usd=5), 7, ["--budget-usd"]),
    ],
)
def test_a_build_has_the_dollar_limits_of_its_run(tmp_path, standing, option, names):
    run = new_folder(tmp_path, kind="work", budget=StandingBudget(standing), limits=Limits(budget_usd=option))
    assert usage_log.dollar_limits(new_folder(tmp_path, parent=run.id), Limits()) == names


def test_a_report_names_a_broken_skill_and_a_budget_that_does_not_bind(world, agent):
    world.write("~/.config/copair/config.toml", "budget.usd = 5\nfence.inherit_skills = true\n")
    skill = world.write(f"~/.{agent}/skills/deploy/SKILL.md", "\0" * 100)
    world.script(Say("Done."))
    run = delegate(world, "--agent", agent)
    assert run.code == 0, run.err
    assert str(skill) in run.json["notices"][0]
    shown = world.copair("jobs", "show", run.job).err
    assert str(skill) in shown
    assert ("do not count towards budget.usd" in shown) == (agent == "codex")
