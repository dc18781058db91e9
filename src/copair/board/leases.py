"""Moves a task through `copair work`: held under a lease, then on an integration branch, then done."""

from copair.base.errors import Failure
from copair.board import edits, picker
from copair.board.board import Board
from copair.board.model import LEASED, Filter, Task
from copair.board.sql import read, write


class LeaseLost(Failure):
    def __init__(self, task_id: str) -> None:
        super().__init__("cancelled", f"This job no longer holds {task_id}, so it may not merge or close it.")


def holder_for(job_id: str) -> str:
    return LEASED + job_id


def claim_next(board: Board, wanted: Filter, branch: str, seconds: float) -> Task | None:
    with board.writing():
        if not (task := read.first_startable(board.database, wanted, None, branch, claiming=True)):
            return None
        write.put_lease(board.database, board.who, seconds)
        action = "take_over" if task.holder else "claim"
        return board.update(task, action, holder=board.who, status="in_progress", branch=branch)


def held(board: Board, task_id: str) -> Task | None:
    """Return the task if the caller holds it. An expired lease counts until somebody else takes the task."""
    task = board.find(task_id)
    return task if task and task.holder == board.who else None


def renew(board: Board, task_id: str, seconds: float) -> Task:
    with board.writing():
        task = _require_held(board, task_id)
        write.put_lease(board.database, board.who, seconds)
        return task


def mark_integrated(board: Board, task_id: str, commit: str) -> None:
    with board.writing():
        task = _require_held(board, task_id)
        board.update(task, "integrate", status="integrated", holder=None, commit_id=commit)


def give_back(board: Board, task_id: str) -> None:
    with board.writing():
        if held(board, task_id):
            picker.release(board, task_id)


def reopen(board: Board, task: Task, why: str) -> None:
    """Move a task back to the backlog. It keeps its commit, so a later run on the branch does not build it twice."""
    with board.writing():
        board.update(task, "move", status="backlog")
        board.add_note(task.id, why)


def close(board: Board, task: Task, why: str) -> Task:
    return edits.move(board, task.id, "done", {}, why)


def _require_held(board: Board, task_id: str) -> Task:
    if task := held(board, task_id):
        return task
    raise LeaseLost(task_id)
