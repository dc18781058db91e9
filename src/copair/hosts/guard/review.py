"""Runs the guard's review as an ordinary job, and waits for it."""

from msgspec.structs import replace

from copair.agents.hook_events import HookEvent
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import duration
from copair.git.snapshot import Skipped, Snapshot
from copair.git.store import Store
from copair.hosts.guard import sessions
from copair.hosts.guard.decisions import SessionChange
from copair.jobs import control
from copair.jobs.folder import JobFolder, Limits
from copair.workflows.job_setup import CommonOptions, JobSetup, new_job
from copair.workflows.review.change import scope
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.findings import Finding
from copair.workflows.review.job_request import ReviewerOptions, request_for, without_reviewers
from copair.workflows.review.model import Coverage, Request, Result
from copair.workflows.review.prepare import Options


def review_now(project: Project, event: HookEvent, change: SessionChange) -> tuple[str, Result]:
    """Return the job's id and its result. Raise if the job fails, or takes longer than `guard.seconds`."""
    with new_job(project, "review", CommonOptions(host=event.host)) as (setup, new_worker):
        request = _request(setup, change)
        new_worker.start(request.scope, request, Limits())
    folder, seconds = setup.folder, setup.settings.values.guard.seconds
    for _ in control.follow(folder, seconds):
        pass
    record = folder.status()
    if record.state == "running":
        raise Failure(
            "timeout", f"The reviewer needs over {duration(seconds)}. `copair jobs wait {folder.id}` collects it."
        )
    if record.error:
        raise Failure(record.error.kind, record.error.message)
    result = records.read(folder.result_file, Result)
    findings = [replace(finding, key=f"{folder.id}/{finding.id}") for finding in result.findings]
    return folder.id, replace(result, findings=findings)


def select(setup: JobSetup, change: SessionChange) -> tuple[Store, Scope]:
    """Return the job's store, and the change in it."""
    store = Store.create(setup.project, setup.folder.store, also_borrows=sessions.store_of(setup.project))
    for tree in (change.base, change.tree):  # the job keeps its own copy, since `guard off` removes the guard's
        sessions.keep_objects(store, tree)
    files = Snapshot(change.tree, left_out=change.left_out, dependencies=change.dependencies)
    return store, scope.between(store, change.base, files, f"a session's {change.subject}")


def _after_replies(folder: JobFolder, finding: Finding) -> Finding:
    """Return a finding as the job that its key names has it now, since a reply may have had it withdrawn."""
    job_id, _, finding_id = finding.key.partition("/")
    if not finding_id or not folder.sibling(job_id).replies_file.exists():
        return finding
    result = records.read(folder.sibling(job_id).result_file, Result)
    latest = next(other for other in result.findings if other.id == finding_id)
    return replace(latest, id=finding.id, key=finding.key)


def _request(setup: JobSetup, change: SessionChange) -> Request:
    store, selected = select(setup, change)
    options = Options()
    if change.is_plan:
        options = Options(lens="plan", honour_excludes=False)
    earlier = [_after_replies(setup.folder, finding) for finding in change.earlier]
    if change.scripts_only:
        earlier = [finding for finding in earlier if finding.is_proved]  # the others need a reviewer's ruling
        request = without_reviewers(setup, store, selected, options)
        unread = [Skipped(path, "no reviewer could be asked", by_rule=False) for path in request.coverage.reviewed]
        request = replace(request, assignments=[], coverage=Coverage([], [*unread, *request.coverage.skipped]))
    else:
        request = request_for(setup, store, selected, options=options, reviewer_options=ReviewerOptions())
    timeouts = replace(request.timeouts, retry_seconds=0)  # the session is waiting
    return replace(request, earlier=earlier, timeouts=timeouts)
