"""What the hooks cost: a session that uses neither a loop nor the guard, and a commit under the guard."""

import sys

from bench.measure import ratio
from tests.world import BEFORE, COPAIR, new_world


def idle_hook():
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        world.todo("init")
        world.copair("loop", "init")
        world.copair("loop", "start", "--session", "another")
        event = '{"hook_event_name": "Stop", "session_id": "idle"}'
        yield ratio(
            "idle hook / python -c pass",
            2,
            lambda: world.run(COPAIR.with_name("copair-hook"), "--host", "claude", stdin=event),
            lambda: world.run(sys.executable, "-c", "pass"),
            rounds=51,
        )


def commit_hook():
    with new_world() as world:
        world.commit({"app.py": BEFORE})
        assert world.copair("guard", "on", "--commits").code == 0
        yield ratio(
            "commit hook / python -c pass",
            3,
            lambda: world.run(world.path(".git/hooks/post-commit")),
            lambda: world.run(sys.executable, "-c", "pass"),
            rounds=51,
        )
        assert world.copair("guard", "status", "--json").json["branches"]


BENCHMARKS = (idle_hook, commit_hook)
