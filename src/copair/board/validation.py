"""Finds problems in a board. copair's own commands prevent most of them, but an import takes a board as it is."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from copair.base.spooling import batches
from copair.board.model import POINTS, SEVERITIES, STORED_STATUSES, Filter, Task
from copair.board.reader import BoardReader
from copair.board.sql import suspects


def problems(board: BoardReader) -> list[str]:
    found = []
    with board.reading():
        for tasks in batches(suspects.tasks(board.database)):
            by_id = _named_by(board, tasks)
            found += [f"{task.id} {problem}." for task in tasks for problem in _of_task(task, by_id)]
        graph: dict[str, list[str]] = {}
        for task_id, other in suspects.dependencies_that_may_loop(board.database):
            graph.setdefault(task_id, []).append(other)
        if _cycle_in(graph):  # the one to name is the first on the whole board
            found.append(f"There is a cycle: {' -> '.join(_cycle_in(suspects.all_dependencies(board.database)))}.")
    return found


def _cycle_in(graph: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        return list(reversed(cycle.args[1]))
    return []


def _named_by(board: BoardReader, tasks: list[Task]) -> dict[str, Task]:
    """Return the tasks that these wait on or are filed under."""
    names = {name for task in tasks for name in (*task.dependencies, task.parent_task) if name is not None}
    return {task.id: task for ids in batches(names) for task in board.tasks(Filter(ids=ids))}


def _of_task(task: Task, by_id: dict[str, Task]) -> Iterator[str]:
    if not task.title.strip():
        yield "has no title"
    for name, allowed in (
        ("status", STORED_STATUSES),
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
