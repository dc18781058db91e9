"""Finds problems in a board. copair's own commands prevent most of them, but an import takes a board as it is."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from copair.board.model import POINTS, SEVERITIES, STATUSES, Task


def problems(tasks: list[Task]) -> list[str]:
    by_id = {task.id: task for task in tasks}
    found = [f"{task.id} {problem}." for task in tasks for problem in _of_task(task, by_id)]
    try:
        TopologicalSorter({task.id: task.dependencies for task in tasks}).prepare()
    except CycleError as cycle:
        found.append(f"There is a cycle: {' -> '.join(reversed(cycle.args[1]))}.")
    return found


def _of_task(task: Task, by_id: dict[str, Task]) -> Iterator[str]:
    if not task.title.strip():
        yield "has no title"
    for name, allowed in (
        ("status", (*STATUSES, "integrated")),
        ("severity", (None, *SEVERITIES)),
        ("points", (None, *POINTS)),
    ):
        if getattr(task, name) not in allowed:
            yield f"has the unknown {name} {getattr(task, name)!r}"
    for other in task.dependencies if task.is_open else ():
        if other not in by_id or by_id[other].status == "dropped":
            yield f"waits on {other}, which {'was dropped' if other in by_id else 'no longer exists'}"
    if task.parent_task and (task.parent_task not in by_id or by_id[task.parent_task].parent_task):
        yield f"is filed under {task.parent_task}, which is missing or is itself a finding"
    if task.e2e_tested and not task.tested:
        yield "is e2e tested, but not tested"
    if (task.tested and not task.tested_how) or (task.e2e_tested and not task.e2e_how):
        yield "is marked as tested, with no evidence"
