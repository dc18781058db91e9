"""The run: check the branch, drain the board onto it, and wait for the user with a report."""

import os
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.process.platform import kept_awake
from copair.base.project import Project
from copair.base.text import listed
from copair.board import edits, leases
from copair.board.lifecycle import board_name, is_same_board, open_board
from copair.git import revisions
from copair.git.store import Store
from copair.jobs import worker
from copair.jobs.folder import GateAnswer, JobFolder
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.work import board_sync, branch, patch, questions
from copair.workflows.work.approval import apply_branch
from copair.workflows.work.attempts import attempts_of
from copair.workflows.work.child import TASK_BUILD
from copair.workflows.work.closing import settle_tasks
from copair.workflows.work.lease import board_as, despite_lost_connections
from copair.workflows.work.model import Request, Result
from copair.workflows.work.report import outcome_of, write_report
from copair.workflows.work.scheduler import Scheduler, stop_builds
from copair.workspace import install
from copair.workspace.checks import check_start, describe_failures
from copair.workspace.diagnosis import before_any_edit, tolerating
from copair.workspace.workspaces import Workspaces, release


class _AnswerResult(Struct, frozen=True):
    """What became of the user's answer at a gate."""

    took_effect: bool
    message: str = ""
    """Why it had no effect. The next gate says this before its question."""
    head: str | None = None
    """Where an approval has left the user's branch."""


def run(job: Job, request: Request) -> Outcome:
    with kept_awake(on_failure=partial(job.report, "starting", milestone=True)):
        return despite_lost_connections(job, request.build.timeouts.retry_seconds, partial(_run, job, request))


def _run(job: Job, request: Request) -> Outcome:
    os.environ["COPAIR_SLOT"] = "1"  # its own checks run only while no build does
    _require_same_board(request)
    request = _with_known_start(job, request)
    common, head = request.build, (request.target.first_tip, request.target.name)
    with Workspaces(job, common.source, head, common.checks, common.permissions) as workspaces:
        if common.checks.commands:
            instructions = _check_the_branch(workspaces, request)
            notices = [*common.notices, *workspaces.state.notices]
            request = replace(
                request, build=replace(common, task=instructions, checks=workspaces.checks, notices=notices)
            )
        return _until_approved(workspaces, request)


def _with_known_start(job: Job, request: Request) -> Request:
    """Let the user's last commit stand in for the run's first, if git has pruned that since."""
    store, target = Store(job.project, job.folder.store), request.target
    if revisions.is_known(store, target.first_tip):
        return request
    commit = branch.users_tip(store, request.build.start.branch) or target.first_tip
    return replace(request, target=replace(target, first_tip=commit))


def _until_approved(workspaces: Workspaces, request: Request) -> Outcome:
    job = workspaces.job
    last_answer = _AnswerResult(took_effect=True)
    for step in (f"end-{number}" for number in count(1)):
        if _should_build_tasks(job.folder, step, last_answer):
            write_report(job, request, stopped=_build_tasks(workspaces, request))
        result = records.read(job.folder.handoff_file, Result)
        is_answered = job.folder.answer_file(f"{step}/gate").exists()
        if not is_answered and not result.remote and branch.has_moved(workspaces.store, request.target, result.tip):
            result = write_report(job, request, result.shortfall)
        question = f"{last_answer.message} {_question(result)}".lstrip()
        answer = job.gate(
            f"{step}/gate",
            question,
            tree=result.tip,
            so_far=outcome_of(result),
            objection=_objection(result),
            is_last=True,
            takes_reply=result.count("blocked") > 0,
        )
        last_answer = _act_on(workspaces, request, step=step, answer=answer, result=result)
        if answer.action == "approve" and last_answer.took_effect:
            break
    stop_builds(job.folder)
    _release_unfinished_tasks(job.folder, job.project)
    # Its questions, and its advice to resume, no longer hold.
    result = replace(result, stopped=None, stopped_by=None, items=[replace(item, gate=None) for item in result.items])
    if request.target.remote:
        return outcome_of(result)
    tasks = settle_tasks(job, result, head=last_answer.head or result.tip)
    return outcome_of(replace(result, applied=True, closed=tasks.closed, removed=tasks.reopened))


def _build_tasks(workspaces: Workspaces, request: Request) -> Failure | None:
    """Drain the board onto the branch. Return why that ended early, or could not begin."""
    job = workspaces.job
    try:
        with board_as(job, job.id) as board:
            board_sync.require_integrated_work(board, workspaces.store, request.target)
    except Refused as refusal:
        return refusal
    scheduler = Scheduler(job, request)
    scheduler.drain()
    return scheduler.stopped


def _should_build_tasks(folder: JobFolder, step: str, last_answer: _AnswerResult) -> bool:
    """Tell whether to work on the board before the gate of `step`."""
    if folder.answer_file(f"{step}/gate").exists():
        return False  # the user has answered this gate, and the answer is about the report that they saw
    if last_answer.took_effect:
        return True  # the run has just begun, or a reply has unblocked tasks
    # An answer that had no effect is reported at once. If it was reported before, the user has resumed the run.
    return (folder.steps / step).exists()


def abandon(folder: JobFolder, request: Request) -> None:
    """Stop the builds and reopen the run's tasks. The branch is left as it is.

    What was pushed is the team's by now, so those tasks stay `integrated`.
    """
    project = request.build.source
    stop_builds(folder)
    _require_same_board(request)
    _release_unfinished_tasks(folder, project)
    if request.target.remote:
        return
    with suppress(Failure):  # the tasks are opened again even if the repository is gone
        patch.record_branch(folder, request)
    with open_board(project, leases.holder_for(folder.id)) as board, board.writing():
        for attempt in attempts_of(folder):
            task = board.find(attempt.task)
            if task and (task.status, task.branch) == ("integrated", request.target.name):
                leases.reopen(board, task, f"The run {folder.id} was abandoned. Its work is on {task.branch}.")


