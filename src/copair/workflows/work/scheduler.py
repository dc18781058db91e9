"""Keeps a run's slots busy: claims a task, starts its build, and updates the board when that ends."""

import shutil
import time

from msgspec.structs import asdict, replace

from copair.base import records
from copair.base.errors import Failure
from copair.base.secrets import mask
from copair.board import edits, leases
from copair.board.board import Board
from copair.board.model import Filter, Task
from copair.git import revisions
from copair.git.store import Store
from copair.jobs import control, usage_log, worker
from copair.jobs.folder import JobFolder, Limits, Problem, Record
from copair.jobs.job import Job, is_waiting
from copair.workflows.build import board_tasks
from copair.workflows.build.model import Result as BuildResult
from copair.workflows.work import branch, patch, questions
from copair.workflows.work.attempts import attempts_of, build_result, is_blocked_by, reason_for_block, reference_to
from copair.workflows.work.child import TASK_BUILD
from copair.workflows.work.lease import board_as
from copair.workflows.work.model import Attempt, Request, TaskRequest
from copair.workflows.work.progress import RunProgress
from copair.workspace.apply import CheckoutState

SECONDS_BETWEEN_BOARD_POLLS = 2
SECONDS_BETWEEN_BUILD_POLLS = 0.05
MAX_CRASHES_PER_TASK = 3
MAX_FAILURES_IN_A_ROW = 3
# These say nothing about the task, and the next one would meet them too.
_STOPS_THE_RUN = (
    "budget",
    "unavailable",
    "signed_out",
    "not_installed",
    "switched_off",
    "sandboxed",
    "storage",
    "command",
    "refused",
)
_TAKEN = "Somebody else took it, or changed it on the board."


def stop_builds(folder: JobFolder) -> None:
    builds = [folder.sibling(attempt.job) for attempt in attempts_of(folder) if attempt.state == "building"]
    for build in builds:  # all are asked before any is waited for
        if build.has_worker():
            build.cancel_file.touch()
    for build in builds:
        control.stop_worker(build)


