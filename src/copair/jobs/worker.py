"""Starts a job's worker: for a new job, a resume or the answer to a gate. `worker_process` is what it then runs."""

import time
from collections.abc import Callable
from socket import socket
from typing import Any, BinaryIO, Self

from copair.base import records
from copair.base.environment import is_confined
from copair.base.errors import Exit, Refused
from copair.base.project import Project
from copair.base.secrets import mask
from copair.base.text import one_line
from copair.config import layers
from copair.config.model import StandingBudget
from copair.jobs import control, migration, spawn, usage_log
from copair.jobs.control import take_over
from copair.jobs.folder import FORMAT, Gate, GateAnswer, JobFolder, Limits, Progress, Record
from copair.jobs.workflow import Workflow


class NewWorker:
    """The worker of a job that is being prepared. The process starts up meanwhile, and waits for `start`.

    `budget` is called once the job is prepared. A run's builds have none of their own.
    """

    def __init__(
        self, folder: JobFolder, project: Project, kind: str, *, budget: Callable[[], StandingBudget] = StandingBudget
    ) -> None:
        self._folder = folder
        self._project = project
        self._kind = kind
        self._budget = budget

    def __enter__(self) -> Self:
        self._connection = spawn.connect(self._kind)
        self._lock = take_over(self._folder)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        self._lock.close()

    def start(self, title: str, request: object, limits: Limits, parent: str | None = None) -> None:
        folder, now, budget = self._folder, time.time(), self._budget()
        usage_log.refuse_raise_if_confined(budget, limits, before=Limits())
        records.write(folder.request_file, request)
        record = Record(
            id=folder.id,
            kind=self._kind,
            title=one_line(mask(title), 200),
            root=str(self._project.root),
            created=now,
            limits=limits,
            parent=parent,
            confined=is_confined(),
            budget=budget,
            updated=now,
        )
        records.write(folder.record_file, record)
        with self._lock:
            _hand_over(self._connection, folder, self._project, self._lock)


def resume(folder: JobFolder, project: Project, limits: Limits) -> None:
    """Start a new worker for a job, unless the job has nothing left to do."""
    with take_over(folder) as lock:
        if not folder.stored().complete:
            _restart(folder, project, limits, lock)


def answer(
    folder: JobFolder,
    project: Project,
    given: GateAnswer,
    gate_id: str | None,
    as_is: bool = False,
    limits: Limits | None = None,
) -> None:
    """Answer the gate at which the job waits, and resume the job."""
    with take_over(folder) as lock:
        record = folder.stored()
        if gate := migration.gate_of(record):
            if given.action == "approve" and gate_id is None:
                _require_printed(folder, record, gate)
            _check_answer(record, gate, given, gate_id=gate_id, as_is=as_is)
            if limits:  # a refusal after the answer is stored would leave it there
                usage_log.refuse_raise_if_confined(_budget_now(record, project)[0], limits, before=record.limits)
            # Until the record says otherwise no worker has read it, so one left by a killed command can be replaced.
            records.write(folder.answer_file(gate.step), given)
            folder.update(approved=gate.id if given.action == "approve" else None)
        elif not _repeats_an_approval(record, given, gate_id):
            raise _no_question(record)
        _restart(folder, project, limits or record.limits, lock)


def cancel(folder: JobFolder, workflow: Workflow[Any]) -> None:
    control.cancel(folder)
    if folder.stored().state != "cancelled":
        return
    if workflow.on_end:
        workflow.on_end(folder)
    if workflow.on_cancel:
        workflow.on_cancel(folder, workflow.request_of(folder))


def empty_reply() -> Refused:
    return Refused("Give your reply as an argument, with --file PATH, or on stdin with `-`.")


def _require_printed(folder: JobFolder, record: Record, gate: Gate) -> None:
    """Refuse to approve a gate that no command has shown. Format 1 kept no note of that, so its gates pass."""
    if record.format == FORMAT and not folder.was_printed(gate):
        raise Refused(
            f"Not approved. Job {record.id} asks a question that has not been shown to you. "
            f"Read it with `copair jobs show {record.id}`, then run the command that it prints."
        )


