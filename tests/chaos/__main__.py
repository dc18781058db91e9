"""The long campaign. It plays episodes until enough faults have hit, and fails if any broke a promise."""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.chaos.episode import play
from tests.chaos.scenarios import SCENARIOS

# A crowd takes the whole machine, so it comes less often.
MIX = [
    "crowd",
    *["builds", "nights", "reviews", "failures", "builds", "delegation", "nights", "failures", "boards"] * 3,
]
FAULTS_IN_AN_EPISODE = 25

parser = argparse.ArgumentParser(prog="make chaos ARGS=")
parser.add_argument("--faults", type=int, default=501, help="go on until so many have hit")
parser.add_argument("--seed", type=int, default=0, help="the seed of the first episode")
parser.add_argument("--only", choices=SCENARIOS)
parser.add_argument("--at-once", type=int, default=2)
options = parser.parse_args()
seeds, episodes, started = count(options.seed), [], time.monotonic()


def hits():
    return sum((episode.hits for episode in list(episodes)), Counter())


def play_on(_):
    while hits().total() < options.faults:
        seed = next(seeds)
        scenario = options.only or MIX[seed % len(MIX)]
        episode = play(scenario, seed, FAULTS_IN_AN_EPISODE)
        episodes.append(episode)
        verdict = f"BROKEN\n{episode.problem}" if episode.problem else "ok"
        print(f"seed {seed:<4} {scenario:<11} {episode.hits.total():2} faults  {verdict}", flush=True)


with ThreadPoolExecutor(options.at_once) as pool:
    list(pool.map(play_on, range(options.at_once)))
for name, number in hits().most_common():
    print(f"{number:5}  {name.replace('_', ' ')}")
broken = len([episode for episode in episodes if episode.problem])
jobs = sum(episode.jobs for episode in episodes)
minutes = (time.monotonic() - started) / 60
print(f"{hits().total():5}  faults, {jobs} jobs, {len(episodes)} episodes, {minutes:.0f} min: {broken} broken")
sys.exit(bool(broken))
