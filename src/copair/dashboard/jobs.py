"""Answers the questions about jobs. Results are read as plain JSON, so that any kind of job can be shown."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.board.model import Fields
from copair.dashboard.questions import NotFound, QueryParams, Questions
from copair.jobs import outcomes, usage_log
from copair.jobs.folder import JobFolder, Progress, all_jobs, job_ids

# Older jobs are listed too, but a change to one of them does not refresh the page.
NEWEST_WATCHED = 500
_UNFINISHED = ("running", "waiting", "limited")


def questions(project: Project) -> Questions:
    return {"jobs": lambda params: _listing(project, params), "job": lambda params: _job_details(project, params.id)}


def export(project: Project) -> list[Fields]:
    return [_record(folder, in_full=True) for folder in all_jobs(project)]


def version(project: Project) -> str:
    stamps: list[object] = []
    for folder, written, state in _watched(project):
        stamps.append((folder.id, written))
        if state == "running":
            files = (folder.progress_file, folder.usage_file, folder.handoff_file)
            stamps.append((folder.has_worker(), [_file_stamp(file) for file in files]))
    return records.digest(stamps)[:16]


def _listing(project: Project, params: QueryParams) -> Fields:
    """Return a page of jobs.

    Unfinished jobs come first, so that a long one stays in sight above the many that it starts.
    """
    unfinished = [folder.id for folder, _, state in _watched(project) if state in _UNFINISHED]
    ids = list(dict.fromkeys([*unfinished, *job_ids(project)]))
    jobs = project.state / "jobs"
    folders = [JobFolder(jobs / name) for name in ids[params.offset : params.offset + params.limit]]
    return {"items": [_record(one, in_full=False) for one in folders if one.record_file.exists()], "total": len(ids)}


def _job_details(project: Project, job_id: str) -> Fields:
    if job_id not in job_ids(project):
        raise NotFound("job", job_id)
    return _record(JobFolder(project.state / "jobs" / job_id), in_full=True)


def _record(folder: JobFolder, in_full: bool) -> Fields:
    """Describe a job. One that cannot be read is shown with the reason."""
    try:
        record = folder.status()
        steps = _steps(folder) if in_full or record.state == "running" else []
        findings = _findings(folder)
        left_open = outcomes.open_findings(folder, record)
        spent = usage_log.total(usage_log.entries(folder))
    except Failure as failure:
        problem = {"kind": failure.kind, "message": failure.message}
        return {"id": folder.id, "title": folder.id, "state": "unreadable", "error": problem}
    shown = {
        **{name: getattr(record, name) for name in ("id", "kind", "title", "state", "outcome", "error", "gate")},
        **{name: getattr(record, name) for name in ("created", "worked", "resets_at")},
        "current": max(steps, key=lambda step: step.time) if steps and record.state == "running" else None,
        "spending": spent,
        "open_findings": left_open,
        "finding_count": None if findings is None else len(findings),
    }
    if in_full:
        shown |= {"steps": steps, "findings": findings}
    return shown


def _steps(folder: JobFolder) -> list[Progress]:
    """Return the latest progress line of each step, in the order in which the steps began."""
    return list({line.step: line for line in records.read_lines(folder.progress_file, Progress)[0]}.values())


def _findings(folder: JobFolder) -> list[Fields] | None:
    """Return a job's findings, or None if it has no result that lists any."""
    result = records.read_optional(folder.result_file, Fields) or records.read_optional(folder.handoff_file, Fields)
    findings = (result or {}).get("findings")
    return [one for one in findings if isinstance(one, dict)] if isinstance(findings, list) else None


def _watched(project: Project) -> list[tuple[JobFolder, int, str | None]]:
    jobs = project.state / "jobs"
    folders = [_folder(jobs, name) for name in job_ids(project)[:NEWEST_WATCHED]]
    stamped = [(folder, _file_stamp(folder.record_file)) for folder in folders]
    return [(folder, written, _stored_state(folder, written)) for folder, written in stamped]


@lru_cache(maxsize=2 * NEWEST_WATCHED)
def _folder(jobs: Path, name: str) -> JobFolder:
    return JobFolder(jobs / name)


@lru_cache(maxsize=2 * NEWEST_WATCHED)
def _stored_state(folder: JobFolder, written: int) -> str | None:
    """Return the state in a job's record.

    `written` is only the cache's key: a record is read again once it has changed.
    """
    with suppress(Failure, OSError):
        return folder.stored().state
    return None


def _file_stamp(file: Path) -> int:
    try:
        found = file.stat()
    except OSError:
        return 0
    return hash((found.st_ino, found.st_mtime_ns, found.st_size))
