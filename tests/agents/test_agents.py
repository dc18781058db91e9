"""Choosing an agent and its model, signing in, and the ways in which a turn fails."""

import json
import socket
import time

import pytest

from copair.testing import HttpError, Say, Shell, Silence
from copair.testing.home import DUMMY_KEY
from tests.world import CLIS, eventually, review, usage_limit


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
def test_the_default_reviewer(world, args, variables, reviewer):
    assert world.review("--dry-run", *args, **variables).result["by"] == [reviewer]


def test_nobody_answers_for_an_agent_that_is_missing_or_off(world):
    assert world.review(COPAIR_CODEX="OFF").error["kind"] == "switched_off"
    world.uninstall("codex")
    run = world.review("--by", "codex")
    assert (run.code, run.error["kind"]) == (1, "not_installed") and not world.requests


def test_the_only_installed_agent_is_the_default_and_is_labelled(world):
    world.uninstall("codex")
    report = world.copair("review", "--host", "claude").out
    assert "Codex is not installed" in report and "not independent" in " ".join(report.split())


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
    world.write("~/.claude/settings.json", json.dumps({"env": gateway, "apiKeyHelper": "echo from-helper"}))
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


def test_a_bad_key_fails_before_the_retries_run_out(world, agent):
    world.script(HttpError(401, {"type": "authentication_error", "message": "invalid key"}))
    run = world.review("--by", agent)
    assert (run.code, run.error["kind"]) == (1, "signed_out") and len(world.requests) <= 4


def test_a_dead_network(world, agent):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = world.path("~/.codex/config.toml")
        config.write_text(config.read_text().replace(world.model.url, url) + "request_max_retries = 0\n")
        run = world.review("--by", agent, ANTHROPIC_BASE_URL=url, COPAIR_LIMITS_OFFLINE_SECONDS="0.2")
    assert run.code == 1 and "cannot reach" in run.error["message"]


def test_queued_parts_are_not_sent_to_an_agent_that_cannot_work(world):
    world.script(usage_limit(world, "codex", int(time.time()) + 600))
    assert world.review("--lens", "deep", COPAIR_REVIEW_PARALLEL="1").code == 4 and len(world.requests) == 1


def test_inside_codexs_sandbox(world):
    run = world.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "review", "--json")
    assert (run.code, run.error["kind"]) == (1, "sandboxed") and "outside" in run.error["message"]


def test_an_unknown_error_comes_in_the_agents_own_words(world, agent):
    world.script(HttpError(400, {"type": "invalid_request_error", "message": "the flux capacitor is flat"}))
    run = world.review("--by", agent)
    assert run.error["kind"] == "agent_error" and "flux capacitor" in run.error["message"]


def test_a_prompt_that_is_too_long(world):
    world.script(
        HttpError(400, {"type": "invalid_request_error", "message": "prompt is too long: 2 tokens > 1 maximum"})
    )
    assert world.review("--by", "claude").error["kind"] == "too_long"


def test_a_silent_model_stalls_and_resumes_in_its_thread(world, agent):
    world.script(Shell("echo EARLIER_WORK"), Silence())
    run = world.review("--by", agent, "--allow", "echo", "--stall-timeout", "4")
    assert (run.code, run.error["kind"]) == (1, "stalled")
    eventually(lambda: not world.processes())
    assert "EARLIER_WORK" in world.copair("jobs", "log", run.job).out
    world.script(review())
    assert world.jobs("resume", run.job, "--stall-timeout", "60").code == 0
    assert "EARLIER_WORK" in world.sent and world.sent.count("+3|     return total") == 1


def test_retry_notices_are_not_progress(world):
    world.script(HttpError(500, {"type": "api_error", "message": "down"}))
    run = world.review("--by", "claude", "--stall-timeout", "3")
    assert run.error["kind"] == "stalled" and "500" in run.error["message"]


def test_a_quiet_command_is_ended_only_by_the_deadline(world, agent):
    world.script(Shell("python3 -c 'import time; time.sleep(100)'"))
    run = world.review("--by", agent, "--allow", "python3", "--stall-timeout", "3", "--timeout", "7")
    assert run.error["kind"] == "timeout"
    eventually(lambda: not world.processes())


def test_a_usage_limit_waits_for_the_user(world, agent):
    resets_at = (int(time.time()) // 60 + 3000) * 60
    world.script(usage_limit(world, agent, resets_at))
    run = world.review("--by", agent)
    assert (run.code, run.json["state"], run.json["resets_at"]) == (4, "limited", resets_at)
    assert "--wait-for-limit" in run.error["message"] and "switch account" in run.error["message"]
    world.script(review())
    assert world.jobs("resume", run.job).code == 0
    assert world.sent.count("+3|     return total") == 1 and "Continue" in world.requests[0].prompt


def test_wait_for_limit_sleeps_until_the_reset(world):
    usage_limit(world, "claude", 0)
    resets = []

    def script(request):
        if not resets:
            resets.append(int(time.time()) + 3)
        return review() if time.time() >= resets[0] else usage_limit(world, "claude", resets[0])

    world.script(script)
    assert world.review("--by", "claude", "--wait-for-limit").code == 0 and len(world.requests) == 2


def test_budgets_stop_a_job_before_its_next_turn(world):
    assert world.review("--budget-usd", "1").code == 2
    world.script(Say("prose"), review())
    run = world.review("--budget-tokens", "500")
    assert (run.error["kind"], len(world.requests)) == ("budget", 1)
    assert world.jobs("resume", run.job, "--budget-tokens", "5000").code == 0


def test_a_key_that_an_agent_prints_is_masked_in_every_record(world, agent):
    world.script(review(summary=f"My key is {DUMMY_KEY}."))
    run = world.review("--by", agent)
    assert run.result["summary"] == "My key is [masked]."
    records = [path.read_bytes() for path in world.job_folder(run.job).rglob("*") if path.is_file()]
    assert not any(DUMMY_KEY.encode() in record for record in records)
