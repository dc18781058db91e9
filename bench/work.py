"""What building side by side gains."""

import time

from bench.measure import Figure
from tests.night import add_tasks, night, run_work, states
from tests.world import BEFORE, new_world

SECONDS_PER_TURN = 3


def _drain(parallel):
    usual = night()

    def slow(request):
        time.sleep(0 if request.calls_this_turn else SECONDS_PER_TURN)
        return usual(request)

    with new_world() as world:
        world.commit({"app.py": BEFORE})
        add_tasks(world, *"abcdefgh")
        world.script(slow)
        started = time.perf_counter()
        run = run_work(world, "--parallel", parallel)
        assert list(states(run).values()) == ["integrated"] * 8
        return time.perf_counter() - started


def parallel_work():
    four, one = _drain(4), _drain(1)
    yield Figure("8 tasks at --parallel 4 / at --parallel 1", four / one, 1 / 2.5, f"{four:.0f} s against {one:.0f} s")


BENCHMARKS = (parallel_work,)