class Scheduler:
    def __init__(self, job: Job, request: Request) -> None:
        self.job, self.request = job, request
        self.attempts = attempts_of(job.folder)
        self.stopped: Failure | None = None
        self._failures_in_a_row = 0
        self._progress = RunProgress(job)

    def drain(self) -> None:
        """Build tasks until none can be started, and no build that is running could change that."""
        try:
            for attempt in self._building():
                self._resume_build(attempt)
            self._supervise()
        except Failure as failure:
            if failure.kind in ("cancelled", "timeout"):
                stop_builds(self.job.folder)
            if failure.kind != "timeout":
                raise
            self.stopped = failure
            for attempt in self._building():
                folder = self._folder(attempt)
                if folder.record_file.exists() and folder.stored().state != "cancelled":
                    self._record_outcome(attempt)  # it ended before it could be stopped

    def _supervise(self) -> None:
        running, next_poll = self._building(), 0.0
        while True:
            self.job.check()
            for attempt in [attempt for attempt in running if not self._folder(attempt).has_worker()]:
                if self._record_outcome(attempt):
                    running.remove(attempt)
                next_poll = 0
            if time.monotonic() >= next_poll:
                for attempt in self._answered():
                    if all(other.slot != attempt.slot for other in running) and self._continue(attempt):
                        running.append(attempt)
                while len(running) < self.request.parallel and (started := self._start_next(running)):
                    running.append(started)
                if not running and not self._should_wait_for_others():
                    return
                next_poll = time.monotonic() + SECONDS_BETWEEN_BOARD_POLLS
            self._progress.relay(running)
            if running and all(is_waiting(self._folder(attempt)) for attempt in running):
                self.job.sleep(SECONDS_BETWEEN_BUILD_POLLS)
            else:
                time.sleep(SECONDS_BETWEEN_BUILD_POLLS)

    def _continue(self, attempt: Attempt) -> bool:
        """Let a build that was answered go on, in the slot that its setup knew. Return False if its task is gone."""
        with board_as(self.job, attempt.job) as board:
            has_task = questions.reclaim_task(board, self.request, attempt)
        if not has_task:
            self._abandon(attempt, _TAKEN)
            return False
        attempt.state, attempt.reason, attempt.paused = "building", "", False
        self._save()
        self._progress.start_again(attempt)
        self._resume_build(attempt)
        self._progress.announce(attempt.task, "continues with your answer")
        return True

    def _abandon(self, attempt: Attempt, reason: str) -> None:
        """Cancel a paused build. What it wrote stays in its patch."""
        folder = self._folder(attempt)
        if folder.record_file.exists():
            worker.cancel(folder, TASK_BUILD)
        attempt.state, attempt.reason, attempt.paused = "lost", reason, False
        self._save()
        self._progress.announce(attempt.task, f"lost. {reason}")

    def _start_next(self, running: list[Attempt]) -> Attempt | None:
        job, request = self.job, self.request
        if not self._may_take_more():
            return None
        # A build that was resumed, or whose machine slept, has yet to renew its lease.
        taken = [other.task for other in (*running, *self._answered())]
        wanted = Filter(request.areas, ids=self._only_tasks(), other_than=taken)
        folder = JobFolder.create(job.project)
        try:
            with board_as(job, folder.id) as board:
                task = leases.claim_next(board, wanted, request.target.name, request.lease_seconds)
            if not task:
                return None
            for earlier in self.attempts:
                if earlier.paused and earlier.task == task.id:
                    self._abandon(earlier, "Its task was unblocked on the board, and is built anew.")
            slot = min(set(range(1, request.parallel + 1)) - {other.slot for other in running})
            attempt = Attempt(task=task.id, title=mask(task.title), job=folder.id, slot=slot)
            self.attempts.append(attempt)
            self._save()
            task_request = self._task_request(Store.create(job.project, folder.store), task, slot)
            with worker.NewWorker(folder, job.project, "build") as build:
                build.start(f"{task.id} {task.title}", task_request, self._limits(), parent=job.id)
        finally:
            if not folder.record_file.exists():
                shutil.rmtree(folder.path)
        self._progress.announce(task.id, f"started as job {folder.id}: {attempt.title}")
        return attempt

    def _task_request(self, store: Store, task: Task, slot: int) -> TaskRequest:
        target = self.request.target
        existing = branch.existing_tip(store, target)  # after the claim, so that it has what the task depends on
        tip = existing or target.first_tip
        start = CheckoutState(store.tree_of(tip), tip, target.name, clean=True)
        text = f"{mask(board_tasks.as_request(task))}\n\n{self.request.build.task}".strip()
        common = replace(self.request.build, task=text, task_id=task.id, start=start)
        return TaskRequest(
            **asdict(common),
            target=replace(target, first_tip=tip, existed=target.existed or existing is not None),
            title=mask(task.title),
            slot=slot,
            lease_seconds=self.request.lease_seconds,
            earlier_commit=task.commit_id,
        )

    def _may_take_more(self) -> bool:
        try:
            usage_log.check_budget(self.job.folder, self.job.limits)
        except Failure as failure:
            if self._has_ready_task():  # else the budget has held nothing back
                self.stopped = failure
            return False
        return not self.stopped

    def _has_ready_task(self) -> bool:
        wanted = Filter(self.request.areas, ids=self._only_tasks())
        with board_as(self.job, self.job.id) as board, board.reading():
            return board.first_startable(wanted, None, self.request.target.name) is not None

    def _only_tasks(self) -> list[str]:
        """Return the tasks that the run is limited to once it has reached --max-tasks, and an empty list before."""
        taken = {attempt.task for attempt in self.attempts if attempt.state != "lost"}
        if self.request.max_tasks and len(taken) >= self.request.max_tasks:
            return sorted(taken)
        return []

    def _should_wait_for_others(self) -> bool:
        """Tell whether to wait for other runs. What they finish may free more tasks, and what they drop is open."""
        if not self._may_take_more() or self._only_tasks():
            return False
        with board_as(self.job, self.job.id) as board, board.reading():
            name = self.request.target.name
            others = board.being_built(name)
            waits = bool(others or board.first_startable(Filter(self.request.areas), None, name))
        if others:
            self._progress.show_status("waiting", f"for other workers on {', '.join(task.id for task in others)}")
        return waits

    def _resume_build(self, attempt: Attempt) -> None:
        """Resume a build that an earlier run left unfinished."""
        folder = self._folder(attempt)
        if folder.record_file.exists() and not folder.has_worker() and folder.stored().state != "waiting":
            worker.resume(folder, self.job.project, self._limits())

    def _record_outcome(self, attempt: Attempt) -> bool:
        """Record how a build ended, in the attempt and on the board. Return False if it is running again."""
        folder = self._folder(attempt)
        with board_as(self.job, attempt.job) as board, board.writing():
            record = folder.status() if folder.record_file.exists() else None
            if record and record.state == "running":  # its question was answered at once
                self._progress.start_again(attempt)
                return False
            task, result = board.find(attempt.task), build_result(folder)
            if task and _is_integrated(task, attempt, result):
                attempt.state, attempt.commit = "integrated", task.commit_id
                self._failures_in_a_row = 0
            elif task and is_blocked_by(task, attempt):  # by a run that died before it had stored that
                attempt.state, attempt.reason = "blocked", (task.blocked or "").removesuffix(reference_to(attempt))
            elif not leases.held(board, attempt.task):
                attempt.state, attempt.reason = "lost", _TAKEN
            elif record and record.error and record.error.kind in _STOPS_THE_RUN:
                self.stopped = self._failure_of_run(record.error)
                return True
            else:
                self._block_or_release(board, attempt, record, result)
        attempt.paused = attempt.state == "blocked" and record is not None and record.gate is not None
        if record and not record.complete and not attempt.paused:
            worker.cancel(folder, TASK_BUILD)
        if attempt.state == "integrated":
            patch.record_branch(self.job.folder, self.request)
        self._save()
        if attempt.paused:
            self._progress.announce(attempt.task, f"has a question. `copair jobs show {attempt.job}` prints it.")
        else:
            self._progress.announce(attempt.task, f"{attempt.state}. {attempt.reason}".strip(" ."))
        return True

    def _failure_of_run(self, error: Problem) -> Failure:
        if error.kind == "budget":  # its advice is about the run already
            return Failure(error.kind, error.message)
        advice = f"`copair jobs resume {self.job.id}` continues the run."
        return Failure(error.kind, error.cause or error.message, advice=advice)

    def _block_or_release(
        self, board: Board, attempt: Attempt, record: Record | None, result: BuildResult | None
    ) -> None:
        if record and record.state != "crashed":
            attempt.reason = reason_for_block(record, result)
        else:
            attempt.crashed, attempt.reason = True, "Its worker died."
            crashes = [other for other in self.attempts if other.task == attempt.task and other.crashed]
            if len(crashes) < MAX_CRASHES_PER_TASK:
                leases.give_back(board, attempt.task)
                attempt.state = "lost"
                return
        if commit := self._commit_on_branch(board.get(attempt.task), attempt):
            leases.mark_integrated(board, attempt.task, commit)
            attempt.state, attempt.commit, attempt.reason = "integrated", commit, ""
            return
        attempt.state = "blocked"
        if result:
            deferred = [finding for finding in result.findings if finding.fate == "deferred"]
            board_tasks.file_findings(board, attempt.job, deferred, attempt.task)
        edits.move(board, attempt.task, "backlog", {})
        edits.block(board, attempt.task, attempt.reason + reference_to(attempt))
        if not (record and record.error):
            self._failures_in_a_row = 0
            return
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            cause = f"{MAX_FAILURES_IN_A_ROW} builds in a row failed. The last: {attempt.reason}"
            self.stopped = Failure(record.error.kind, cause)

    def _commit_on_branch(self, task: Task, attempt: Attempt) -> str | None:
        """Return the commit of a build that stopped after it had moved the branch, and before it had told the board."""
        if task.job != attempt.job or not task.commit_id:
            return None
        store = Store(self.request.build.source, self.job.folder.store)
        if revisions.contains(store, branch.tip(store, self.request.target), task.commit_id):
            return task.commit_id
        return None

    def _limits(self) -> Limits:
        return replace(self.job.limits, timeout=None, wait_for_limit=True)

    def _building(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.state == "building"]

    def _answered(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if questions.is_answered(self.job.folder, attempt)]

    def _folder(self, attempt: Attempt) -> JobFolder:
        return self.job.folder.sibling(attempt.job)

    def _save(self) -> None:
        records.write(self.job.folder.attempts_file, self.attempts)
        self.job.folder.update(worked=self.job.worked())  # else a crash would forget the hours so far


def _is_integrated(task: Task, attempt: Attempt, result: BuildResult | None) -> bool:
    if result and result.applied:
        return True
    return task.status == "integrated" and task.job == attempt.job
