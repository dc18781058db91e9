"""What Codex's events say about a failure, and about the model that answered."""

import pytest

from tests.agents.helpers import transcript_of


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Selected model is at capacity. Please try a different model.", "unavailable"),
        ("rate limit exceeded: 30000 tokens per min", "unavailable"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "unavailable"),
        ("unexpected status 502 Bad Gateway", "unavailable"),
        ("stream disconnected before completion: idle timeout waiting for SSE", "unavailable"),
        ("Your workspace is out of credits. Add credits to continue.", "usage_limit"),
        ("You hit your spend cap set by the owner of your workspace.", "usage_limit"),
        ("unexpected status 401 Unauthorized: Incorrect API key", "signed_out"),
        ("The model nope does not exist", "agent_error"),
    ],
)
def test_a_failure_is_known_by_its_wording(message, kind):
    assert transcript_of("codex", {"type": "turn.failed", "error": {"message": message}}).failure.kind == kind


def test_a_rerouted_turn_names_the_model_that_answered():
    item = {"type": "error", "message": "model rerouted: asked-for -> other (HighRiskCyberActivity)"}
    transcript = transcript_of("codex", {"type": "item.completed", "item": item})
    assert (transcript.model, transcript.fell_back) == ("other", True)
