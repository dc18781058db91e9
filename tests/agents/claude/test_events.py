"""What Claude Code's events say about a failure, progress, the model that answered and the bill."""

import pytest

from copair.agents.claude import setup
from copair.agents.claude.events import read_event
from copair.agents.turn import DeadEnd, Transcript
from copair.testing import HttpError, Say
from tests.agents.helpers import transcript_of, turn_of


def error(code, text):
    return {"type": "assistant", "error": code, "message": {"content": [{"type": "text", "text": text}]}}


def limit(**info):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", **info}}


@pytest.mark.parametrize(
    ("code", "text", "kind"),
    [
        ("server_error", "API Error: Repeated 529 Overloaded errors.", "unavailable"),
        ("server_error", "API Error: Connection dropped (ECONNRESET).", "unavailable"),
        ("rate_limit", "API Error: Request rejected (429)", "unavailable"),
        ("billing_error", "Credit balance is too low", "usage_limit"),
        ("unknown", "API Error: 400 You have reached your specified API usage limits.", "usage_limit"),
        ("model_not_found", "There's an issue with the selected model", "agent_error"),
    ],
)
def test_a_failure_has_a_kind(code, text, kind):
    assert transcript_of("claude", error(code, text)).failure.kind == kind


def test_a_subscriptions_limit_is_not_a_passing_fault():
    failure = transcript_of("claude", limit(resetsAt=99), error("rate_limit", "Rejected")).failure
    assert (failure.kind, failure.resets_at) == ("usage_limit", 99)


def test_a_context_that_needs_credits_is_not_waited_for():
    transcript = transcript_of("claude", limit(), error("rate_limit", "Usage credits required for 1M context"))
    assert isinstance(transcript.failure, DeadEnd)


def test_thinking_is_progress():
    assert read_event({"type": "system", "subtype": "thinking_tokens"}, turn_of("claude"), Transcript()) is True


def test_extra_usage_is_billed_and_is_no_failure():
    transcript = transcript_of("claude", limit(isUsingOverage=True))
    assert (transcript.billed_as, transcript.failure) == ("paid extra usage", None)


@pytest.mark.parametrize(
    ("environment", "cloud"),
    [
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, "Amazon Bedrock"),
        ({"CLAUDE_CODE_USE_FOUNDRY": "true"}, "Microsoft Foundry"),
        ({}, None),
    ],
)
def test_the_settings_name_the_cloud_that_bills(environment, cloud):
    unset = {f"CLAUDE_CODE_USE_{name}": "0" for name in ("BEDROCK", "VERTEX", "FOUNDRY")}
    assert setup.UserSettings(environment=unset | environment).cloud == cloud


def test_a_report_names_the_fallback_model_that_answered(world):
    def script(request):
        if request.body["model"] == world.requests[0].body["model"]:
            return HttpError(404, {"type": "not_found_error", "message": f"model: {request.body['model']}"})
        return Say("Hello.")

    world.script(script)
    run = world.ask("Hello?", "--agent", "claude")
    answered = world.requests[-1].body["model"]
    assert run.result["model"] == answered
    assert f"{answered} answered in place of" in world.copair("jobs", "show", run.job).out
