"""The short campaign. `make chaos` is the long one."""

import pytest

from tests.chaos.episode import play
from tests.platforms import linux_only

FAULTS = 4


@linux_only("an episode runs in namespaces of its own, and its faults use /proc")
@pytest.mark.parametrize("scenario", ["reviews", "delegation", "builds", "nights", "failures"])
def test_faults_lose_nothing_and_pass_nothing(need, scenario):
    need("unshare")
    hits = 0
    for seed in range(20):
        episode = play(scenario, seed, most_faults=FAULTS - hits)
        assert not episode.problem, episode.problem
        hits += episode.hits.total()
        if hits >= FAULTS:
            return
    pytest.fail(f"only {hits} faults hit anything")
