"""The detached process that runs a job's workflow and records how it ended."""

import os
import shutil
import time
from datetime import datetime
from importlib import import_module
from typing import BinaryIO

from copair import records
from copair.crashes import as_failure
from copair.errors import Exit, Failure
from copair.jobs.control import WorkerProcess, take_over
from copair.jobs.folder import JobFolder, Limits, Problem, Record, State
from copair.jobs.job import Job, Outcome
from copair.process.detach import detach
from copair.project import Project
from copair.secrets import mask

# Each module has `Request`, `Result` and `run(job, request)`.
WORKFLOWS = {"review": "copair.review.workflow"}
_STATES: dict[str, State] = {"usage_limit": "limited", "cancelled": "cancelled"}


def start(folder: JobFolder, project: Project, kind: str, title: str, request: object, limits: Limits) -> None:
    with take_over(folder) as lock:
        records.write(folder.request_file, request)
        now = time.time()
        records.write(folder.record_file, Record(folder.id, kind, title, str(project.root), now, limits, updated=now))
        _spawn(folder, project, lock)


def resume(folder: JobFolder, project: Project, limits: Limits) -> None:
    with take_over(folder) as lock:
        record = folder.stored()
        if record.complete:
            return
        for stale in (folder.cancel_file, folder.progress_file, folder.result_file):
            stale.unlink(missing_ok=True)
        # To resume a job that ran out of time is to grant it that time again.
        out_of_time = limits.timeout is not None and record.worked >= limits.timeout
        worked = 0 if out_of_time else record.worked
        folder.update(state="running", error=None, exit_code=Exit.WAITING, resets_at=None, limits=limits, worked=worked)
        _spawn(folder, project, lock)


def _spawn(folder: JobFolder, project: Project, lock: BinaryIO) -> None:
    """The worker inherits the lock, so at no moment does a running job look crashed."""
    detach(lambda: _work(folder, project), folder.log_file, keep=lock)


def _work(folder: JobFolder, project: Project) -> None:
    job = Job(folder, project)
    try:
        records.write(folder.worker_file, WorkerProcess(os.getpid(), time.time()))
        workflow = import_module(WORKFLOWS[job.kind])
        _finish(job, workflow.run(job, records.read(folder.request_file, workflow.Request)))
    except Exception as error:
        if folder.record_file.exists():
            _fail(job, as_failure(error, folder.log_file))
        else:
            shutil.rmtree(folder.path, ignore_errors=True)  # what was written while it was being deleted


def _finish(job: Job, outcome: Outcome) -> None:
    records.write(job.folder.result_file, outcome.result)
    if outcome.shortfall and outcome.shortfall.kind in ("usage_limit", "budget"):
        raise outcome.shortfall
    complete = outcome.shortfall is None
    job.folder.update(
        state="done", exit_code=outcome.exit_code, summary=outcome.summary, complete=complete, worked=job.worked()
    )


def _fail(job: Job, failure: Failure) -> None:
    job.folder.update(
        state=_STATES.get(failure.kind, "failed"),
        error=Problem(failure.kind, mask(f"{failure.message} {_advice(failure, job.id)}".strip())),
        exit_code=Exit.WAITING if failure.kind == "usage_limit" else Exit.FAILED,
        resets_at=failure.resets_at,
        worked=job.worked(),
    )


def _advice(failure: Failure, job_id: str) -> str:
    resume = f"copair jobs resume {job_id}"
    if failure.kind == "usage_limit":
        when = datetime.fromtimestamp(failure.resets_at).astimezone() if failure.resets_at else None
        resets = f"The limit resets at {when:%Y-%m-%d %H:%M %Z}. " if when else ""
        return f"{resets}Wait for it with `{resume} --wait-for-limit`, or switch account and run `{resume}`."
    if failure.kind in ("stalled", "timeout", "signed_out", "agent_error", "bad_reply"):
        return f"`{resume}` tries again from there, and `copair jobs log {job_id}` shows what happened."
    return ""
