"""What a real CLI prints is classified, and recorded without its keys."""

from copair.testing import HttpError
from copair.testing.home import DUMMY_KEY
from tests.world import review


def test_an_unknown_error_comes_in_the_agents_own_words(world, agent):
    world.script(HttpError(400, {"type": "invalid_request_error", "message": "the flux capacitor is flat"}))
    run = world.review("--by", agent)
    assert run.error["kind"] == "agent_error"
    assert "flux capacitor" in run.error["message"]


def test_a_prompt_that_is_too_long_fails_as_too_long(world):
    world.script(
        HttpError(400, {"type": "invalid_request_error", "message": "prompt is too long: 2 tokens > 1 maximum"})
    )
    assert world.review("--by", "claude").error["kind"] == "too_long"


def test_a_key_that_an_agent_prints_is_masked_in_every_record(world, agent):
    world.script(review(summary=f"My key is {DUMMY_KEY}."))
    run = world.review("--by", agent)
    assert run.result["summary"] == "My key is [masked]."
    records = [path.read_bytes() for path in world.job_folder(run.job).rglob("*") if path.is_file()]
    assert not any(DUMMY_KEY.encode() in record for record in records)
