"""Answers the questions about jobs. A relay can ask none of them."""

import time
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.board.model import Fields
from copair.dashboard import job_page, spending
from copair.dashboard.questions import NotFound, QueryParams, Questions
from copair.dashboard.watcher import FileStamp, file_stamp
from copair.jobs import inbox, migration, outcomes, usage_log
from copair.jobs.folder import JobFolder, Progress, Record, all_jobs, job_ids
from copair.workflows.reports import gates

# Older jobs are listed too, but a change to one of them does not refresh the page.
NEWEST_WATCHED = 500
_RECORDS_CACHED = 20_000
_SECONDS_A_FAILURE_IS_NEWS = 3 * 24 * 60 * 60


def questions(project: Project) -> Questions:
    return {
        "jobs": lambda params: _listing(project, params),
        "job": lambda params: _job_details(project, params.id),
        "jobs_waiting": lambda params: _needing_the_user(project),
        "jobs_spending": lambda params: spending.by_day(project),
    }


def export(project: Project) -> list[Fields]:
    return [_in_full(project, folder) for folder in all_jobs(project)]


def version(project: Project) -> str:
    stamps: list[object] = []
    for folder, written, record in _watched(project):
        stamps.append((folder.id, written))
        if record and record.state == "running":
            files = (folder.progress_file, folder.usage_file, folder.handoff_file)
            stamps.append((folder.has_worker(), [file_stamp(file) for file in files]))
    return records.digest(stamps)[:16]


def _listing(project: Project, params: QueryParams) -> Fields:
    """Return a page of the jobs that the user started, each with its builds. Unfinished jobs come first."""
    stored = {folder: _stored(folder, file_stamp(folder.record_file)) for folder in _folders(project)}
    ids = {folder.id for folder in stored}
    builds = defaultdict(list)
    started = []
    for folder, record in stored.items():
        if record and record.parent in ids:
            builds[record.parent].append(folder)
        elif folder.record_file.exists() and params.group in ("", record and record.kind):
            started.append(folder)
    started.sort(key=lambda folder: not _is_unfinished(stored[folder]))
    items = [
        _summary(folder) | {"builds": [_summary(build) for build in reversed(builds[folder.id])]}
        for folder in started[params.offset : params.offset + params.limit]
    ]
    kinds = sorted({record.kind for record in stored.values() if record})
    return {"items": items, "total": len(started), "kinds": kinds}


def _is_unfinished(record: Record | None) -> bool:
    if record and record.state == "failed":
        return not record.complete
    return record is not None and record.state in ("running", "waiting", "limited")


def _needing_the_user(project: Project) -> Fields:
    """Return the jobs that wait or are at a limit, and then those of the user's own that have lately broken off."""
    waiting, broken_off = [], []
    for folder, _, record in _watched(project):
        if not record or not _is_unfinished(record):
            continue
        summary = _summary(folder)
        is_recent = time.time() - max(record.created, record.updated) < _SECONDS_A_FAILURE_IS_NEWS
        if summary["state"] in ("waiting", "limited") or summary.get("sleeps_until"):
            waiting.append(summary)
        elif summary["state"] != "running" and is_recent and not record.parent:
            broken_off.append(summary)
    waiting.sort(key=lambda summary: summary["state"] != "waiting")
    return {"items": [*waiting, *broken_off]}


def _job_details(project: Project, job_id: str) -> Fields:
    if job_id not in job_ids(project):
        raise NotFound("job", job_id)
    return _in_full(project, JobFolder.of(project, job_id))


def _in_full(project: Project, folder: JobFolder) -> Fields:
    try:
        record = folder.status()
        return _summary(folder) | {
            "steps": _steps(folder),
            "findings": _result(folder, record).get("findings"),
            "report": job_page.report(folder, record),
            "change": job_page.change(project, folder, record),
            "commands": _commands(folder, record),
        }
    except Failure as failure:
        return _unreadable(folder, failure)


