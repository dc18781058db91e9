"""Several commands that write to one board at once."""

from concurrent.futures import ThreadPoolExecutor

from tests.chaos import faults

TASKS = 30


def boards(world, user, dice, saboteur):
    def add(number):
        run = user.run("todo", "add", f"Task {number}", "--note", "Filed.")
        return run and run.code == 0 and (run.json["id"], f"Task {number}")

    world.todo("init")
    harmful = faults.TO_COMMANDS
    if user.relay:
        harmful = dice.choice([harmful, []])
    with saboteur.striking(harmful, longest_pause=0.1), ThreadPoolExecutor(3) as pool:
        added = set(filter(None, pool.map(add, range(TASKS))))
    tasks = user.retry("todo", "list")
    assert added, "no task was added"
    assert added <= {(task["id"], task["title"]) for task in tasks}, "a task was lost"
    assert len({task["title"] for task in tasks}) == len(tasks), "a task was added twice"
    assert {len(task["notes"]) for task in tasks} == {1}, "a write was made in part"
    user.retry("todo", "validate")