def _check_answer(record: Record, gate: Gate, given: GateAnswer, *, gate_id: str | None, as_is: bool) -> None:
    """Refuse an answer that was meant for another gate, or that this gate does not accept."""
    show = f"See `copair jobs show {record.id}`."
    if gate_id not in (None, gate.id):
        raise Refused(f"The answer was refused. Gate {gate_id} is stale: the job now asks something else. {show}")
    if given.action == "approve" and not gate.takes_approval:
        raise Refused(
            f"Not approved: it is your turn to write. `copair reply {record.id}` hands the turn back, "
            "with or without edits, and you are asked to approve when the rounds end."
        )
    if given.action == "reply" and not given.text and not gate.takes_edits:
        raise empty_reply()
    if given.action == "approve" and gate.objection and not as_is:
        raise Refused(f"Not approved. {gate.objection} To take it anyway, run `copair approve {record.id} --as-is`.")
    if given.action == "more_rounds" and not gate.takes_rounds:
        raise Refused(f"No rounds were added: job {record.id} is waiting for a different answer. {show}")
    if given.tolerate and not gate.takes_tolerate:
        raise Refused(f"Not approved. --tolerate is only for checks that fail before any edit. {show}")
    if given.message and not gate.takes_message:
        raise Refused("Not approved. --message is for the approval that commits a build, and this one makes no commit.")


def _no_question(record: Record) -> Refused:
    state = record.state
    if state == "running":  # the caller holds the worker's lock, so there is no worker
        state = "crashed"
    command = "show" if record.complete else "resume"
    advice = f"See `copair jobs {command} {record.id}`."
    if record.error and record.error.kind == "budget":  # a plain resume would stop at the same place
        advice = record.error.message
    return Refused(f"Job {record.id} is {state}, and has no question for you. {advice}")


def _repeats_an_approval(record: Record, given: GateAnswer, gate_id: str | None) -> bool:
    """Tell whether the job's worker died after an approval, which this answer would only finish."""
    was_approved = record.state == "running" and record.approved is not None
    return was_approved and given.action == "approve" and gate_id in (None, record.approved)


def _restart(folder: JobFolder, project: Project, limits: Limits, lock: BinaryIO) -> None:
    migration.upgrade(folder)
    record = folder.stored()
    budget, notice = _budget_now(record, project)
    usage_log.refuse_raise_if_confined(budget, limits, before=record.limits)
    worked = record.worked
    if limits.timeout is not None and worked >= limits.timeout:
        worked = 0  # to resume a job that ran out of time is to grant it that time again
    folder.cancel_file.unlink(missing_ok=True)
    folder.update(
        state="running",
        error=None,
        exit_code=Exit.WAITING,
        resets_at=None,
        gate=None,
        limits=limits,
        budget=budget,
        worked=worked,
    )
    folder.progress_file.unlink(missing_ok=True)
    if notice:
        records.append(folder.progress_file, Progress(time.time(), "budget", notice, milestone=True), durable=False)
    if folder.handoff_file.exists():  # else the result is the job's only report, and a replay may fail
        folder.result_file.unlink(missing_ok=True)
    _hand_over(spawn.connect(record.kind), folder, project, lock)


def _budget_now(record: Record, project: Project) -> tuple[StandingBudget, str | None]:
    """Return the standing budget with which a job goes on, and any notice. A mistake in the settings lifts nothing."""
    if record.parent:
        return record.budget, None
    try:
        return layers.load(project).standing_budget(record.budget.is_deep), None
    except Refused as mistake:
        return record.budget, one_line(mask(f"stays as it was, since the settings have a mistake. {mistake.message}"))


def _hand_over(connection: socket, folder: JobFolder, project: Project, lock: BinaryIO) -> None:
    folder.worker_file.unlink(missing_ok=True)
    paths = [str(path) for path in (folder.path, project.root, project.git_dir, project.common_dir) if path]
    spawn.hand_over(connection, paths, lock=lock, log=folder.log_file)
