"""Saves what is in a cancelled job's workspace: as its patch or, failing that, as copies."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import storable
from copair.config.model import ExtraPermissions
from copair.git import snapshot
from copair.git.store import Store
from copair.jobs.folder import JobFolder, WorkSoFar
from copair.workspace import leftovers, old_worktree, patches, pool, set_aside
from copair.workspace.pool import Slot
from copair.workspace.state import Reservation, WorkspacesState
from copair.workspace.workspace import Workspace, WorkspaceContext


class _WritersRequest(Struct):
    source: Project | None = None
    """None for a run, whose builds are jobs of their own."""


def names_set_aside(job: JobFolder) -> list[str]:
    """Return the names of what was kept of a cancelled job's workspace."""
    state = records.read_optional(job.workspaces_file, WorkspacesState)
    return state.set_aside if state else []


def save_edits(job: JobFolder, state: WorkspacesState, writer: Reservation) -> WorkspacesState:
    """Make what the writer's workspace holds the job's patch, and set the rest aside."""
    context = WorkspaceContext(
        project=_with_existing_git_dir(state.project),
        store_folder=job.store,
        head=(None, None),
        permissions=ExtraPermissions(),
        max_bytes=0,
        job_id=job.id,
    )
    with pool.lock_file(writer.slot).open("ab") as lock:
        workspace = Workspace(Slot(writer.slot, lock), context, writer.root)
        workspace.unlock_folders()
        workspace.store.leaves_out = leftovers.tool_output_filter(workspace, state.generated)
        try:
            tree = _record_patch(job, workspace, state.tree)
            names = set_aside.names_of(workspace, set_aside.save(workspace, job, set(workspace.store.paths_in(tree))))
            state = replace(state, tree=tree)
        except Failure:  # the repository is gone or damaged, so every changed file is kept
            names = [storable(path) for path in set_aside.save(workspace, job, in_tree=())]
    if names:
        set_aside.add_to_results(job, names)
    return replace(state, set_aside=sorted({*state.set_aside, *names}))


def save_old_worktree(job: JobFolder) -> None:
    """Do as `save_edits` does, for a job of 0.1.0 that has not run since."""
    work = records.read_optional(job.work_file, WorkSoFar)
    if not work:
        return
    source = records.read(job.request_file, _WritersRequest).source
    if not source:
        return
    project = _with_existing_git_dir(source)
    with suppress(Failure):  # the folder itself stays
        if saved := old_worktree.save(job, project):
            patches.record(Store(replace(project, root=job.path), job.store), job, WorkSoFar(work.base, saved.tree))
            records.write(job.workspaces_file, WorkspacesState(source, set_aside=saved.set_aside))


def _with_existing_git_dir(project: Project) -> Project:
    """Return the project, with the main git folder in place of that of a worktree which was removed."""
    if project.git_dir and project.git_dir.is_dir():
        return project
    return replace(project, git_dir=project.common_dir)


def _record_patch(job: JobFolder, workspace: Workspace, last_tree: str | None) -> str:
    if last_tree:
        patches.restore_objects(workspace, last_tree)
    tree = snapshot.of_files(workspace.store).tree
    if work := records.read_optional(job.work_file, WorkSoFar):
        patches.record(workspace.store, job, WorkSoFar(work.base, tree))
    return tree
