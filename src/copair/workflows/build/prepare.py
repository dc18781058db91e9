"""Makes the request of a plan or a build. The job keeps it, whatever changes in the project or the settings later."""

from datetime import date
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.secrets import mask
from copair.config.layers import DEFAULT
from copair.git import patterns, revisions, snapshot
from copair.git.change import changed_paths
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.sandbox import backend
from copair.workflows.build import plans, review_findings
from copair.workflows.build.model import Request
from copair.workflows.build.roles import RoleOptions, assign_roles
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.review.findings import Finding
from copair.workspace.apply import checkout_state
from copair.workspace.check_options import CheckOptions, choose_checks, current_folder, writer_notices
from copair.workspace.writer_prompts import writer_guidance


class Options(Struct, frozen=True):
    task: str
    roles: RoleOptions
    rounds: int | None = None
    document: str | None = None
    checks: CheckOptions | None = None
    """None for `copair plan`, which builds nothing."""
    no_plan: bool = False
    scope: list[str] = []
    fix: bool = False
    review: JobFolder | None = None
    """The review whose open findings are the task."""
    go: bool = False
    task_id: str | None = None
    save_plan: bool = False
    no_run: bool = False
    law: str = ""
    """The instructions of the calling session's loop, if it has one."""


def prepare(setup: JobSetup, options: Options) -> PreparedJob:
    request = request_for(setup, options)
    heading = (options.document or "").partition("\n")[0].strip("#- ")
    title = f"{options.task_id or ''} {request.task or heading or options.document or 'fix the current change'}"
    # Two requests with the same identity are one job.
    identity = [
        options.task,
        options.document,
        request.scope,
        options.fix,
        options.review and options.review.id,
        request.roles.implementer_name,
        request.checks,
    ]
    return PreparedJob(request, title, identity=options.task_id or identity)


def request_for(setup: JobSetup, options: Options) -> Request:
    project = setup.project
    if not project.git_dir:
        raise Refused(f"{project.root} is not in a git repository. Run `git init` first.")
    store, settings = setup.store, setup.settings
    values = settings.values
    _require_inside_project(values.build.plans)
    is_build = options.checks is not None

    approved_plan, draft, drafted_by = None, None, None
    if options.document and is_build:
        approved_plan = plans.find_approved(project, options.document)
    if options.document and not approved_plan:
        draft = mask(options.document)
        drafted_by = setup.options.host
    needs_plan = not (options.no_plan or options.fix)
    roles, role_notices = assign_roles(setup, options.roles, drafted_by, needs_lead=needs_plan and not approved_plan)

    permissions = setup.permissions
    files = snapshot.of_files(store)
    start = checkout_state(store, files.tree, plan_file=approved_plan.path if approved_plan else None)
    checks, notices = choose_checks(
        store,
        start.tree,
        settings,
        options.checks or CheckOptions(),
        options.task,
        in_workspace=is_build,
        from_project=is_build,
    )

    scope = [patterns.relative_to_root(pattern, current_folder(project)) for pattern in options.scope]
    task, fix_base, findings = options.task, None, list[Finding]()
    if options.review:
        findings, task, usual_scope, review_notices = review_findings.to_fix(store, options.review, start.tree)
        notices += review_notices
        scope = [*usual_scope, *scope]
    elif options.fix:
        fix_base, changed = _users_change(store, start.head, start.tree)
        scope = [*changed, *scope]
    elif options.no_plan and not scope:
        scope = [patterns.EVERYTHING]

    guidance = writer_guidance(project, scope)
    notices += [*role_notices, *guidance.notices]
    if is_build and roles.implementer:
        notices += writer_notices(roles.implementer.agent, permissions)
    script_seconds = None
    if values.review.run and not options.no_run:
        script_seconds = min(values.review.script_seconds, checks.timeout_seconds)
    if script_seconds is None or backend.problem():  # a script that cannot be run again must not decide
        findings = [replace(finding, proof=None) for finding in findings]
    return Request(
        source=project,
        task=mask(task),
        roles=roles,
        start=start,
        withheld=setup.withheld(start.tree),
        dependencies=files.dependencies,
        guidance=mask(guidance.text),
        law=mask(options.law),
        day=date.today().isoformat(),
        permissions=permissions,
        timeouts=values.limits,
        settings=replace(values.build, rounds=options.rounds or values.build.rounds),
        fail_on=values.review.fail_on,
        parallel=values.review.parallel,
        checks=checks,
        notices=notices,
        draft=draft,
        approved_plan=approved_plan,
        needs_plan=needs_plan,
        scope=scope,
        findings=findings,
        fix_base=fix_base,
        go=options.go,
        task_id=options.task_id,
        folder=current_folder(project),
        save_plan=options.save_plan or approved_plan is not None or not is_build,
        tests_the_tests=True,
        takes_replies=is_build and not roles.is_manual,
        follows_declined_install=True,
        script_seconds=script_seconds,
        second_witness=settings.origin("review.fail_on") == DEFAULT,
    )


def _require_inside_project(plans_folder: str) -> None:
    folder = PurePosixPath(plans_folder)
    if folder.is_absolute() or ".." in folder.parts or ".git" in folder.parts:
        raise Refused(f"build.plans must be a folder inside the project, not {plans_folder!r}.")


def _users_change(store: Store, head: str | None, tree: str) -> tuple[str, list[str]]:
    """Return the base of the user's current change, and the files that it touches."""
    base = store.empty_tree
    if head:
        base = revisions.default_base(store, head).commit
    paths = changed_paths(store, base, tree)
    if not paths:
        raise Refused("There is no change to fix. `copair build TASK` makes one.")
    return base, paths
