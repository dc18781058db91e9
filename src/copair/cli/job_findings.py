"""Reads the findings of any kind of job, and files them as tasks for `copair todo add --from-job`."""

from msgspec import Struct

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import find_project
from copair.base.text import listed
from copair.board.board import Board
from copair.board.model import Task
from copair.jobs.folder import JobFolder, find_job
from copair.workflows.build.board_tasks import file_findings, task_filed_for, unfinished
from copair.workflows.build.model import TrackedFinding
from copair.workflows.roast import record


class _WithFindings(Struct):
    """What the results of all kinds of job have in common."""

    findings: list[TrackedFinding] = []
    plan_findings: list[TrackedFinding] = []
    reused_from: str | None = None


def findings_so_far(folder: JobFolder) -> list[TrackedFinding]:
    """Return the findings of a job's result or, until it has one, of its handoff note."""
    file = folder.report_file(folder.status())
    if file and (result := records.read_optional(file, _WithFindings)):
        return [*result.plan_findings, *result.findings]
    raise _no_result(folder)


def find_finding(folder: JobFolder, name: str) -> TrackedFinding:
    """Return a finding of a review or a build, by its id."""
    kind = folder.stored().kind
    if kind == "work":
        raise Refused(f"Job {folder.id} is a run. Give one of its builds, which `copair jobs show {folder.id}` names.")
    if kind not in ("review", "build"):
        raise Refused(f"This is for the findings of a review or a build, and job {folder.id} is neither.")
    findings = {finding.id: finding for finding in findings_so_far(folder)}
    if name.upper() not in findings:
        raise Refused(f"Job {folder.id} has no finding {name}. It has {listed(list(findings), 20) or 'none'}.")
    return findings[name.upper()]


def file_from_job(board: Board, name: str, parent: str | None, area: str | None) -> list[Task]:
    """Add a task for each finding that is neither resolved nor filed already, and return the new tasks."""
    project = find_project()
    folder = find_job(project, name)
    if folder.status().state == "running" or not folder.result_file.exists():
        raise _no_result(folder)
    result = records.read(folder.result_file, _WithFindings)
    findings = unfinished([*result.plan_findings, *result.findings])
    roast = record.load(project, folder.id)
    undecided = [finding for finding in findings if not (roast and finding.id in roast.fates)]
    filed = file_findings(board, result.reused_from or folder.id, undecided, parent, area)
    if roast:
        tasks = {finding.id: task_filed_for(board, folder.id, finding) for finding in undecided}
        fates = {finding_id: f"filed as {task.id}" for finding_id, task in tasks.items() if task}
        record.add_fates(project, folder.id, fates)
    return filed


def _no_result(folder: JobFolder) -> Refused:
    return Refused(f"Job {folder.id} has no result. Run `copair jobs show {folder.id}` to see its state.")
