"""The detached process that runs a job's workflow, and records how it ended."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from copair.agents.turn import DeadEnd, ThreadLost
from copair.base import records
from copair.base.crashes import as_failure
from copair.base.errors import ErrorKind, Exit
from copair.base.process.detach import restore_signals
from copair.base.process.orphans import end_orphans
from copair.base.project import Project
from copair.base.secrets import mask
from copair.jobs import death_watch, spawn, usage_log
from copair.jobs.control import WorkerProcess
from copair.jobs.folder import JobFolder, Problem, Record, Shortfall, State
from copair.jobs.job import AtGate, Job, Outcome
from copair.jobs.workflow import Workflow

_WORTH_ANOTHER_TRY = ("stalled", "timeout", "signed_out", "unavailable", "agent_error", "bad_reply")
_STATES: dict[str, State] = {"usage_limit": "limited", "cancelled": "cancelled"}


def main(connection: int, workflow_of: Callable[[Record], Workflow[Any]]) -> bool:
    """Run the job that this process is handed over a connection. Return whether it was handed one."""
    restore_signals()
    os.chdir("/")
    handover = spawn.wait_for_job(connection)
    if not handover:
        return False
    path, *places = map(Path, handover.paths)
    folder, project, started = JobFolder(path), Project(*places), time.time()
    with death_watch.watched(handover.paths, started), os.fdopen(handover.lock, "ab"):
        if folder.record_file.exists():
            _work(Job(folder, project), workflow_of)
        record = records.read_if_intact(folder.record_file, Record)
    if record:
        # The job's lock is free by now, so nobody waits for this, or for its import.
        from copair.jobs import notify

        notify.job_stopped(folder, project, record, started)
    return True


def _work(job: Job, workflow_of: Callable[[Record], Workflow[Any]]) -> None:
    folder = job.folder
    try:
        records.write(folder.worker_file, WorkerProcess(os.getpid(), time.time()), durable=False)
        with _without_orphans(folder):
            run_workflow(job, workflow_of(folder.stored()))
    except Exception as error:
        if folder.record_file.exists():
            _fail(job, error)
        else:
            shutil.rmtree(folder.path, ignore_errors=True)  # what was written while it was being deleted


@contextmanager
def _without_orphans(folder: JobFolder) -> Iterator[None]:
    """Stop the processes that an earlier run of the job left behind. A first run has none to look for."""
    resumed = folder.steps.exists()
    if resumed:
        end_orphans(folder.id)
    try:
        yield
    finally:
        if resumed:
            end_orphans(folder.id)


def run_workflow(job: Job, workflow: Workflow[Any]) -> None:
    """Run a workflow to its end or its next gate, and record that. A failure is left to the caller."""
    try:
        outcome = workflow.run(job, workflow.request_of(job.folder))
    except AtGate as waiting:
        records.write(job.folder.result_file, waiting.outcome.result)
        gate = replace(waiting.gate, shortfall=_shortfall(job, waiting.outcome))
        job.folder.update(state="waiting", gate=gate, summary=waiting.outcome.summary, worked=job.worked())
        return
    _finish(job, outcome)
    if outcome.shortfall is None and workflow.on_end:
        workflow.on_end(job.folder)


def _shortfall(job: Job, so_far: Outcome) -> Shortfall | None:
    if not so_far.shortfall:
        return None
    options = usage_log.options_to_go_on(job.folder, job.limits)
    return Shortfall(so_far.shortfall.kind, mask(so_far.shortfall.message), options)


def _finish(job: Job, outcome: Outcome) -> None:
    records.write(job.folder.result_file, outcome.result)
    if outcome.shortfall and outcome.shortfall.kind in ("usage_limit", "budget"):
        raise outcome.shortfall
    complete = outcome.shortfall is None
    job.folder.update(
        state="done", exit_code=outcome.exit_code, summary=outcome.summary, complete=complete, worked=job.worked()
    )


def _fail(job: Job, error: Exception) -> None:
    failure = as_failure(error, job.folder.log_file)
    if isinstance(error, OSError):
        advice = f"After you fix that, `copair jobs resume {job.id}` continues the job."
    elif isinstance(error, ThreadLost | DeadEnd):
        advice = ""
    else:
        advice = _advice_for(failure.kind, job.id, failure.resets_at)
    exit_code = Exit.FAILED
    if failure.kind == "usage_limit":
        exit_code = Exit.WAITING
    job.folder.update(
        state=_STATES.get(failure.kind, "failed"),
        error=Problem(failure.kind, mask(f"{failure.message} {advice}".strip()), mask(failure.cause)),
        exit_code=exit_code,
        resets_at=failure.resets_at,
        worked=job.worked(),
    )


def _advice_for(kind: ErrorKind, job_id: str, resets_at: float | None = None) -> str:
    """Return how to go on with a job that has failed in this way."""
    resume = f"copair jobs resume {job_id}"
    if kind == "usage_limit":
        resets = ""
        if resets_at:
            resets = f"The limit resets at {datetime.fromtimestamp(resets_at).astimezone():%Y-%m-%d %H:%M %Z}. "
        return f"{resets}Wait for it with `{resume} --wait-for-limit`, or switch account and run `{resume}`."
    if kind in _WORTH_ANOTHER_TRY:
        return f"`{resume}` tries again from there, and `copair jobs log {job_id}` shows what happened."
    return ""
