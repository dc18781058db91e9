"""Laws and pauses outlast git's ways of tidying up, and not the user's `rm`."""

import pytest

from tests.hosts.loop.helpers import LAW, status

TIDY_UPS = [
    "clean -qfd",
    "clean -qfdx",
    "clean -qfdX",
    "clean -qfx",
    "clean -qfdx -e .copair",
    "stash -qu",
    "stash -qa",
]


@pytest.mark.parametrize("command", TIDY_UPS)
def test_a_pause_and_its_law_outlast(looping, command):
    looping.commit({".claude/settings.json": "{}"})
    looping.copair("loop", "pause")
    looping.git(*command.split())
    assert "paused" in looping.hook()["systemMessage"]
    looping.copair("loop", "resume")
    looping.git(*command.split())
    assert "THE_LAW" in looping.hook()["reason"]


@pytest.mark.parametrize("command", ["clean -qfd", "stash -qu"])
def test_a_pause_that_copair_has_not_seen_yet_outlasts(looping, command):
    looping.write(".stop", "")
    looping.git(*command.split())
    assert status(looping)["state"] == "paused"


def test_removing_the_pause_file_lifts_the_pause(looping):
    looping.write(".stop", "")
    looping.hook()
    looping.path(".stop").unlink()
    assert "THE_LAW" in looping.hook()["reason"]


def test_a_law_that_the_user_removed_does_not_come_back(looping):
    looping.path(LAW).unlink()
    assert "is gone" in looping.hook()["systemMessage"]
    looping.git("clean", "-qfdx")
    status(looping)
    assert not looping.path(LAW).exists()
