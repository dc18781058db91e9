"""The guard's review, as an ordinary job that the hook waits for."""

from copair.agents.hook_events import HookEvent
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import duration
from copair.git import revisions
from copair.git.change import changed_files
from copair.git.store import Store
from copair.hosts.guard import switch
from copair.hosts.guard.decisions import SessionChange
from copair.jobs import control
from copair.jobs.folder import Limits
from copair.workflows.job_setup import CommonOptions, JobSetup, new_job
from copair.workflows.review.job_request import ReviewerOptions, request_for
from copair.workflows.review.model import Request, Result
from copair.workflows.review.prepare import Options
from copair.workflows.review.scope import Scope


def review_now(project: Project, event: HookEvent, change: SessionChange) -> tuple[str, Result]:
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
    return folder.id, records.read(folder.result_file, Result)


def _request(setup: JobSetup, change: SessionChange) -> Request:
    store = Store.create(setup.project, setup.folder.store, also_borrows=switch.store_of(setup.project))
    for tree in (change.base, change.tree):  # the job keeps its own copy, since `guard off` removes the guard's
        changed_files(store, revisions.head(store) or store.empty_tree, tree)
    scope = Scope(
        description="a session's plan" if change.is_plan else "a session's change",
        base=None,
        base_tree=change.base,
        tree=change.tree,
        entries=changed_files(store, change.base, change.tree),
        left_out=change.left_out,
        dependencies=change.dependencies,
    )
    options = Options(lens="plan", honour_excludes=False) if change.is_plan else Options()
    return request_for(setup, store, scope, options, ReviewerOptions())