def _summary(folder: JobFolder) -> Fields:
    try:
        record = folder.status()
        steps = _steps(folder) if record.state == "running" else []
        result = _result(folder, record)
        left_open = outcomes.open_findings(folder, record)
        spent = usage_log.spent_by(folder)
        is_reviewed = _is_reviewed(record, result) and not job_page.is_ahead_of_report(folder, record)
    except Failure as failure:
        return _unreadable(folder, failure)
    findings = result.get("findings") or result.get("plan_findings") or []
    return {
        **{name: getattr(record, name) for name in ("id", "kind", "title", "state", "outcome", "error")},
        **{name: getattr(record, name) for name in ("created", "worked", "resets_at", "parent")},
        "gate": migration.gate_of(record),
        "plan_questions": outcomes.plan_questions(folder, record),
        "current": max(steps, key=lambda step: step.time, default=None),
        "sleeps_until": folder.sleeps_until() if record.state == "running" else None,
        "integrated": bool(record.parent and result.get("applied")),
        "spending": spent,
        "open_findings": left_open,
        "reviewed": is_reviewed,
        "finding_count": len(findings) if is_reviewed else None,
    }


def _unreadable(folder: JobFolder, failure: Failure) -> Fields:
    problem = {"kind": failure.kind, "message": failure.message}
    return {"id": folder.id, "title": folder.id, "state": "unreadable", "error": problem}


def _is_reviewed(record: Record, result: Fields) -> bool | None:
    """Tell whether the job's work, as it stands, has been reviewed. None for a kind that has no findings."""
    if record.kind in ("review", "roast"):
        return bool(result.get("findings") or (result and not record.error))
    if record.kind not in ("plan", "build"):
        return None
    if rounds := result.get("rounds"):
        return bool(rounds[(result.get("offered_round") or len(rounds)) - 1].get("reviewed"))
    return result.get("stage") == "plan" and bool(result.get("outcome"))


def _commands(folder: JobFolder, record: Record) -> list[str]:
    """Return the commands that move a job on. A run resumes its own builds."""
    if record.gate and not record.error:
        return gates.commands_for(record.id, record.gate)
    if record.state == "running":
        commands = [f"copair jobs watch {record.id}"]
        if inbox.is_open(folder):
            commands.append(f'copair reply {record.id} "what to change"')
        return [*commands, f"copair jobs cancel {record.id}"]
    if record.complete or record.state in ("done", "cancelled"):
        return []
    resume = f"copair jobs resume {record.parent or record.id}"
    if record.outcome == "budget":
        return [" ".join([resume, *usage_log.options_to_go_on(folder, record.limits)])]
    if record.state == "limited":
        return [resume, f"{resume} --wait-for-limit"]
    return [resume]


def _steps(folder: JobFolder) -> list[Progress]:
    """Return the latest progress line of each step, in the order in which the steps began."""
    return list({line.step: line for line in records.read_lines(folder.progress_file, Progress)[0]}.values())


def _result(folder: JobFolder, record: Record) -> Fields:
    if file := folder.report_file(record):
        return records.read_optional(file, Fields) or {}
    return {}


def _folders(project: Project, most: int | None = None) -> list[JobFolder]:
    jobs = project.state / "jobs"
    return [_folder(jobs, name) for name in job_ids(project)[:most]]


def _watched(project: Project) -> list[tuple[JobFolder, FileStamp, Record | None]]:
    stamped = [(folder, file_stamp(folder.record_file)) for folder in _folders(project, NEWEST_WATCHED)]
    return [(folder, written, _stored(folder, written)) for folder, written in stamped]


@lru_cache(maxsize=_RECORDS_CACHED)
def _folder(jobs: Path, name: str) -> JobFolder:
    return JobFolder(jobs / name)


@lru_cache(maxsize=_RECORDS_CACHED)
def _stored(folder: JobFolder, written: FileStamp) -> Record | None:
    """Return a job's record, if it can be read.

    `written` is only the cache's key: a record is read again once it has changed.
    """
    with suppress(Failure, OSError):
        return folder.stored()
    return None
