"""A turn that stalls, runs out of time or cannot succeed is ended."""

import socket

from copair.testing import HttpError, Shell, Silence
from tests.world import eventually, review


def test_a_bad_key_fails_before_the_retries_run_out(world, agent):
    world.script(HttpError(401, {"type": "authentication_error", "message": "invalid key"}))
    run = world.review("--by", agent)
    assert (run.code, run.error["kind"]) == (1, "signed_out")
    assert len(world.requests) <= 4


def test_a_dead_network_fails_as_unreachable(world, agent):
    limits = {"COPAIR_LIMITS_OFFLINE_SECONDS": "0.2", "COPAIR_LIMITS_RETRY_SECONDS": "600"}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = world.path("~/.codex/config.toml")
        config.write_text(config.read_text().replace(world.model.url, url) + "request_max_retries = 0\n")
        run = world.review("--by", agent, ANTHROPIC_BASE_URL=url, **limits)
    assert run.code == 1
    assert "cannot reach" in run.error["message"]


def test_a_silent_model_stalls_and_resumes_in_its_thread(world, agent):
    world.script(Shell("echo EARLIER_WORK"), Silence())
    run = world.review("--by", agent, "--allow", "echo", "--stall-timeout", "4")
    assert (run.code, run.error["kind"]) == (1, "stalled")
    eventually(lambda: not world.processes())
    assert "EARLIER_WORK" in world.copair("jobs", "log", run.job).out
    world.script(review())
    assert world.jobs("resume", run.job, "--stall-timeout", "60").code == 0
    assert "EARLIER_WORK" in world.sent
    assert world.sent.count("+3|     return total") == 1


def test_retry_notices_are_not_progress(world):
    world.script(HttpError(500, {"type": "api_error", "message": "down"}))
    run = world.review("--by", "claude", "--stall-timeout", "3")
    assert run.error["kind"] == "unavailable"
    assert "500" in run.error["message"]


def test_an_agents_own_retries_end_with_the_time_for_retries(world):
    world.script(HttpError(500, {"type": "api_error", "message": "down"}))
    run = world.review("--by", "claude", COPAIR_LIMITS_RETRY_SECONDS="1")
    assert run.error["kind"] == "unavailable"
    assert "was still retrying" in run.error["message"]
    assert "500" in run.error["message"]


def test_a_quiet_command_is_ended_only_by_the_deadline(world, agent):
    world.script(Shell("python3 -c 'import time; time.sleep(100)'"))
    run = world.review("--by", agent, "--allow", "python3", "--stall-timeout", "3", "--timeout", "7")
    assert run.error["kind"] == "timeout"
    eventually(lambda: not world.processes())
