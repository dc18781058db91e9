"""Gathers what a run has done and what it has left, for the user to read at its gate."""

from collections import defaultdict
from typing import NamedTuple

from copair.base import records
from copair.base.errors import Exit, Failure
from copair.base.text import listed
from copair.board import picker
from copair.board.board import Board
from copair.board.model import Filter, Task
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.jobs import usage_log
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job, Outcome
from copair.jobs.notices import about_unread_replies
from copair.workflows.build.board_tasks import task_filed_for
from copair.workflows.build.model import Result as BuildResult
from copair.workflows.work import board_sync, branch, history, patch, questions
from copair.workflows.work.attempts import attempts_of, build_result
from copair.workflows.work.lease import board_as
from copair.workflows.work.model import Attempt, FindingSummary, Item, Request, Result
from copair.workspace.keys import warnings

MAX_WAITING_TASKS = 20


class _BranchState(NamedTuple):
    base: str
    tip: str
    removed: list[str]
    builds: list[str]
    """The builds whose commits it has, including those of earlier runs."""
    keys: list[str]


def write_report(job: Job, request: Request, stopped: Failure | None) -> Result:
    target, attempts = request.target, attempts_of(job.folder)
    with board_as(job, job.id) as board:
        items = [_item(board, attempt, job.folder) for attempt in attempts]
        reported = {attempt.task for attempt in attempts if attempt.state != "lost"}
        reported |= {finding.filed_as or "" for item in items for finding in item.findings}
        still_open = board.tasks(Filter(request.areas, only_open=True), len(reported) + MAX_WAITING_TASKS)
        left = picker.why_waiting(board, [task for task in still_open if task.id not in reported])
        integrated = board_sync.integrated_tasks(board, target.name)
    state = _read_branch(job, request, integrated)

    last_builds = {attempt.task: attempt.job for attempt in attempts}.values()
    builds = _results_of(job.folder, [*state.builds, *last_builds])
    tasks_by_build = {task.job: task.id for task in integrated} | {attempt.job: attempt.task for attempt in attempts}
    result = Result(
        branch=target.name,
        remote=target.remote,
        base=state.base,
        tip=state.tip,
        items=items,
        left=left,
        stopped=stopped.message if stopped else None,
        stopped_by=stopped.kind if stopped else None,
        seconds=job.worked(),
        usage=usage_log.spent_by(job.folder),
        notices=[*_notices(request, builds, tasks_by_build), *_unread_replies(job.folder, attempts)],
        removed=state.removed,
        skipped=_skipped(builds),
        keys=state.keys,
        has_checks=bool(request.build.checks.commands),
        tolerated=sorted({check.command for build in builds.values() for check in build.checks if check.tolerated}),
    )
    records.write(job.folder.handoff_file, result)
    return result


def _read_branch(job: Job, request: Request, integrated: list[Task]) -> _BranchState:
    """Return the branch as it is now, and record its patch. One that is gone stays as it was last reported."""
    store = Store(job.project, job.folder.store)
    tip = branch.existing_tip(store, request.target)
    earlier = records.read_optional(job.folder.handoff_file, Result)
    if earlier and earlier.tip != earlier.base and not tip:
        base, tip, removed, builds, keys = earlier.base, earlier.tip, earlier.removed, [], earlier.keys
    else:
        tip = tip or request.target.first_tip
        base = patch.base_of(store, request, tip)
        patch.record(job.folder, store, base=base, tip=tip)
        removed = board_sync.missing_from(store, tip, integrated)
        builds = history.builds_between(store, base, tip)
        keys = history.files_with_keys(store, base, tip)
    if tip != base:  # a squash may have kept a task's work, and dropped its trailer
        builds += [task.job for task in integrated if task.job and task.id not in removed]
    return _BranchState(base, tip, removed, builds, keys)


def _results_of(folder: JobFolder, build_ids: list[str]) -> dict[str, BuildResult]:
    """Return the results of those builds that this machine has."""
    on_this_machine = {path.name for path in folder.path.parent.iterdir()}
    results = {
        build_id: build_result(folder.sibling(build_id)) for build_id in build_ids if build_id in on_this_machine
    }
    return {build_id: result for build_id, result in results.items() if result}


def _notices(request: Request, builds: dict[str, BuildResult], tasks_by_build: dict[str | None, str]) -> list[str]:
    """Return the run's own notices, and then each further one of its builds, after the tasks that it is about."""
    subjects = defaultdict(list)
    for build_id, build in builds.items():
        for notice in build.notices:
            if notice not in (*request.build.notices, *warnings(build.keys)):  # the branch is searched for keys
                subjects[notice].append(tasks_by_build.get(build_id, f"Job {build_id}"))
    return [*request.build.notices, *(f"{listed(names)}: {notice}" for notice, names in subjects.items())]


def _unread_replies(run: JobFolder, attempts: list[Attempt]) -> list[str]:
    return [
        f"{attempt.task}: {notice}" for attempt in attempts for notice in about_unread_replies(run.sibling(attempt.job))
    ]


def _skipped(builds: dict[str, BuildResult]) -> list[Skipped]:
    coverages = [build.coverage for build in builds.values() if build.coverage]
    return list(dict.fromkeys(skipped for coverage in coverages for skipped in coverage.skipped))


def outcome_of(result: Result) -> Outcome:
    summary = f"{result.count('integrated')} integrated, {result.count('blocked')} blocked"
    if unfinished := result.count("building"):
        summary += f", {unfinished} unfinished"
    if removed := result.count("removed"):
        summary += f", {removed} removed"
    return Outcome(result, Exit.DONE, summary, result.shortfall)


def _item(board: Board, attempt: Attempt, run: JobFolder) -> Item:
    folder = run.sibling(attempt.job)
    seconds = 0.0
    if folder.record_file.exists():
        seconds = folder.stored().worked
    usage = usage_log.spent_by(folder)
    result = build_result(folder)
    if not result:
        return Item(attempt, findings=[], seconds=seconds, usage=usage)
    return Item(
        attempt,
        findings=_findings(board, attempt, result),
        seconds=seconds,
        usage=usage,
        old_tests=result.old_tests,
        new_tests=result.new_tests,
        gate=questions.question_of(run, attempt),
    )


def _findings(board: Board, attempt: Attempt, result: BuildResult) -> list[FindingSummary]:
    summaries = []
    for finding in result.findings:
        task = task_filed_for(board, attempt.job, finding)
        summary = FindingSummary(
            id=finding.id,
            title=finding.title,
            severity=finding.severity,
            fate=finding.fate,
            filed_as=task.id if task else None,
            proved=finding.is_proved,
            proved_fixed=finding.is_proved_fixed,
        )
        summaries.append(summary)
    return summaries
