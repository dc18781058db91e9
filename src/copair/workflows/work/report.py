"""Gathers what a run has done and what it has left, for the user to read at its gate."""

from copair.base import records
from copair.base.errors import Exit
from copair.board import picker
from copair.board.board import Board
from copair.board.model import Filter
from copair.git.store import Store
from copair.jobs import usage_log
from copair.jobs.folder import JobFolder, WorkSoFar
from copair.jobs.job import Job, Outcome
from copair.workflows.work import branch
from copair.workflows.work.lease import board_as
from copair.workflows.work.model import Attempt, FindingSummary, Item, Request, Result
from copair.workflows.work.scheduler import attempts_of, build_result

MAX_WAITING_TASKS = 20


def write_report(job: Job, request: Request, stopped: str | None) -> Result:
    store, target = Store(job.project, job.folder.store), request.target
    attempts, tip = attempts_of(job.folder), branch.tip(store, target)
    with board_as(job, job.id) as board:
        items = [_item(board, attempt, job.folder.sibling(attempt.job)) for attempt in attempts]
        reported = {attempt.task for attempt in attempts if attempt.state != "lost"}
        reported |= {finding.filed_as or "" for item in items for finding in item.findings}
        still_open = board.tasks(Filter(request.areas, only_open=True), len(reported) + MAX_WAITING_TASKS)
        left = picker.why_waiting(board, [task for task in still_open if task.id not in reported])
    usage = usage_log.total(usage_log.entries(job.folder))
    # Approval applies the whole branch, including what an earlier run left on it.
    base = store.query("merge-base", request.build.start.head or tip, tip) or target.first_tip
    result = Result(
        branch=target.name,
        remote=target.remote,
        base=base,
        tip=tip,
        items=items,
        left=left,
        stopped=stopped,
        seconds=job.worked(),
        usage=usage,
        notices=request.build.notices,
    )
    records.write(job.folder.work_file, WorkSoFar(store.tree_of(base), store.tree_of(tip)))
    records.write(job.folder.handoff_file, result)
    return result


def outcome_of(result: Result) -> Outcome:
    summary = f"{result.count('integrated')} integrated, {result.count('blocked')} blocked"
    if unfinished := result.count("building"):
        summary += f", {unfinished} unfinished"
    return Outcome(result, Exit.DONE, summary)


def _item(board: Board, attempt: Attempt, folder: JobFolder) -> Item:
    seconds = 0.0
    if folder.record_file.exists():
        seconds = folder.stored().worked
    usage = usage_log.total(usage_log.entries(folder))
    return Item(attempt, _findings(board, attempt, folder), seconds=seconds, usage=usage)


def _findings(board: Board, attempt: Attempt, folder: JobFolder) -> list[FindingSummary]:
    result = build_result(folder)
    if not result:
        return []
    summaries = []
    for finding in result.findings:
        task = board.filed_from(f"{attempt.job}/{finding.id}")
        filed_as = task.id if task else None
        summaries.append(
            FindingSummary(finding.id, finding.title, finding.severity, fate=finding.fate, filed_as=filed_as)
        )
    return summaries
