"""`copair doctor --checks`: runs a project's checks as a build would before any edit, with no model."""

from collections.abc import Iterator

from copair.agents import permissions
from copair.base.errors import Refused
from copair.base.project import Project, find_project
from copair.base.text import duration, listed
from copair.cli.doctor.checkup import Diagnosis
from copair.config import layers
from copair.config.model import ExtraPermissions
from copair.git import snapshot
from copair.git.store import Store
from copair.jobs.job import Job
from copair.jobs.scratch import scratch_job
from copair.workspace import install
from copair.workspace.apply import checkout_state
from copair.workspace.check_options import CheckOptions, choose_checks
from copair.workspace.checks import CheckResult, check_tree
from copair.workspace.diagnosis import cause_of
from copair.workspace.workspaces import Workspaces

OUTPUT_LINES = 15


def try_checks(given: CheckOptions, flags: ExtraPermissions) -> Iterator[Diagnosis]:
    """Yield a row for each check, and for whatever the workspace lacks."""
    project = find_project()
    if not project.git_dir:
        raise Refused(f"{project.root} is not in a git repository, and a workspace needs one.")
    with scratch_job(project, "doctor") as job:
        yield from _run(job, project, given, flags)


def conclusion(rows: list[Diagnosis]) -> tuple[bool, str]:
    if all(row.ok or row.optional for row in rows):
        return True, "The checks pass in a workspace, so a build can rely on them."
    return False, "A build could not rely on the checks: see the fixes above."


def _run(job: Job, project: Project, given: CheckOptions, flags: ExtraPermissions) -> Iterator[Diagnosis]:
    store, settings = Store.create(project, job.folder.store), layers.load(project)
    start = checkout_state(store, snapshot.of_files(store).tree)
    checks, notices = choose_checks(store, start.tree, settings, given, "", in_workspace=True, from_project=True)
    if not checks.commands:
        detail = " ".join(notices) or "None is configured, and copair knows no test command for this project."
        yield Diagnosis("check", False, detail, "Give one with --check COMMAND, or set checks.commands.")
        return
    if checks.detected:
        yield Diagnosis("detected", True, f"`{checks.commands[0]}`, in {checks.folder or 'the top folder'}")
    fence = permissions.combined(settings.values.fence, flags)
    with Workspaces(job, project, (start.head, start.branch), checks, fence) as workspaces:
        install.run_setup(workspaces, start.tree)
        results = check_tree(workspaces, "checks", start.tree)
        for notice in workspaces.state.notices:
            yield Diagnosis("workspace", False, notice, optional=True)
        if withheld := workspaces.state.withheld:
            yield Diagnosis("workspace", True, f"left out, as secret or by the settings: {listed(withheld, 10)}")
        for result in results:
            yield _row(workspaces, result)


def _row(workspaces: Workspaces, result: CheckResult) -> Diagnosis:
    if result.passed:
        summary = f"`{result.command}` passed in {duration(result.seconds)}."
        if result.rewrote:
            summary += f" It rewrites {listed(result.rewrote)}, which would join every change."
        last_line = result.output.strip().rpartition("\n")[2]
        return Diagnosis("check", True, f"{summary}\n{last_line}")
    lines = [f"`{result.command}` failed:", *result.output.splitlines()[-OUTPUT_LINES:]]
    return Diagnosis("check", False, "\n".join(lines), cause_of(workspaces, result))
