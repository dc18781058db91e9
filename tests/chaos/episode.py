"""One scenario under faults, in namespaces of its own. Its seed fixes the choices, though not the machine's timing."""

import json
import random
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.chaos import leaks
from tests.chaos.processes import other_processes
from tests.chaos.relay import Relay
from tests.chaos.saboteur import Hits, Saboteur
from tests.chaos.scenarios import SCENARIOS
from tests.chaos.user import User
from tests.world import BEFORE, eventually, new_world

NAMESPACES = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child")
# The shell stays as the first process, which collects orphans.
ON_A_SMALL_DISK = 'mount -t tmpfs -o size=600m chaos "$TMPDIR" && "$@"; exit $?'


class Episode(NamedTuple):
    hits: Counter
    jobs: int
    problem: str | None
    """The episode's log, which ends with the failed assertion, if one failed."""


def play(scenario, seed, most_faults, database=""):
    """Play an episode. With the URL of an empty `database`, its board is on PostgreSQL."""
    with tempfile.TemporaryDirectory(prefix="copair-chaos-", dir="/var/tmp") as disk:
        inside = [sys.executable, "-m", "tests.chaos.episode", scenario, str(seed), str(most_faults), database]
        done = subprocess.run(
            [*NAMESPACES, "sh", "-c", ON_A_SMALL_DISK, "sh", *inside],
            cwd=Path(__file__).parents[2],
            env={"PATH": "/usr/bin:/bin", "TMPDIR": disk, "LANG": "C.UTF-8"},
            capture_output=True,
            text=True,
        )
    assert done.stdout, done.stderr
    hits, jobs, passed = json.loads(done.stdout)
    if passed:
        return Episode(Counter(hits), jobs, problem=None)
    return Episode(Counter(hits), jobs, problem=done.stderr)


def _play_inside(scenario, seed, most_faults, database):
    started, dice = time.monotonic(), random.Random(f"{scenario} {seed}")

    def log(line):
        print(f"{time.monotonic() - started:6.1f}  {line}", file=sys.stderr)

    with new_world(tempfile.gettempdir()) as world:
        world.env["TMPDIR"] = str(world.write("../../tmp/.keep", "").parent.resolve())
        world.env["XDG_CACHE_HOME"] = str(world.root / "cache")  # so that the workspaces are on the small disk too
        leaks.plant(world)
        world.commit({"app.py": BEFORE, "notes.txt": "committed\n"})
        relay = None
        if database:
            relay = Relay(database)
            world.env["COPAIR_BOARD_URL"] = relay.url
        user, hits = User(world, log, relay), Hits(most_faults, log)
        try:
            SCENARIOS[scenario](world, user, dice, Saboteur(user, dice, hits))
            _nothing_is_lost_or_left(world, user)
        except Exception:
            for file in (*world.home.glob("state/**/worker.log"), *world.home.glob("state/errors.log")):
                print(file.read_text()[-3000:], end="", file=sys.stderr)
            traceback.print_exc()
            return hits.by_name, len(user.announced), False
        return hits.by_name, len(user.announced), True


def _nothing_is_lost_or_left(world, user):
    eventually(
        lambda: not other_processes(), 60, lambda: f"processes were left: {[one.info for one in other_processes()]}"
    )
    states = {job["job"]: job["state"] for job in user.retry("jobs", "list", "--all")}
    assert user.announced <= set(states), f"a job was lost: {user.announced - set(states)}"
    assert set(states.values()) <= {"done", "cancelled"}, states
    user.retry("usage")
    world.git("fsck", "--strict")
    leaks.none_was_sent_or_stored(world)
    user.retry("jobs", "prune")  # it keeps these jobs, and removes each workspace that no job holds
    left = [path for path in world.root.glob("cache/copair/workspaces/*/*") if path.is_dir()]
    assert not left, f"workspaces were left: {left}"


if __name__ == "__main__":
    print(json.dumps(_play_inside(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])))
