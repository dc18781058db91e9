import pytest

from copair.testing import HttpError, Say
from tests.sandbox.machines import block_sandbox, wrap_codex


def doctor(world, *args, **options):
    run = world.copair("doctor", "--json", *args, **options)
    return run.code, {check["name"]: check for check in run.json["checks"]}


def test_doctor_says_what_is_billed_and_what_is_missing(world):
    code, checks = doctor(world)
    assert code == 0
    assert checks["claude sign-in"]["ok"]
    assert checks["sandbox"]["ok"]
    assert not world.requests
    assert "ANTHROPIC_API_KEY" in checks["claude billing"]["detail"]
    assert (checks["codex plugin"]["fix"], checks["jev"]["ok"]) == ("`copair install codex`", False)


def test_one_working_agent_is_enough(world):
    del world.env["ANTHROPIC_API_KEY"]
    code, checks = doctor(world)
    assert code == 0
    assert "claude auth login" in checks["claude sign-in"]["fix"]
    world.uninstall("codex")
    code, checks = doctor(world)
    assert code == 1
    assert "npm install" in checks["codex"]["detail"]


def test_doctor_is_not_ready_where_a_plain_review_would_fail(world):
    code, checks = doctor(world, COPAIR_CODEX="off")
    assert (code, checks["default reviewer"]["ok"]) == (1, False)
    world.write("~/.config/copair/config.toml", '[fence]\nweb_domains = ["docs.example.invalid"]\n')
    code, checks = doctor(world)
    assert (code, checks["default reviewer"]["ok"]) == (1, False)
    world.write("~/.config/copair/config.toml", '[fence]\nadd_dirs = ["~/gone"]\n')
    code, checks = doctor(world)
    assert (code, checks["settings"]["ok"]) == (1, False)
    code, checks = doctor(world, XDG_CACHE_HOME=str(world.path("app.py")))
    assert (code, checks["cache folder"]["ok"]) == (1, False)


def test_doctor_is_not_ready_once_the_daily_budget_is_spent(world):
    world.write("~/.config/copair/config.toml", "[budget]\ndaily_tokens = 1\n")
    assert world.review().code == 0
    code, checks = doctor(world, COPAIR_CLAUDE="off")
    assert code == 1
    assert "budget.daily_tokens" in checks["daily budget"]["detail"]


def test_doctor_names_a_deny_rule_that_hides_the_checkouts_from_claude(world):
    world.write("~/.claude/settings.json", '{"permissions": {"deny": ["Read(~/.cache/**)"]}}')
    code, checks = doctor(world, COPAIR_CODEX="off", COPAIR_ROLES_REVIEWER="claude")
    assert code == 1
    assert "Read(~/.cache/**)" in checks["claude deny rules"]["detail"]


def test_doctor_says_which_commands_a_partial_set_up_cannot_run(world):
    world.write("~/.codex/config.toml", 'model_provider = "typo"\n')
    world.write("~/.gitconfig", "[user]\nuseConfigOnly = true\n")
    report = world.copair("doctor").out
    assert "Model provider `typo` not found" in report
    assert "git does not know who commits" in report
    assert "Builds and runs cannot commit" in report
    assert "need --solo" in report
    block_sandbox(world)
    assert world.copair("doctor", "--json").json["conclusion"].startswith("Only reviews and questions work")


def test_untrusted_hooks_and_a_stale_plugin_are_shown(world):
    world.copair("install")
    checks = doctor(world)[1]
    assert checks["codex plugin"]["ok"]
    assert checks["claude hook trust"]["ok"]
    assert not checks["codex hook trust"]["ok"]
    assert "stop" in checks["codex hook trust"]["detail"]
    world.write("~/.local/share/copair/marketplace/plugin/skills/ask/SKILL.md", "older")
    assert doctor(world)[1]["codex plugin"]["detail"] == "out of date"


@pytest.mark.fence
def test_the_probe_passes_on_the_real_clis_at_no_cost(world):
    code, checks = doctor(world, "--probe")
    steps = ("resume", "read fence", "write fence", "check in a workspace")
    probed = [f"{agent} {step}" for agent in ("claude", "codex") for step in steps]
    assert [checks[name] for name in probed if not checks[name]["ok"]] == []
    assert code == 0
    assert not world.requests


def test_the_probe_fails_when_a_fence_leaks(world):
    fenced, open_wide = 'default_permissions="copair"', 'sandbox_mode="danger-full-access"'
    wrap_codex(world, f"args = [arg.replace({fenced!r}, {open_wide!r}) for arg in args]")
    code, checks = doctor(world, "--probe", COPAIR_CLAUDE="off")
    assert code == 1
    assert "LEAK" in checks["codex read fence"]["detail"]
    assert "LEAK" in checks["codex write fence"]["detail"]


def test_live_makes_one_call_to_each_agent(world):
    world.script(
        lambda request: Say("ready") if request.agent == "claude" else HttpError(400, {"message": "no credit"})
    )
    checks = doctor(world, "--live")[1]
    assert checks["claude live call"]["ok"]
    assert "no credit" in checks["codex live call"]["detail"]
    assert not checks["default reviewer"]["ok"]
    assert len(world.requests) == 2
