"""Without --gate, `approve` takes only a gate that a command has printed."""

import pytest

from tests.pair import GUARDED, build, pair, work
from tests.world import eventually


@pytest.fixture
def unseen(world, committed):
    """A build that has reached its last gate in the background."""
    world.script(pair([work({"app.py": GUARDED})]))
    job = build(world, "--background").job
    eventually(lambda: '"state":"waiting"' in (world.job_folder(job) / "job.json").read_text())
    return job


def test_each_gate_must_be_printed_by_a_command_that_shows_it(world, unseen):
    def is_printed():
        """A wrong option is refused after an unprinted gate is, so the job stays where it is."""
        return "has not been shown" not in world.copair("approve", unseen, "--tolerate").err

    for command in (["list"], ["show", "--diff"]):
        world.copair("jobs", *command)
    assert not is_printed()
    for command in (["show"], ["wait", "--json"], ["list", "--json"]):
        world.copair("jobs", *command)
        assert is_printed(), command
        next(world.job_folder(unseen).rglob("printed-*")).unlink()
