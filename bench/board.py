"""The board's everyday commands, on large boards."""

import json
import random
import sys
from functools import partial
from itertools import count

from bench.measure import Figure, ratio
from tests.world import BEFORE, COPAIR, new_world

MEASURE_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


def new_board_and_tasks(world, size):
    """Create an empty board, and return a file of tasks. At any size, a filter for the rare ones finds 50."""
    dice = random.Random(size)
    tasks = (
        {
            "id": f"MY-{number:03}",
            "title": f"Task number {number}",
            "description": "What is to be done. " * 10,
            "severity": dice.choice(["critical", "high", "medium", "low"]),
            "points": dice.choice([1, 2, 3, 5, 8, 13]),
            "area": f"area-{number % 12}",
            "status": dice.choice(["backlog", "done"]),
            "dependencies": [f"MY-{dice.randrange(1, number):03}"] if number > 1 and dice.random() < 0.3 else [],
            **({"area": "rare", "status": "backlog", "blocked": "Not yet."} if number % (size // 50) == 0 else {}),
        }
        for number in range(1, size + 1)
    )
    world.commit({"app.py": BEFORE})
    world.todo("init")
    return world.write("~/tasks.jsonl", "\n".join(map(json.dumps, tasks)))


def board_commands():
    with new_world() as large, new_world() as huge:
        assert large.todo("import", new_board_and_tasks(large, 10_000)).code == 0
        yield _memory("import", huge, "import", new_board_and_tasks(huge, 100_000))
        yield _memory("list --json", huge, "list", "--json")
        yield _memory("export", huge, "export")
        yield _memory("export FILE", huge, "export", huge.path("~/export.jsonl"))
        yield _memory("restore", huge, "restore", huge.path("~/export.jsonl"), "--replace")
        for command in (["next"], ["add", "One more"]):
            on_large, on_huge = (partial(world.copair, "todo", *command) for world in (large, huge))
            bare = partial(large.run, sys.executable, "-c", "pass")
            yield ratio(f"todo {command[0]} on 10,000 / python -c pass", 10, on_large, bare, rounds=31)
            yield ratio(f"todo {command[0]} on 100,000 / on 10,000", 2, on_huge, on_large)
        for options in (["--area", "rare"], ["--open", "--area", "rare"], ["--status", "blocked"]):
            on_large, on_huge = (partial(world.todo, "list", *options) for world in (large, huge))
            yield ratio(f"list {' '.join(options)}, 100,000 / 10,000", 2, on_huge, on_large, rounds=7)
        on_large, on_huge = (partial(_import_one, world, count()) for world in (large, huge))
        yield ratio("import of one task, 100,000 / 10,000", 2, on_huge, on_large, rounds=7)


def _import_one(world, numbers):
    return world.todo("import", "-", stdin=json.dumps({"id": f"NEW-{next(numbers)}", "title": "One more"}))


def _memory(name, world, *words):
    """The command's peak. A small parent starts it, since on Linux a child's peak begins at its parent's size."""
    run = world.run(sys.executable, "-c", MEASURE_MEMORY, COPAIR, "todo", *words)
    assert run.code == 0, run.err
    peak, seconds = map(float, run.out.split())
    unit = 1 if sys.platform == "darwin" else 1024
    return Figure(f"todo {name} of 100,000 tasks, MB", peak * unit / 1e6, 150, f"{seconds:.1f} s of CPU")


BENCHMARKS = (board_commands,)
