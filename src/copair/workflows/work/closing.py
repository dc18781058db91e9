"""Brings the board up to date once a run has been applied."""

from msgspec import Struct

from copair.board import leases
from copair.git.store import Store
from copair.jobs.job import Job
from copair.workflows.work import board_sync, history
from copair.workflows.work.lease import board_as
from copair.workflows.work.model import Result


class SettledTasks(Struct, frozen=True):
    closed: list[str]
    reopened: list[str]


def settle_tasks(job: Job, report: Result, head: str) -> SettledTasks:
    """Close the tasks whose work `head` has, even from an earlier run, and reopen those whose work was removed.

    The choice is stored first, so a replay reports the same tasks, though the board no longer has them as integrated.
    """
    settled = job.step("settle-tasks", SettledTasks, lambda _: _choose(job, report, head))
    with board_as(job, job.id) as board, board.writing():
        for task in board_sync.integrated_tasks(board):
            if task.id in settled.closed:
                leases.close(board, task, f"Approved with the run {job.id}.")
            elif task.id in settled.reopened:
                leases.reopen(board, task, f"Its work had been removed when the run {job.id} was approved.")
    return settled


def _choose(job: Job, report: Result, head: str) -> SettledTasks:
    with board_as(job, job.id) as board:
        tasks = board_sync.integrated_tasks(board)
    closed = [task.id for task in history.tasks_in(Store(job.project, job.folder.store), head, tasks)]
    # Any other task on the branch may be one that a second run has added since the report.
    reported = {*report.removed, *(attempt.task for attempt in report.last_attempts if attempt.state == "integrated")}
    lacking = [task.id for task in tasks if task.branch == report.branch and task.id not in closed]
    return SettledTasks(closed, reopened=[task_id for task_id in lacking if task_id in reported])
