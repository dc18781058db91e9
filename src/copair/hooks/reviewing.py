"""The guard's review, as an ordinary job that the hook waits for."""

import shutil

from msgspec.structs import replace

from copair import records, worker
from copair.agents.hook_events import HookEvent
from copair.agents.roster import Overrides
from copair.errors import Failure
from copair.git import revisions
from copair.git.change import changed_files
from copair.git.store import Store
from copair.guard import switch
from copair.guard.watching import Change
from copair.jobs import control
from copair.jobs.folder import JobFolder, Limits
from copair.project import Project
from copair.review import reviewers
from copair.review.model import Request, Result
from copair.review.prepare import Options, prepare
from copair.review.scope import Scope
from copair.text import duration


def review_now(project: Project, event: HookEvent, change: Change) -> tuple[str, Result]:
    folder = JobFolder.create(project)
    try:
        request, seconds = _request(folder, project, event, change)
        worker.start(folder, project, "review", request.scope, request, Limits())
    finally:
        if not folder.record_file.exists():
            shutil.rmtree(folder.path, ignore_errors=True)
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


def _request(folder: JobFolder, project: Project, event: HookEvent, change: Change) -> tuple[Request, float]:
    store = Store.create(project, folder.store, also_borrows=switch.store_of(project))
    for tree in (change.base, change.tree):  # the job keeps its own copy, since `guard off` removes the guard's
        changed_files(store, revisions.head(store) or store.empty_tree, tree)
    description = "a session's plan" if change.is_plan else "a session's change"
    entries = changed_files(store, change.base, change.tree)
    scope = Scope(description, None, change.base, change.tree, entries, [], change.dependencies)
    request, settings = prepare(
        store, scope, Options(lens="plan", honour_excludes=False) if change.is_plan else Options()
    )
    if request.assignments:
        writer = request.author or event.host
        names, notices = reviewers.choose(None, settings, writer)
        enlisted = reviewers.enlist(names, request, settings, Overrides(), None, writer)
        request = replace(request, reviewers=enlisted, notices=request.notices + notices)
    return request, settings.values.guard.seconds
