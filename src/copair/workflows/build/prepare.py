"""Everything that a plan or a build needs before a model is called. The job keeps these, whatever changes later."""

from datetime import date
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.secrets import mask
from copair.config import guidance
from copair.git import patterns, revisions, snapshot
from copair.git.change import changed_paths
from copair.git.store import Store
from copair.workflows.build import plans
from copair.workflows.build.model import Request
from copair.workflows.build.roles import RoleOptions, assign_roles
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workspace.apply import checkout_state
from copair.workspace.check_options import CheckOptions, choose_checks, typed_in, writer_notices


class Options(Struct, frozen=True):
    task: str
    roles_given: RoleOptions
    rounds: int | None = None
    document: str | None = None
    checks: CheckOptions | None = None
    """None where nothing is to be built."""
    no_plan: bool = False
    scope: list[str] = []
    fix: bool = False
    go: bool = False
    task_id: str | None = None
    save_plan: bool = False
    law: str = ""
    """The instructions of the calling session's loop, if it has one."""


def prepare(setup: JobSetup, options: Options) -> PreparedJob:
    request = request_for(setup, options)
    heading = (options.document or "").partition("\n")[0].strip("#- ")
    title = f"{options.task_id or ''} {options.task or heading or options.document or 'fix the current change'}"
    work = [options.task, options.document, request.scope, options.fix, request.roles.implementer.agent, request.checks]
    return PreparedJob(request, title, identity=options.task_id or work)


def request_for(setup: JobSetup, options: Options) -> Request:
    project = setup.project
    if not project.git_dir:
        raise Refused(f"{project.root} is not in a git repository. Run `git init` first.")
    store, settings = setup.store, setup.settings
    values, builds = settings.values, options.checks is not None
    if (folder := PurePosixPath(values.build.plans)).is_absolute() or not {"..", ".git"}.isdisjoint(folder.parts):
        raise Refused(f"build.plans must be a folder inside the project, not {values.build.plans!r}.")
    approved = plans.find_approved(project, options.document) if options.document and builds else None
    roles = assign_roles(
        setup, options.roles_given, drafted_by=setup.options.host if options.document and not approved else None
    )
    fence = setup.permissions
    taken = snapshot.of_files(store)
    start = checkout_state(store, taken.tree, approved.path if approved else None)
    checks, notices = choose_checks(
        store,
        start.tree,
        settings,
        options.checks or CheckOptions(),
        options.task,
        in_workspace=builds,
        from_project=builds,
    )
    scope = [patterns.from_the_top(pattern, typed_in(project)) for pattern in options.scope]
    fix_base = None
    if options.fix:
        fix_base, changed = _users_change(store, start.head, start.tree)
        scope = [*changed, *scope]
    elif options.no_plan and not scope:
        scope = [patterns.EVERYTHING]
    advice, left_out = guidance.project_guidance(guidance.disk_reader(project.root), "", scope)
    notices += left_out
    if builds:
        notices += writer_notices(roles.implementer.agent, fence)
    return Request(
        source=project,
        task=mask(options.task),
        roles=roles,
        start=start,
        withheld=setup.withheld(start.tree),
        dependencies=taken.dependencies,
        guidance=mask(advice),
        law=mask(options.law),
        day=date.today().isoformat(),
        permissions=fence,
        timeouts=values.limits,
        settings=replace(values.build, rounds=options.rounds or values.build.rounds),
        fail_on=values.review.fail_on,
        parallel=values.review.parallel,
        checks=checks,
        notices=notices,
        draft=None if approved or options.document is None else mask(options.document),
        approved_plan=approved,
        plans=not (options.no_plan or options.fix),
        scope=scope,
        fix_base=fix_base,
        go=options.go,
        task_id=options.task_id,
        folder=typed_in(project),
        save_plan=options.save_plan or bool(approved) or not builds,
    )


def _users_change(store: Store, head: str | None, tree: str) -> tuple[str, list[str]]:
    """Return the base of the user's current change, and the files that it touches."""
    base = revisions.default_base(store, head).commit if head else store.empty_tree
    if not (paths := changed_paths(store, base, tree)):
        raise Refused("There is no change to fix. `copair build TASK` makes one.")
    return base, paths