def _require_same_board(request: Request) -> None:
    """Refuse to go on with another board. The run may be resumed from a shell that lacks COPAIR_BOARD_URL."""
    current = board_name(request.build.source)
    if request.board and not is_same_board(request.build.source, request.board):
        advice = "Set COPAIR_BOARD_URL as it was, then resume or cancel the run."
        raise Refused(f"This run works on the board {request.board}, and not on {current}. {advice}")


def _check_the_branch(workspaces: Workspaces, request: Request) -> str:
    """Run the checks before any task is built, and return what the user had to say if they fail."""
    job = workspaces.job
    tree = job.step("before/tree", str, lambda _: workspaces.store.tree_of(request.target.first_tip))
    install.run_setup(workspaces, tree)
    results = check_start(workspaces, tree)
    if not describe_failures(results):
        return ""
    if workspaces.checks.detected:
        tolerating(workspaces, results)
        return ""
    if request.build.go:
        return ""
    answer = records.read_optional(job.folder.answer_file("before/gate"), GateAnswer)
    if not answer:
        log = next(result.log for result in results if not result.passed)
        question = f"{before_any_edit(workspaces, results)} See {log}. Every task would have to fix that first. Go on?"
        so_far = outcome_of(write_report(job, request, None))
        answer = job.gate("before/gate", question, tree, so_far, takes_tolerate=True)
    if answer.tolerate:
        tolerating(workspaces, results)
    return answer.text


def _question(result: Result) -> str:
    if result.tip == result.base:
        question = "There is nothing to apply. Approval ends this run."
    elif result.remote:
        question = f"Merge {result.branch} as your team does, then run `copair todo sync`. Approval only ends this run."
    else:
        question = f"Apply {result.branch} to your checkout?"
    if result.removed and not result.remote:
        question += f" The work of {listed(result.removed)} was removed, so that goes back to the backlog."
    if result.stopped:
        question += " A resume goes on with the work."
    if unfinished := [attempt.task for attempt in result.last_attempts if attempt.state == "building"]:
        question += f" Approval cancels the unfinished work on {listed(unfinished)}, and keeps only its patch."
    if result.count("blocked"):
        question += " A reply goes to the blocked tasks, which are then tried again."
    if asking := [item.attempt.task for item in result.items if item.gate]:
        question += f" Answer {listed(asking)} first: approval cancels a build that waits, and keeps only its patch."
    return question


def _objection(result: Result) -> str | None:
    """Return why an approval needs --as-is. That of a shared branch applies nothing, so it never does."""
    if result.remote or not result.keys:
        return None
    return f"A commit on {result.branch} adds something that looks like a key to {listed(result.keys)}."


def _act_on(
    workspaces: Workspaces, request: Request, *, step: str, answer: GateAnswer, result: Result
) -> _AnswerResult:
    """Carry out the user's answer, once."""

    def act(_: Path) -> _AnswerResult:
        if answer.action != "approve":
            return _reply_to_blocked_tasks(workspaces.job, answer.text)
        if result.remote:  # the team merges a shared branch
            return _AnswerResult(took_effect=True)
        if not answer.commit:
            return _nothing_applied("A run's work is already in commits, so approve it without --no-commit.")
        applied = apply_branch(workspaces, step, request, result)
        if applied.problem:
            return _nothing_applied(applied.problem)
        return _AnswerResult(took_effect=True, head=applied.commit)

    stored = workspaces.job.step(f"{step}/act", _AnswerResult | str, act)  # type: ignore[arg-type]
    if isinstance(stored, str):  # 0.1.0 stored only the message, which was empty on success
        return _AnswerResult(took_effect=not stored, message=stored.strip())
    return stored


def _nothing_applied(reason: str) -> _AnswerResult:
    return _AnswerResult(took_effect=False, message=f"Nothing was applied. {reason}")


def _reply_to_blocked_tasks(job: Job, text: str) -> _AnswerResult:
    """Answer each build that has a question, and unblock the run's other blocked tasks with a note."""
    attempts = [attempt for attempt in attempts_of(job.folder) if attempt.state == "blocked"]
    for attempt in attempts:
        if gate := questions.question_of(job.folder, attempt):
            worker.answer(job.folder.sibling(attempt.job), job.project, GateAnswer("reply", text), gate.id)
    answered = {attempt.task for attempt in attempts if questions.is_answered(job.folder, attempt)}
    with board_as(job, job.id) as board, board.writing():
        task_ids = dict.fromkeys(attempt.task for attempt in attempts if attempt.task not in answered)
        still_blocked = [task_id for task_id in task_ids if (task := board.find(task_id)) and task.blocked]
        for task_id in still_blocked:
            edits.unblock(board, task_id, text)
    if answered or still_blocked:
        return _AnswerResult(took_effect=True)
    message = "The reply was not used: no task of this run is blocked. For a change, add a task and resume the run."
    return _AnswerResult(took_effect=False, message=message)


def _release_unfinished_tasks(folder: JobFolder, project: Project) -> None:
    for attempt in attempts_of(folder):
        if attempt.state == "building" or attempt.paused:
            build = folder.sibling(attempt.job)
            if build.record_file.exists():
                worker.cancel(build, TASK_BUILD)
            with open_board(project, leases.holder_for(attempt.job)) as board:
                leases.give_back(board, attempt.task)


WORK = Workflow(Request, run, on_cancel=abandon, on_end=release)
