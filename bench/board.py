"""The board's everyday commands, on large boards."""

import json
import random
import sys
from functools import partial

from bench.measure import ratio
from tests.world import BEFORE, new_world


def fill(world, size):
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
        }
        for number in range(1, size + 1)
    )
    world.commit({"app.py": BEFORE})
    world.todo("init")
    assert world.todo("import", world.write("~/tasks.jsonl", "\n".join(map(json.dumps, tasks)))).code == 0


def board_commands():
    with new_world() as large, new_world() as huge:
        fill(large, 10_000)
        fill(huge, 100_000)
        for command in (["next"], ["add", "One more"]):
            on_large, on_huge = (partial(world.copair, "todo", *command) for world in (large, huge))
            bare = partial(large.run, sys.executable, "-c", "pass")
            yield ratio(f"todo {command[0]} on 10,000 / python -c pass", 10, on_large, bare, rounds=31)
            yield ratio(f"todo {command[0]} on 100,000 / on 10,000", 2, on_huge, on_large)


BENCHMARKS = (board_commands,)
