"""Choosing an agent and its model, and signing in."""

import json

import pytest

from copair.testing import Reply, Shell
from copair.testing.home import DUMMY_KEY
from tests.world import CLIS, finding, review


@pytest.mark.parametrize(
    ("args", "variables", "reviewer"),
    [
        ([], {}, "codex"),
        ([], {"COPAIR_ROLES_REVIEWER": "claude"}, "claude"),
        ([], {"CODEX_SESSION_ID": "x"}, "claude"),
        ([], {"CLAUDE_CODE_SESSION_ID": "x", "COPAIR_ROLES_REVIEWER": "claude"}, "codex"),
        (["--host", "codex"], {"CLAUDE_CODE_SESSION_ID": "x"}, "claude"),
    ],
)
def test_the_default_reviewer_is_the_other_agent_than_the_host(world, args, variables, reviewer):
    assert world.review("--dry-run", *args, **variables).result["by"] == [reviewer]


def test_nobody_answers_for_an_agent_that_is_missing_or_off(world):
    assert world.review(COPAIR_CODEX="OFF").error["kind"] == "switched_off"
    world.uninstall("codex")
    run = world.review("--by", "codex")
    assert (run.code, run.error["kind"]) == (1, "not_installed")
    assert not world.requests


def test_the_only_installed_agent_is_the_default_and_is_labelled(world):
    world.uninstall("codex")
    report = world.copair("review", "--host", "claude").out
    assert "Codex is not installed" in report
    assert "not independent" in " ".join(report.split())


@pytest.mark.parametrize(
    ("source", "notice"),
    [("print('0.1.0')", "too old"), ("raise SystemExit(1)", "does not run")],
    ids=["too old", "broken"],
)
def test_the_other_agent_reviews_if_the_usual_ones_cli_cannot_run(world, source, notice):
    world.program("codex", source)
    run = world.review("--dry-run")
    assert run.result["by"] == ["claude"]
    assert notice in run.result["notices"][0]


def test_after_a_sign_out_the_other_agent_is_reviewer_and_witness(world):
    assert world.review("--dry-run", "--host", "codex").result["by"] == ["claude"]
    del world.env["ANTHROPIC_API_KEY"]
    ruling = Reply({"rulings": [{"finding": "F1", "ruling": "fix_first", "reason": "It crashes."}]})
    world.script(lambda request: ruling if len(world.requests) > 1 else review(finding(severity="medium")))
    run = world.review("--host", "codex")
    assert run.code == 3
    assert [request.agent for request in world.requests] == ["codex", "codex"]
    assert "claude auth login" in " ".join(run.result["notices"])


def test_a_family_means_its_newest_model_and_a_custom_provider_keeps_its_own(world):
    world.configure_codex('model = "my-local-model"')
    world.review()
    world.review("--model", "luna", "--effort", "max")
    world.write("~/.codex/config.toml", f'openai_base_url = "{world.model.url}/v1"\nanalytics.enabled = false\n')
    world.configure_codex("features.enable_request_compression = false")
    world.review(CODEX_API_KEY=DUMMY_KEY)
    assert [request.model for request in world.requests] == ["my-local-model", "gpt-6-luna", "gpt-6.2-sol"]


def test_claudes_own_gateway_and_key_helper_keep_working(world):
    gateway = {"ANTHROPIC_BASE_URL": world.env.pop("ANTHROPIC_BASE_URL"), "CLAUDE_CODE_EFFORT_LEVEL": "low"}
    del world.env["ANTHROPIC_API_KEY"]
    settings = {"env": {**gateway, "ANTHROPIC_MODEL": None}, "apiKeyHelper": "echo from-helper"}
    world.write("~/.claude/settings.json", json.dumps(settings))
    assert world.review("--by", "claude").result["usage"]["api_key_billed"] is True
    assert (world.requests[0].headers["x-api-key"], world.requests[0].effort) == ("from-helper", "xhigh")


def test_behind_a_gateway_claude_keeps_its_own_model_unless_the_alias_is_mapped(world):
    world.env["ANTHROPIC_AUTH_TOKEN"] = world.env.pop("ANTHROPIC_API_KEY")
    assert world.review("--by", "claude", ANTHROPIC_MODEL="local").result["usage"]["api_key_billed"] is True
    world.review("--by", "claude", ANTHROPIC_MODEL="local", ANTHROPIC_DEFAULT_OPUS_MODEL="large")
    assert [request.model for request in world.requests] == ["local", "large"]


def test_codex_behind_a_version_managers_shim_can_read(world):
    world.program("codex", f"import os, sys\nos.execv({str((CLIS / 'codex').resolve())!r}, sys.argv)")
    world.script(Shell("cat app.py"), review())
    world.review()
    assert "total = sum" in world.requests[1].tool_results[0]


def test_a_custom_provider_runs_though_the_login_check_says_signed_out(world):
    assert world.run("codex", "login", "status").code == 1
    assert world.review().code == 0
