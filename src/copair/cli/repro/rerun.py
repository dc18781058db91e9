"""Runs a script of a review or a build on today's files. It works in a scratch job, and only reads the real one."""

import shutil
from contextlib import ExitStack
from typing import Literal, NamedTuple

from copair.agents import permissions
from copair.base import records
from copair.base.environment import refuse_if_confined
from copair.base.errors import Failure, Refused
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.cli.output import tell
from copair.cli.start import refuse_to_start
from copair.config import layers
from copair.config.model import ExtraPermissions
from copair.git import revisions, snapshot
from copair.git.change import changed_files, changed_paths, renamed_secrets
from copair.git.store import Store
from copair.jobs.folder import JobFolder, WorkSoFar
from copair.jobs.job import Job
from copair.jobs.scratch import scratch_job
from copair.sandbox import backend
from copair.workflows.build import model as build
from copair.workflows.review import model as review
from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.proof.scripts import run_once
from copair.workflows.review.pull_request.pinned import pinned_by
from copair.workspace import leftovers, pool
from copair.workspace.check_options import JobChecks
from copair.workspace.sides import Sides, SideTree
from copair.workspace.state import WorkspacesState
from copair.workspace.workspace import Origin, Workspace
from copair.workspace.workspaces import Workspaces


class Rerun(NamedTuple):
    run: ScriptRun
    files: Literal["checkout", "build"]
    """What it ran on: the user's checkout, or the work of a build that has not been applied."""


def run_again(project: Project, folder: JobFolder, script: str) -> Rerun:
    """Run a script once, in a clean workspace, with the permissions that its job had."""
    fence, withheld, build_request = _read_request(folder)
    _require_a_safe_run(project, folder, fence)
    settings = layers.load(project).values
    seconds = min(settings.review.script_seconds, settings.checks.timeout_seconds)
    checks = JobChecks(timeout_seconds=seconds, workspace=settings.workspace)
    with scratch_job(project, "repro") as job, ExitStack() as locks:
        store = Store.create(project, job.folder.store, also_borrows=Store(project, folder.store))
        files: Literal["checkout", "build"]
        workspaces: Workspaces
        if build_request and not _was_applied(folder):
            workspaces = _BuildsWorkspaces(job, folder, build_request, locks)
            files, tree = "build", workspaces.read_work()
        else:
            workspaces = Workspaces(job, project, (revisions.head(store), None), checks, fence)
            files, tree = "checkout", snapshot.of_files(store).tree
        head, _ = workspaces.context.head
        withheld = [*withheld, *renamed_secrets(changed_files(store, store.tree_of(head), tree))]
        sides = Sides(lambda: workspaces, {"new": SideTree(tree, head)}, withheld, edited=_edited(folder, store, tree))
        return Rerun(run_once(sides, "new", script, seconds=seconds, on_tick=job.check), files)


class _BuildsWorkspaces(Workspaces):
    """Workspaces that get their source from a build's writer, and their dependencies from what that build installed."""

    def __init__(self, job: Job, folder: JobFolder, request: build.Request, locks: ExitStack) -> None:
        request = request.in_checkout_of(job)
        super().__init__(job, request.source, (request.start.head, None), request.checks, request.permissions)
        self._folder = folder
        self._locks = locks
        self._builds_state = records.read_optional(folder.workspaces_file, WorkspacesState) or self.state
        self.add_generated(self._builds_state.generated)
        self._base = self._borrow("base")

    def origin(self) -> Origin:
        if self._base:
            return self._base.as_origin()
        return super().origin()

    def read_work(self) -> str:
        """Return the writer's files with any edit made at the gate. If they are gone, use its patch."""
        writer = self._borrow("write")
        if writer is None:
            work = records.read_optional(self._folder.work_file, WorkSoFar)
            if work is None:
                raise Refused(f"Job {self._folder.id} has recorded no work to run the script on.")
            return work.tree
        store = writer.store
        assert store.own_index
        index = self.job.folder.path / "index"
        shutil.copy2(store.own_index, index)  # a snapshot rewrites it
        store.own_index = index
        store.leaves_out = leftovers.tool_output_filter(writer, self.state.generated)
        return snapshot.of_files(store).tree

    def _borrow(self, purpose: pool.Purpose) -> Workspace | None:
        """Lock one of the build's own workspaces, if it still has it. A worker that starts meanwhile waits."""
        reserved = self._builds_state.reserved.get(purpose)
        if not (reserved and pool.is_reserved_for(reserved.slot, self._folder) and reserved.root.is_dir()):
            return None
        lock = try_lock(pool.lock_file(reserved.slot))
        if lock is None:
            job_id = self._folder.id
            raise Refused(f"The workspace of job {job_id} is in use. Try again after `copair jobs wait {job_id}`.")
        self._locks.enter_context(lock)
        return Workspace(pool.Slot(reserved.slot, lock), self.context, reserved.root)


def _read_request(folder: JobFolder) -> tuple[ExtraPermissions, list[str], build.Request | None]:
    """Return a job's permissions, its secret files and, for a build, the whole request."""
    if folder.stored().kind == "build":
        build_request = records.read(folder.request_file, build.Request)
        return build_request.permissions, build_request.withheld, build_request
    request = records.read(folder.request_file, review.Request)
    return request.permissions, request.evidence.withheld, None


def _edited(folder: JobFolder, store: Store, tree: str) -> set[str]:
    """Return the files that a job was about, and those changed since. The user may have built any version of them."""
    if folder.stored().kind == "build":
        before = records.read(folder.request_file, build.Request).start.tree
        return set(changed_paths(store, before, tree))
    evidence = records.read(folder.request_file, review.Request).evidence
    return {*evidence.touched, *changed_paths(store, evidence.tree, tree)}


def _was_applied(folder: JobFolder) -> bool:
    """Tell whether a build has ended with its work in the user's checkout. A run's builds go to a branch instead."""
    record = folder.stored()
    return record.state == "done" and not record.parent


def _require_a_safe_run(project: Project, folder: JobFolder, fence: ExtraPermissions) -> None:
    refuse_to_start()
    if permissions.as_flags(fence) and not folder.stored().confined:
        refuse_if_confined("run the script of a job that has extra permissions")
    how_to_read = "--print gives you the script."
    if pinned := pinned_by(folder):
        if not pinned.may_run:
            raise Refused(f"Job {folder.id} reviewed a fork without --run, so its scripts are not run. {how_to_read}")
        tell(f"This runs on your own files. They have the change only if you have checked out {pinned.address}.")
    if not project.git_dir:
        raise Refused(f"{project.root} is not in a git repository, and a workspace needs one. {how_to_read}")
    if problem := backend.problem():
        raise Failure("fence", f"A model wrote this script, so it runs only in the sandbox. {problem}\n{how_to_read}")
