"""SQL chooses the tasks to check, and must miss no problem."""

import json
import random
from graphlib import CycleError, TopologicalSorter

import msgspec
import pytest

from copair.board import validation
from copair.board.model import Task

FAULTS = [
    *({"title": title} for title in ("", " ", "\u3000\x1f", " fine")),
    *({"status": status} for status in ("odd", "dropped", "done", "integrated")),
    *({"points": points} for points in (0, 2.0, 2.5)),
    {"severity": ""},
    {"tested": True},
    {"tested": True, "tested_how": ""},
    {"e2e_tested": True, "e2e_how": "ran"},
    {"e2e_tested": True, "tested": True, "tested_how": "ran"},
]


def checked_in_memory(tasks):
    by_id = {task.id: task for task in tasks}
    found = [f"{task.id} {problem}." for task in tasks for problem in validation._of_task(task, by_id)]
    try:
        TopologicalSorter({task.id: task.dependencies for task in tasks}).prepare()
    except CycleError as cycle:
        found.append(f"There is a cycle: {' -> '.join(reversed(cycle.args[1]))}.")
    return found


@pytest.mark.parametrize("seed", range(6))
def test_it_finds_what_a_check_of_every_task_finds(world, todo, seed):
    dice = random.Random(seed)
    ids = [f"T-{number}" for number in range(70)]
    tasks = [
        {
            "id": task_id,
            "title": "t",
            "dependencies": dice.sample(ids, dice.randrange(2 + seed % 2)),
            "parent_task": dice.choice([None, None, None, "", dice.choice(ids)]),
            **dice.choice(FAULTS),
        }
        for task_id in ids[:60]
    ]
    todo("import", world.write("~/tasks.jsonl", "\n".join(map(json.dumps, tasks))))
    assert todo("validate").json["problems"] == checked_in_memory(msgspec.convert(todo("list").json, list[Task]))


def test_a_task_that_waits_on_itself_is_a_cycle(world, todo):
    run = todo("import", world.write("~/tasks.jsonl", '{"id": "A", "title": "t", "dependencies": ["A"]}'))
    assert "There is a cycle: A -> A." in run.err
