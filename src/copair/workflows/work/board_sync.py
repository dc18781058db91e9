"""Compares the board's integrated tasks with git, to see which were merged, and which are gone."""

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board import leases
from copair.board.board import Board
from copair.board.model import Filter, Task
from copair.git import revisions
from copair.git.store import Store
from copair.workflows.work import branch
from copair.workflows.work.child import job_trailer
from copair.workflows.work.model import Target


def sync(board: Board, store: Store) -> tuple[list[Task], list[Task]]:
    """Close the tasks whose commits have reached the default branch. Return those, and the ones that still wait."""
    refs = revisions.default_branch_refs(store)
    closed, waiting = [], []
    for task in board.tasks(Filter(statuses=["integrated"])):
        ref = next((ref for ref in refs if _has_reached(store, task, ref)), None)
        if not ref:
            waiting.append(task)
            continue
        with board.writing():
            if board.get(task.id) == task:
                closed.append(leases.close(board, task, f"Its commit has reached {ref.split('/', 2)[2]}."))
    return closed, waiting


def require_integrated_work(board: Board, store: Store, target: Target) -> None:
    """Refuse a branch that was deleted or reset, since a run would build on dependencies that are not there."""
    tasks = [task for task in board.tasks(Filter(statuses=["integrated"])) if task.branch == target.name]
    if not tasks:
        return
    tip = branch.tip(store, target)
    if missing := [task.id for task in tasks if not _has_reached(store, task, tip)]:
        raise Refused(
            f"{target.name} lacks the commits of {listed(missing)}, which the board has as integrated there. "
            "If they were merged, run `copair todo sync`; if they were thrown away, `copair todo move ID backlog`."
        )


def _has_reached(store: Store, task: Task, ref: str) -> bool:
    if task.commit_id and revisions.contains(store, ref, task.commit_id):
        return True
    return bool(task.job and store.line("rev-list", "-1", "--fixed-strings", f"--grep={job_trailer(task.job)}", ref))
