"""The long campaign. It plays episodes until enough faults have hit, and fails if any broke a promise."""

import argparse
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

from tests import postgres
from tests.chaos.episode import play
from tests.chaos.saboteur import KINDS
from tests.chaos.scenarios import ON_POSTGRES, SCENARIOS

# These take long for the faults that they add, so they are played once, and first.
ONCE = ["long_night", "crowd"]
IN_TURN = [name for name in SCENARIOS if name not in ONCE]
FAULTS = 2000
FAULTS_IN_AN_EPISODE = 40

parser = argparse.ArgumentParser(prog="make chaos ARGS=")
parser.add_argument("--faults", type=int, default=FAULTS, help="go on until so many have hit")
parser.add_argument("--seed", type=int, default=0, help="the seed of the first episode")
parser.add_argument("--only", choices=SCENARIOS)
parser.add_argument("--at-once", type=int, default=8, help="an episode spends much of its time waiting")
options = parser.parse_args()
seeds, episodes, started = count(options.seed), [], time.monotonic()


def hits():
    return sum((episode.hits for episode in list(episodes)), Counter())


def scenario_of(seed):
    if options.only:
        return options.only
    if seed < len(ONCE):
        return ONCE[seed]
    return IN_TURN[seed % len(IN_TURN)]


def play_on(_):
    while hits().total() < options.faults:
        seed = next(seeds)
        scenario = scenario_of(seed)
        episode = play(scenario, seed, FAULTS_IN_AN_EPISODE, new_database() if scenario in ON_POSTGRES else "")
        episodes.append(episode)
        verdict = f"BROKEN\n{episode.problem}" if episode.problem else "ok"
        print(f"seed {seed:<4} {scenario:<15} {episode.hits.total():2} faults  {verdict}", flush=True)


with ExitStack() as stack:
    if options.only in (None, *ON_POSTGRES):
        initdb = next(filter(None, map(shutil.which, postgres.PLACES)), None)
        new_database = stack.enter_context(
            postgres.new_server(initdb or sys.exit("Install PostgreSQL's server first."))
        )
    with ThreadPoolExecutor(options.at_once) as pool:
        list(pool.map(play_on, range(options.at_once)))
for name, number in hits().most_common():
    print(f"{number:5}  {name.replace('_', ' ')}")
broken = len([episode for episode in episodes if episode.problem])
jobs = sum(episode.jobs for episode in episodes)
minutes = (time.monotonic() - started) / 60
print(f"{hits().total():5}  faults, {jobs} jobs, {len(episodes)} episodes, {minutes:.0f} min: {broken} broken")
if options.faults >= FAULTS and not options.only and (missed := KINDS - set(hits())):
    sys.exit(f"These faults never hit, so they may have lost their target: {', '.join(sorted(missed))}")
sys.exit(bool(broken))
