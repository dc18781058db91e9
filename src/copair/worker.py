"""The detached process that runs a job's workflow and records how it ended."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib import import_module
from types import ModuleType
from typing import BinaryIO

from copair import records
from copair.agents.turn import ThreadLost
from copair.crashes import as_failure
from copair.errors import Exit, Failure, Refused
from copair.jobs import control, migration
from copair.jobs.control import WorkerProcess, take_over
from copair.jobs.folder import Answer, JobFolder, Limits, Problem, Record, State
from copair.jobs.job import Job, Outcome, Waiting
from copair.process.detach import detach
from copair.process.strays import end_strays
from copair.project import Project, is_confined
from copair.secrets import mask
from copair.text import one_line

# Each module has `Request`, `Result` and `run(job, request)`, and may have `abandon(folder, request)`.
WORKFLOWS = {
    "review": "copair.review.workflow",
    "ask": "copair.ask.workflow",
    "plan": "copair.build.plan_workflow",
    "build": "copair.build.workflow",
    "work": "copair.work.workflow",
    "roast": "copair.roast.workflow",
    "search": "copair.research.search_workflow",
    "research": "copair.research.workflow",
    "cite": "copair.research.cite_workflow",
}
_BUILD_IN_A_RUN = "copair.work.child"
_WORTH_ANOTHER_TRY = ("stalled", "timeout", "signed_out", "agent_error", "bad_reply")
_STATES: dict[str, State] = {"usage_limit": "limited", "cancelled": "cancelled"}


def start(
    folder: JobFolder,
    project: Project,
    kind: str,
    title: str,
    request: object,
    limits: Limits,
    parent: str | None = None,
) -> None:
    with take_over(folder) as lock:
        records.write(folder.request_file, request)
        now = time.time()
        record = Record(
            folder.id,
            kind,
            one_line(mask(title), 200),
            str(project.root),
            now,
            limits,
            parent=parent,
            confined=is_confined(),
            updated=now,
        )
        records.write(folder.record_file, record)
        _spawn(folder, project, lock)


def resume(folder: JobFolder, project: Project, limits: Limits) -> None:
    with take_over(folder) as lock:
        if not folder.stored().complete:
            _restart(folder, project, limits, lock)


def answer(
    folder: JobFolder,
    project: Project,
    given: Answer,
    gate_id: str | None,
    as_is: bool = False,
    limits: Limits | None = None,
) -> None:
    """Answer the gate at which the job waits, and go on."""
    with take_over(folder) as lock:
        record = folder.stored()
        if not (gate := record.gate):
            if (
                record.state == "running"
                and given.action == "approve"
                and record.approved
                and gate_id in (None, record.approved)
            ):
                # Its worker died, so this only finishes what was approved.
                _restart(folder, project, record.limits, lock)
                return
            state = "crashed" if record.state == "running" else record.state
            advice = f"`copair jobs {'show' if record.complete else 'resume'} {folder.id}`"
            raise Refused(f"Job {folder.id} is {state}, and has no question for you. See {advice}.")
        if gate_id not in (None, gate.id):
            raise Refused(
                f"Gate {gate_id} is stale: the job now asks something else. See `copair jobs show {folder.id}`."
            )
        if given.action == "approve" and gate.objection and not as_is:
            raise Refused(f"{gate.objection} To take it all the same, run `copair approve {folder.id} --as-is`.")
        if given.action == "more_rounds" and not gate.takes_rounds:
            raise Refused(f"Job {folder.id} waits for something other than rounds. See `copair jobs show {folder.id}`.")
        if given.tolerate and not gate.takes_tolerate:
            raise Refused(f"--tolerate is for checks that fail before any edit. See `copair jobs show {folder.id}`.")
        if given.message and not (record.kind == "build" and gate.step.startswith("end-")):
            raise Refused("--message is for the approval that commits a build. This one makes no commit of its own.")
        # Until the record says otherwise no worker has read it, so one left by a killed command can be replaced.
        records.write(folder.answer_file(gate.step), given)
        folder.update(approved=gate.id if given.action == "approve" else None)
        _restart(folder, project, limits or record.limits, lock)


def cancel(folder: JobFolder) -> None:
    control.cancel(folder)
    if (record := folder.stored()).state == "cancelled":
        release_workspaces(folder)
        workflow = _workflow(record)
        if hasattr(workflow, "abandon"):
            workflow.abandon(folder, records.read(folder.request_file, workflow.Request))


def release_workspaces(folder: JobFolder) -> None:
    if folder.workspaces_file.exists() or folder.old_worktrees.exists():
        from copair.workspace import workspaces  # a review has none, and need not import this

        workspaces.release(folder)


def _workflow(record: Record) -> ModuleType:
    return import_module(_BUILD_IN_A_RUN if record.parent else WORKFLOWS[record.kind])


def _restart(folder: JobFolder, project: Project, limits: Limits, lock: BinaryIO) -> None:
    migration.upgrade(folder)
    worked = folder.stored().worked
    if limits.timeout is not None and worked >= limits.timeout:
        worked = 0  # to resume a job that ran out of time is to grant it that time again
    folder.cancel_file.unlink(missing_ok=True)
    folder.update(
        state="running", error=None, exit_code=Exit.WAITING, resets_at=None, gate=None, limits=limits, worked=worked
    )
    folder.progress_file.unlink(missing_ok=True)
    folder.result_file.unlink(missing_ok=True)
    _spawn(folder, project, lock)


def _spawn(folder: JobFolder, project: Project, lock: BinaryIO) -> None:
    """The worker inherits the lock, so at no moment does a running job look crashed."""
    detach(lambda: _work(folder, project), folder.log_file, keep=lock)


def _work(folder: JobFolder, project: Project) -> None:
    job = Job(folder, project)
    try:
        records.write(folder.worker_file, WorkerProcess(os.getpid(), time.time()))
        with _without_strays(folder):
            _run(job)
    except Exception as error:
        if folder.record_file.exists():
            failure = as_failure(error, folder.log_file)
            _fail(job, failure, _advice(error if isinstance(error, OSError) else failure, job.id))
        else:
            shutil.rmtree(folder.path, ignore_errors=True)  # what was written while it was being deleted


@contextmanager
def _without_strays(folder: JobFolder) -> Iterator[None]:
    """A keeper of an earlier run may have died with its worker, or may yet. A first run is spared the search."""
    resumed = folder.steps.exists()
    if resumed:
        end_strays(folder.id)
    try:
        yield
    finally:
        if resumed:
            end_strays(folder.id)


def _run(job: Job) -> None:
    workflow = _workflow(job.folder.stored())
    try:
        _finish(job, workflow.run(job, records.read(job.folder.request_file, workflow.Request)))
    except Waiting as waiting:
        records.write(job.folder.result_file, waiting.outcome.result)
        job.folder.update(state="waiting", gate=waiting.gate, summary=waiting.outcome.summary, worked=job.worked())


def _finish(job: Job, outcome: Outcome) -> None:
    records.write(job.folder.result_file, outcome.result)
    if outcome.shortfall and outcome.shortfall.kind in ("usage_limit", "budget"):
        raise outcome.shortfall
    complete = outcome.shortfall is None
    job.folder.update(
        state="done", exit_code=outcome.exit_code, summary=outcome.summary, complete=complete, worked=job.worked()
    )
    if complete:
        release_workspaces(job.folder)


def _fail(job: Job, failure: Failure, advice: str) -> None:
    job.folder.update(
        state=_STATES.get(failure.kind, "failed"),
        error=Problem(failure.kind, mask(f"{failure.message} {advice}".strip())),
        exit_code=Exit.WAITING if failure.kind == "usage_limit" else Exit.FAILED,
        resets_at=failure.resets_at,
        worked=job.worked(),
    )


def _advice(failure: Failure | OSError, job_id: str) -> str:
    resume = f"copair jobs resume {job_id}"
    if isinstance(failure, OSError):
        return f"Once that is mended, `{resume}` goes on."
    if failure.kind == "usage_limit":
        when = datetime.fromtimestamp(failure.resets_at).astimezone() if failure.resets_at else None
        resets = f"The limit resets at {when:%Y-%m-%d %H:%M %Z}. " if when else ""
        return f"{resets}Wait for it with `{resume} --wait-for-limit`, or switch account and run `{resume}`."
    if failure.kind in _WORTH_ANOTHER_TRY and not isinstance(failure, ThreadLost):
        return f"`{resume}` tries again from there, and `copair jobs log {job_id}` shows what happened."
    return ""
