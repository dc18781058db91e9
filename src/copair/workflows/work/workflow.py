"""The run: check the branch, drain the board onto it, and wait for the user with a report."""

import os
from functools import partial
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import Project
from copair.board import edits, leases
from copair.board.lifecycle import board_name, open_board
from copair.board.model import Filter
from copair.git import revisions
from copair.git.store import Store
from copair.jobs import worker
from copair.jobs.folder import GateAnswer, JobFolder
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.work.approval import bring_in
from copair.workflows.work.child import TASK_BUILD
from copair.workflows.work.lease import board_as
from copair.workflows.work.model import Request, Result
from copair.workflows.work.report import outcome_of, write_report
from copair.workflows.work.scheduler import Scheduler, attempts_of, stop_builds
from copair.workspace import install
from copair.workspace.checks import check_tree, failures
from copair.workspace.diagnosis import before_any_edit, tolerating
from copair.workspace.workspaces import Workspaces, release


def run(job: Job, request: Request) -> Outcome:
    os.environ["COPAIR_SLOT"] = "1"  # its own checks run only while no build does
    _require_its_board(request)
    common, head = request.build, (request.target.first_tip, request.target.name)
    with Workspaces(job, common.source, head, common.checks, common.permissions) as workspaces:
        if common.checks.commands:
            words = _check_the_branch(workspaces, request)
            notices = [*common.notices, *workspaces.state.notices]
            request = replace(request, build=replace(common, task=words, checks=workspaces.checks, notices=notices))
        return _until_approved(workspaces, request)


def _until_approved(workspaces: Workspaces, request: Request) -> Outcome:
    job = workspaces.job
    problem = ""
    for step in (f"end-{number}" for number in count(1)):
        # An answer that came to nothing is reported at once. A resume, or a reply that freed tasks, sets to work.
        if not job.folder.answer_file(f"{step}/gate").exists() and (not problem or (job.folder.steps / step).exists()):
            (scheduler := Scheduler(job, request)).drain()
            write_report(job, request, scheduler.stopped)
        result = records.read(job.folder.handoff_file, Result)
        answer = job.gate(f"{step}/gate", problem + _question(result), result.tip, outcome_of(result))
        problem = job.step(f"{step}/act", str, partial(_act_on, answer, workspaces, request, step, result))
        if answer.action == "approve" and not problem:
            break
    stop_builds(job.folder)
    _give_back_unfinished(job.folder, job.project)
    result = replace(result, stopped=None)  # its advice to resume no longer holds
    if request.target.remote:
        return outcome_of(result)
    return outcome_of(replace(result, applied=True, closed=_close_tasks(job, result)))


def abandon(folder: JobFolder, request: Request) -> None:
    """The branch is left as it is. What was pushed is the team's by now, so those tasks stay `integrated`."""
    project = request.build.source
    stop_builds(folder)
    _require_its_board(request)
    _give_back_unfinished(folder, project)
    if request.target.remote:
        return
    with open_board(project, leases.holder_for(folder.id)) as board, board.writing():
        for attempt in attempts_of(folder):
            task = board.find(attempt.task)
            if task and (task.status, task.branch) == ("integrated", request.target.name):
                leases.reopen(board, task, f"The run {folder.id} was abandoned. Its work is on {task.branch}.")


def _require_its_board(request: Request) -> None:
    """The run may be steered from a shell that lacks the variable with which it began."""
    if request.board not in (None, here := board_name(request.build.source)):
        advice = "Set COPAIR_BOARD_URL as it was, then resume or cancel the run."
        raise Refused(f"This run works on the board {request.board}, and not on {here}. {advice}")


def _check_the_branch(workspaces: Workspaces, request: Request) -> str:
    """Run the checks before any task is built, and return what the user had to say if they fail."""
    job = workspaces.job
    tree = workspaces.store.tree_of(request.target.first_tip)
    install.run_setup(workspaces, tree)
    results = check_tree(workspaces, "before/checks", tree)
    if not failures(results):
        return ""
    if workspaces.checks.detected:
        tolerating(workspaces, results)
        return ""
    if request.build.go:
        return ""
    if not (answer := records.read_optional(job.folder.answer_file("before/gate"), GateAnswer)):
        log = next(result.log for result in results if not result.passed)
        question = f"{before_any_edit(workspaces, results)} See {log}. Every task would have to fix that first. Go on?"
        so_far = outcome_of(write_report(job, request, None))
        answer = job.gate("before/gate", question, tree, so_far, takes_tolerate=True)
    if answer.tolerate:
        tolerating(workspaces, results)
    return answer.text


def _question(result: Result) -> str:
    if result.tip == result.base:
        question = "There is nothing to bring in. Approval ends this run."
    elif result.remote:
        question = f"Merge {result.branch} as your team does, then run `copair todo sync`. Approval only ends this run."
    else:
        question = f"Bring {result.branch} into your checkout?"
    if result.stopped:
        question += " A resume goes on with the work."
    if result.count("blocked"):
        question += " A reply goes to the blocked tasks, which are then tried again."
    return question


def _act_on(answer: GateAnswer, workspaces: Workspaces, request: Request, step: str, result: Result, _: Path) -> str:
    """What went wrong, if anything did."""
    if answer.action != "approve":
        return _pass_on(workspaces.job, answer.text)
    if result.remote:
        return ""
    if not answer.commit:
        return "A run's work is commits already, so --no-commit does not apply. "
    problem = bring_in(workspaces, step, request.build.start, result.branch, result.tip)
    return f"Nothing landed. {problem} " if problem else ""


def _pass_on(job: Job, words: str) -> str:
    with board_as(job, job.id) as board, board.writing():
        ours = dict.fromkeys(attempt.task for attempt in attempts_of(job.folder) if attempt.state == "blocked")
        blocked = [name for name in ours if (task := board.find(name)) and task.blocked]
        for name in blocked:
            edits.unblock(board, name, words)
    return "" if blocked else "No task of this run is blocked. For a change, add a task and resume the run. "


def _close_tasks(job: Job, result: Result) -> list[str]:
    """Also those that an earlier run put on the branch."""
    store = Store(job.project, job.folder.store)
    with board_as(job, job.id) as board, board.writing():
        return [
            leases.close(board, task, f"Approved with the run {job.id}.").id
            for task in board.tasks(Filter(statuses=["integrated"]))
            if task.commit_id and revisions.contains(store, result.tip, task.commit_id)
        ]


def _give_back_unfinished(folder: JobFolder, project: Project) -> None:
    for attempt in attempts_of(folder):
        if attempt.state == "building":
            if (build := folder.sibling(attempt.job)).record_file.exists():
                worker.cancel(build, TASK_BUILD)
            with open_board(project, leases.holder_for(attempt.job)) as board:
                leases.give_back(board, attempt.task)


WORK = Workflow(Request, run, on_cancel=abandon, on_end=release)
