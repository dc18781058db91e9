"""Pauses a build that has a question, and continues it once the user has answered.

A paused build keeps its workspace, and gives up its slot and its lease. Its task is blocked, so nobody else builds it
or what depends on it. An answer starts the build's worker, which waits until the run has given both back.
"""

from contextlib import suppress

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.board import edits, leases
from copair.board.board import Board
from copair.board.model import Filter
from copair.jobs import worker
from copair.jobs.folder import Gate, JobFolder, Record
from copair.jobs.job import Job
from copair.workflows.work.attempts import attempts_of, is_blocked_by
from copair.workflows.work.model import Attempt, Request

SECONDS_BETWEEN_POLLS = 0.2


def question_of(run: JobFolder, attempt: Attempt) -> Gate | None:
    """Return the gate at which a paused build still waits."""
    if attempt.paused and (record := records.read_if_intact(run.sibling(attempt.job).record_file, Record)):
        return record.gate
    return None


def is_answered(run: JobFolder, attempt: Attempt) -> bool:
    """Tell whether a paused build has been answered. Its worker may since have died, or given up on the run."""
    build = run.sibling(attempt.job)
    return attempt.paused and build.record_file.exists() and build.stored().state in ("running", "failed")


def reclaim_task(board: Board, request: Request, attempt: Attempt) -> bool:
    """Unblock a paused build's task and lease it again. Return False if the board no longer allows that."""
    with board.writing():
        if leases.held(board, attempt.task):  # by a run that died before it had stored that
            leases.renew(board, attempt.task, request.lease_seconds)
            return True
        task = board.find(attempt.task)
        if task and is_blocked_by(task, attempt):
            edits.unblock(board, task.id)
        wanted = Filter(ids=[attempt.task])
        return leases.claim_next(board, wanted, request.target.name, request.lease_seconds) is not None


def wait_while_paused(job: Job) -> None:
    """Hold a build until its run lets it continue. A run that waits at its last gate is resumed for that."""
    run_id = job.folder.stored().parent
    assert run_id
    run = job.folder.sibling(run_id)
    if not _is_paused(run, job.id):
        return
    job.report("waiting", f"for the run {run.id} to give it a slot", milestone=True)
    has_resumed = False
    while True:
        record = run.status()  # first, since a run that has stopped can no longer change the attempt
        if not _is_paused(run, job.id):
            return
        if record.state in ("done", "cancelled"):
            advice = "This build had written nothing."
            if job.folder.has_patch():
                advice = f"`copair jobs show {job.id} --diff` prints what this build wrote."
            raise Failure("refused", f"The run {run.id} is {record.state}. {advice}")
        if record.gate and not has_resumed:
            with suppress(Refused):  # another answer was quicker
                worker.resume(run, job.project, record.limits)
                has_resumed = True
        elif record.state != "running":
            advice = f"`copair jobs show {run.id}` says why, and `copair jobs resume {run.id}` continues both."
            raise Failure("refused", f"Your answer is stored, but the run has stopped. {advice}")
        job.sleep(SECONDS_BETWEEN_POLLS)


def _is_paused(run: JobFolder, build_id: str) -> bool:
    return any(attempt.paused for attempt in attempts_of(run) if attempt.job == build_id)
