"""The morning report."""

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


def write_report(job: Job, request: Request, stopped: str | None) -> Result:
    store, target = Store(job.project, job.folder.store), request.target
    attempts, tip = attempts_of(job.folder), branch.tip(store, target)
    with board_as(job, job.id) as board:
        items = [_item(board, attempt, job.folder.sibling(attempt.job)) for attempt in attempts]
        reported = {attempt.task for attempt in attempts if attempt.state != "lost"}
        reported |= {finding.filed_as or "" for item in items for finding in item.findings}
        still_open = board.tasks(Filter(request.areas, only_open=True), len(reported) + 20)
        left = picker.why_waiting(board, [task for task in still_open if task.id not in reported])
    usage = usage_log.total(usage_log.entries(job.folder))
    # Approval brings in the whole branch, also what an earlier run left on it.
    base = store.query("merge-base", request.build.start.head or tip, tip) or target.first_tip
    notices = request.build.notices
    result = Result(target.name, target.remote, base, tip, items, left, stopped, job.worked(), usage, notices)
    records.write(job.folder.work_file, WorkSoFar(store.tree_of(base), store.tree_of(tip)))
    records.write(job.folder.handoff_file, result)
    return result


def outcome_of(result: Result) -> Outcome:
    summary = f"{result.count('integrated')} integrated, {result.count('blocked')} blocked"
    unfinished = result.count("building")
    return Outcome(result, Exit.DONE, f"{summary}, {unfinished} unfinished" if unfinished else summary)


def _item(board: Board, attempt: Attempt, folder: JobFolder) -> Item:
    result, fates = build_result(folder), []
    for finding in result.findings if result else []:
        filed = board.filed_from(f"{attempt.job}/{finding.id}")
        fates.append(
            FindingSummary(finding.id, finding.title, finding.severity, finding.fate, filed.id if filed else None)
        )
    seconds = folder.stored().worked if folder.record_file.exists() else 0
    return Item(attempt, fates, seconds, usage_log.total(usage_log.entries(folder)))
