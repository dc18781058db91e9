"""The short campaign. `make chaos` is the long one."""

import pytest

from tests.chaos.episode import play


@pytest.mark.parametrize("scenario", ["reviews", "delegation", "builds", "nights"])
def test_faults_lose_nothing_and_pass_nothing(need, scenario):
    need("unshare")
    episode = play(scenario, seed=1, most_faults=4)
    assert not episode.problem, episode.problem
    assert episode.hits or scenario in ("reviews", "delegation"), "no fault hit"  # those two may be over too soon
