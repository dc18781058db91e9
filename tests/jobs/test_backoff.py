"""Passing faults are waited out, for a time."""

import time

import pytest

from copair.base.project import Project
from copair.jobs.backoff import Backoff
from copair.jobs.job import Job, is_waiting
from copair.testing import HttpError
from tests.jobs.helpers import new_folder
from tests.night import add_tasks, night, run_work, states
from tests.pair import role_of
from tests.world import review

AT_CAPACITY = HttpError(503, {"code": "server_is_overloaded", "message": "overloaded"})
OVERLOADED = HttpError(529, {"type": "overloaded_error", "message": "Overloaded"})


@pytest.fixture
def world(world):
    """A world whose CLIs leave all retrying to copair."""
    world.configure_codex(tables="request_max_retries = 0")
    world.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    return world


def test_pauses_grow_to_a_minute_and_add_up_to_the_limit(tmp_path, monkeypatch):
    job, pauses = Job(new_folder(tmp_path), Project(tmp_path)), []
    monkeypatch.setattr(job, "sleep", pauses.append)
    backoff = Backoff(job, "step", seconds=300)
    while backoff.wait("busy"):
        pass
    assert pauses[:5] == sorted(pauses[:5])
    assert 45 <= max(pauses) <= 60
    assert sum(pauses) == pytest.approx(300)


def test_waiting_is_visible_and_is_not_working_time(tmp_path):
    job = Job(new_folder(tmp_path), Project(tmp_path))
    with job.waiting():
        before = job.worked()
        time.sleep(0.01)
        assert job.worked() == before
        assert is_waiting(job.folder)
    assert not is_waiting(job.folder)


def test_a_turn_goes_on_in_its_thread_after_a_fault(world, agent):
    world.script({"claude": OVERLOADED, "codex": AT_CAPACITY}[agent], review())
    run = world.review("--by", agent, COPAIR_LIMITS_RETRY_SECONDS="60")
    assert run.code == 0, run.err
    assert "trying again in" in run.err
    assert "did not reach a usable end" in world.requests[-1].text
    assert world.requests[-1].text.count("+3|     return total") == 1


def test_a_fault_that_lasts_stops_a_run_and_blocks_no_task(world, committed):
    add_tasks(world, "a")
    usual = night()
    world.script(lambda request: AT_CAPACITY if role_of(request) == "reviewer" else usual(request))
    run = run_work(world, COPAIR_LIMITS_RETRY_SECONDS="0.2")
    assert "It was retried for" in run.result["stopped"]
    assert world.todo("show", "A").json["blocked"] is None

    world.script(usual)
    assert states(world.jobs("resume", run.job)) == {"A": "integrated"}
    assert {role_of(request) for request in world.requests} == {"reviewer"}
