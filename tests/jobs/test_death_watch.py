"""A worker that is killed cannot notify the user, so another process does."""

import json

import pytest

from tests.jobs.helpers import hanging_job
from tests.world import eventually


@pytest.mark.parametrize(("is_cancelled", "expected"), [(False, [("failed", "crashed")]), (True, [])])
def test_a_killed_worker_is_told_of_once_unless_it_was_being_cancelled(world, is_cancelled, expected):
    world.write("~/.config/copair/config.toml", "notify.command = 'cat >> ~/heard'")
    heard = world.write("~/heard", "")
    job = hanging_job(world, "--no-run")
    worker = world.worker(job)
    worker.suspend()
    if is_cancelled:
        (world.job_folder(job) / "cancel").touch()
    worker.kill()
    eventually(lambda: not world.processes())
    events = map(json.loads, heard.read_text().splitlines())
    assert [(event["event"], event["state"]) for event in events] == expected
