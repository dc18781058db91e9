"""Compares the board's integrated tasks with git, to see which were merged, and which are gone."""

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board import leases
from copair.board.board import Board
from copair.board.model import Filter, Task
from copair.git import revisions
from copair.git.store import Store
from copair.workflows.work import branch, history
from copair.workflows.work.model import Target


def integrated_tasks(board: Board, branch_name: str | None = None) -> list[Task]:
    """Return the tasks that the board has as integrated, on one branch or on any."""
    return [task for task in board.tasks(Filter(statuses=["integrated"])) if branch_name in (None, task.branch)]


def sync(board: Board, store: Store) -> tuple[list[Task], list[Task]]:
    """Close the tasks whose work has reached the default branch. Return those, and the ones that still wait."""
    closed, waiting = [], integrated_tasks(board)
    for ref in revisions.default_branch_refs(store):
        for task in history.tasks_in(store, ref, waiting):
            waiting.remove(task)
            with board.writing():
                if board.get(task.id) == task:
                    closed.append(leases.close(board, task, f"Its commit has reached {ref.split('/', 2)[2]}."))
    return closed, waiting


def missing_from(store: Store, tip: str, tasks: list[Task]) -> list[str]:
    """Return the ids of the tasks whose work `tip` lacks."""
    present = history.tasks_in(store, tip, tasks)
    return [task.id for task in tasks if task not in present]


def require_integrated_work(board: Board, store: Store, target: Target) -> None:
    """Refuse a branch that has lost a task's work, since a run would build on dependencies that are not there."""
    tasks = integrated_tasks(board, target.name)
    if not tasks:
        return
    if missing := missing_from(store, branch.tip(store, target), tasks):
        raise Refused(
            f"{target.name} lacks the commits of {listed(missing)}, which the board has as integrated there. "
            "If they were merged, run `copair todo sync`; if they were thrown away, `copair todo move ID backlog`."
        )
