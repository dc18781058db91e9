"""Standing budgets, for a job and for a day."""

import time

import pytest

from copair.agents.turn import Usage
from copair.base import records
from copair.base.environment import CONFINED_VARIABLE
from copair.base.errors import Failure, Refused
from copair.config.model import Budget, StandingBudget
from copair.jobs import usage_log
from copair.jobs.folder import Limits
from copair.testing import Say
from tests.jobs.helpers import new_folder
from tests.world import finding, review

USER = "~/.config/copair/config.toml"
DEEP = {"deep_usd": 25, "deep_tokens": 1000}
ONE_TURN = {"COPAIR_BUDGET_DEEP_USD": "0.0001", "COPAIR_REVIEW_PARALLEL": "1"}


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("COPAIR_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


def standing(is_deep=False, **limits):
    return StandingBudget(Budget(**limits), dict.fromkeys(limits, "config.toml"), is_deep)


def spend(file, tokens=1000, usd=None, on_a_key=True, ago=0, billed_as=None):
    file.parent.mkdir(parents=True, exist_ok=True)
    usage = Usage(input_tokens=tokens, cost_usd=usd)
    turn = usage_log.TurnUsage(time.time() - ago, "review", "step", "codex", None, on_a_key, usage, billed_as)
    records.append(file, turn)


def why_stopped(folder, **options):
    try:
        usage_log.check_budget(folder, Limits(**options))
    except Failure as failure:
        return failure.message
    return None


@pytest.mark.parametrize(
    ("budget", "turn", "named"),
    [
        (standing(tokens=1000), {}, "1,000 of the 1,000 tokens that budget.tokens (config.toml)"),
        (standing(usd=2), {"usd": 3}, "$3, counting reported cost only, of the $2 that budget.usd"),
        (standing(True, **DEEP), {"usd": 25}, "budget.deep_usd"),
        (standing(True, **DEEP), {}, "budget.deep_tokens"),
        (standing(True, **DEEP), {"usd": 25, "on_a_key": None, "billed_as": "Amazon Bedrock"}, "budget.deep_usd"),
    ],
)
def test_a_limit_that_is_used_up_is_named_and_an_option_replaces_it(tmp_path, budget, turn, named):
    folder = new_folder(tmp_path, budget=budget)
    spend(folder.usage_file, **turn)
    assert named in why_stopped(folder)
    assert why_stopped(folder, budget_tokens=5000, budget_usd=50) is None


@pytest.mark.parametrize(
    ("budget", "turn"),
    [
        pytest.param(standing(tokens=1001), {}, id="under"),
        pytest.param(standing(usd=0.01), {}, id="no cost reported"),
        pytest.param(standing(**DEEP), {"usd": 30}, id="another lens"),
        pytest.param(standing(True, **DEEP), {"usd": 30, "on_a_key": False}, id="subscription"),
        pytest.param(standing(True, **DEEP), {"usd": 24}, id="tokens with a cost"),
    ],
)
def test_a_limit_leaves_out_what_it_does_not_count(tmp_path, budget, turn):
    folder = new_folder(tmp_path, budget=budget)
    spend(folder.usage_file, **turn)
    assert why_stopped(folder) is None


@pytest.mark.parametrize("limit", [{"daily_tokens": 2000}, {"daily_usd": 2}])
def test_a_daily_limit_counts_today_in_every_project_whatever_the_options(tmp_path, state, limit):
    folder = new_folder(tmp_path, budget=standing(**limit))
    spend(state / "projects/one" / usage_log.LEDGER, usd=1, ago=26 * 3600)
    spend(state / "projects/one" / usage_log.LEDGER, usd=1)
    assert why_stopped(folder) is None
    spend(state / "projects/two" / usage_log.LEDGER, usd=1)
    assert f"budget.{next(iter(limit))}" in why_stopped(folder, budget_tokens=9000, budget_usd=9)


def test_a_build_that_waited_gets_the_budget_that_its_run_has_now(tmp_path):
    run = new_folder(tmp_path, kind="work", budget=standing(tokens=1000), limits=Limits(budget_tokens=2000))
    spend(run.usage_file)
    assert why_stopped(new_folder(tmp_path, parent=run.id), budget_tokens=500) is None


def test_the_options_to_go_on_allow_as_much_again_of_what_is_used_up(tmp_path):
    folder = new_folder(tmp_path, budget=standing(tokens=1000, usd=1))
    spend(folder.usage_file, usd=1.251)
    assert usage_log.options_to_go_on(folder, Limits()) == ["--budget-tokens 2000", "--budget-usd 2.51"]
    assert usage_log.options_to_go_on(folder, Limits(budget_usd=5)) == ["--budget-tokens 2000"]


def test_a_build_is_bound_by_the_budget_of_its_run(tmp_path):
    run = new_folder(tmp_path, kind="work", budget=standing(tokens=1000))
    spend(run.usage_file)
    assert f"resume {run.id}" in why_stopped(new_folder(tmp_path, parent=run.id))


def test_confined_mode_lowers_a_limit_or_keeps_what_the_user_gave(monkeypatch):
    monkeypatch.setenv(CONFINED_VARIABLE, "1")
    budget, raised = standing(True, **DEEP), Limits(budget_usd=26)
    usage_log.refuse_raise_if_confined(budget, Limits(budget_usd=24), before=Limits())
    usage_log.refuse_raise_if_confined(budget, raised, before=raised)
    for limits in (raised, Limits(budget_usd=float("nan"))):
        with pytest.raises(Refused, match="deep_usd"):
            usage_log.refuse_raise_if_confined(budget, limits, before=Limits())


def test_a_review_without_its_witness_does_not_pass_and_only_the_user_raises_the_budget(world):
    world.write(USER, "[budget]\ntokens = 500\nusd = 0.01\n")
    assert "budget.tokens" in world.copair("--confined", "review", "--budget-tokens", "501").err
    world.script(review(finding(severity="medium")))
    run = world.review("--no-run")
    assert (run.code, run.error["kind"], run.json["result"]) == (1, "budget", None)
    world.write(USER, "[budget]\ntokens = 600\n")
    assert "of the 600 tokens" in world.jobs("resume", run.job).error["message"]
    world.write(USER, "[budget]\ntokens = 'many'\n")
    resumed = world.jobs("resume", run.job)
    assert "of the 600 tokens" in resumed.error["message"]
    assert "the settings have a mistake" in resumed.err
    assert len(world.requests) == 1


def test_the_deep_lens_and_the_guard_are_bound(world):
    world.script(Say("prose"))
    run = world.copair("--confined", "review", "--json", "--no-run", "--lens=deep", "--by=claude", **ONE_TURN)
    assert "budget.deep_usd (COPAIR_BUDGET_DEEP_USD)" in run.error["message"]
    assert world.copair("--confined", "jobs", "resume", run.job, "--budget-usd", "26").code == 2
    world.write(USER, "[budget]\ndaily_tokens = 500\n")
    assert world.copair("guard", "on").code == 0
    world.hook("SessionStart")
    world.write("new.py", "x = 1\n")
    world.script(review())
    assert "budget.daily_tokens" in world.hook()["systemMessage"]
    assert not world.requests


def test_a_review_that_is_stopped_after_its_findings_is_inconclusive(world):
    world.script(review(finding(severity="medium", repro="true")))
    run = world.review(COPAIR_BUDGET_TOKENS="500")
    assert (run.code, run.error["kind"], run.result["verdict"]) == (1, "budget", "inconclusive")
