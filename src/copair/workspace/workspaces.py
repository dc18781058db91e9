"""The workspaces of one job: the writer's, the clean ones that checks borrow, and the base of both, if it has one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace as with_changes
from functools import cached_property
from pathlib import Path
from typing import IO, Self

from msgspec.structs import replace

from copair.base import folders, records
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.config.model import ExtraPermissions
from copair.git import revisions
from copair.git.patterns import matcher
from copair.git.store import Store
from copair.jobs.conversation import LastTurn
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job
from copair.workspace import cancelled, old_worktree, patches, pool, populate, secret_values
from copair.workspace.check_options import JobChecks
from copair.workspace.pool import Purpose, Slot
from copair.workspace.state import Reservation, WorkspacesState
from copair.workspace.sync import files
from copair.workspace.sync.inventory import FileSelection
from copair.workspace.toolchains import python
from copair.workspace.workspace import Head, Origin, Workspace, WorkspaceContext

MAX_WITHHELD_PATHS = 200


class Workspaces:
    """A job's workspaces. Each is taken from the pool when first needed, and unlocked when the `with` block ends."""

    def __init__(
        self, job: Job, project: Project, head: Head, checks: JobChecks, permissions: ExtraPermissions
    ) -> None:
        self.job = job
        self.project = project
        self.checks = checks
        self.store = Store(project, job.folder.store, agent_wrote_here=True)
        self.locks: list[IO[bytes]] = []
        """Held until whatever runs in a workspace is gone."""
        self.context = WorkspaceContext(
            project=project,
            store_folder=job.folder.store,
            head=head,
            permissions=permissions,
            max_bytes=checks.workspace.copy_mb * 10**6,
            job_id=job.id,
            locks=self.locks,
        )
        self.state = records.read_optional(job.folder.workspaces_file, WorkspacesState) or WorkspacesState(project)
        self.restore_base: Callable[[], object] | None = None
        """Makes the base again, where the job had one and gave it back."""
        self._resources = ExitStack()
        self._held: dict[Purpose, Workspace] = {}

    def __enter__(self) -> Self:
        if self.job.folder.workspaces_file.exists():
            self._catch_up()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @cached_property
    def secrets(self) -> list[str]:
        tree = self.store.tree_of(self.context.head[0])
        return secret_values.of_project(self.store, tree, self.checks.carry)

    @property
    def writer_folder(self) -> Path | None:
        reserved = self.state.reserved.get("write")
        return reserved.root if reserved else None

    def update(self, **changes: object) -> None:
        """Change fields of the state, and store it."""
        state = replace(self.state, **changes)
        if state != self.state:
            self.state = state
            records.write(self.job.folder.workspaces_file, state)

    def add_notices(self, *notices: str) -> None:
        """Add the notices that the job does not have yet."""
        self.update(notices=list(dict.fromkeys([*self.state.notices, *notices])))

    def add_generated(self, paths: list[str]) -> None:
        self.update(generated=list(dict.fromkeys([*self.state.generated, *paths])))

    def add_set_aside(self, names: list[str]) -> None:
        self.update(set_aside=sorted({*self.state.set_aside, *names}))

    @contextmanager
    def clean(
        self, tree: str, on_tick: Callable[[], None], head: Head | None = None, with_secrets: bool = False
    ) -> Iterator[Workspace]:
        """Lend a workspace that holds exactly `tree`, and nothing that a model or an earlier check has left."""
        origin = self.origin()
        slot = pool.take(self.project, "check")
        workspace = Workspace(slot, with_changes(self.context, head=head or self.context.head))
        granted: set[str] = set()

        def is_granted(path: str) -> bool:
            if path in self.checks.carry or (with_secrets and is_secret_file(path)):
                granted.add(path)
            return path in granted

        with slot.lock:
            try:
                selection = self.selection(for_model=False, is_granted=is_granted)
                populate.reset(workspace, origin, tree, selection=selection, on_tick=on_tick)
                self.add_notices(*workspace.contents.notices)
                self.update(withheld=workspace.contents.withheld[:MAX_WITHHELD_PATHS])
                yield workspace
            finally:
                if granted:
                    workspace.unlock_folders()
                for path in (workspace.root / name for name in granted):  # the pool outlives the job
                    if folders.has_no_links(path.parent):  # a check may have made one
                        files.remove(path)

    def held(self, purpose: Purpose) -> Workspace | None:
        """Return the workspace that this job has reserved for a purpose, unless it is gone."""
        reserved = self.state.reserved.get(purpose)
        if purpose not in self._held and reserved and _still_exists(reserved, self.job.folder):
            # The supervisors of an earlier worker hold the lock until whatever they ran there is gone.
            lock = self.job.lock(pool.lock_file(reserved.slot), "an earlier run to leave the workspace")
            self._held[purpose] = Workspace(Slot(reserved.slot, lock), self.context, reserved.root)
            self._resources.enter_context(lock)
        return self._held.get(purpose)

    def reserve(self, purpose: Purpose, origin: Origin, tree: str) -> Workspace:
        """Make a workspace that stays this job's until the job ends."""
        if earlier := self.state.reserved.get(purpose):
            pool.release(earlier.slot, self.job.folder)
        slot = pool.take(self.project, purpose)
        self._resources.enter_context(slot.lock)
        workspace = self._held[purpose] = Workspace(slot, self.context)
        self.job.report("workspace", "copying the checkout")
        selection = self.selection(
            for_model=purpose == "write", is_granted=lambda path: purpose == "base" and path in self.checks.carry
        )
        populate.reset(workspace, origin, tree, selection=selection, on_tick=self.job.check)
        slot.reserve(self.job.folder)
        self.update(reserved={**self.state.reserved, purpose: Reservation(slot.folder, workspace.root)})
        self.add_notices(*workspace.contents.notices)
        return workspace

    def base(self, tree: str) -> Workspace:
        """Return the copy from which the job's other workspaces are made from now on, in place of the checkout."""
        return self.held("base") or self.reserve("base", self._checkout(will_install=True), tree)

    def origin(self) -> Origin:
        """Return what a new workspace is a copy of: the job's base if it has one, or else the checkout."""
        if self.restore_base and not self.held("base"):
            if old_folder := old_worktree.find(self.job.folder):
                return Origin(old_folder)
            self.restore_base()
        if base := self.held("base"):
            return base.as_origin()
        return self._checkout(will_install=False)

    def selection(self, for_model: bool, is_granted: Callable[[str], bool] = lambda path: False) -> FileSelection:
        generated = {path for path in self.state.generated if not (for_model and is_secret_file(path))}
        return FileSelection(
            for_model,
            is_excluded=matcher(self.checks.workspace.exclude),
            is_granted=lambda path: path in generated or is_granted(path),
        )

    def _catch_up(self) -> None:
        """Adapt to what the user has done since the last worker: moved the project, or rewritten its history."""
        commit, branch = self.context.head
        if commit and self.store.query("cat-file", "-e", commit) is None:
            self.context = with_changes(self.context, head=(revisions.head(self.store), branch))
        self.update(project=self.project)
        for workspace in filter(None, map(self.held, self.state.reserved)):
            populate.repair_links(workspace)
        if self.state.tree and (writer := self.held("write")):
            patches.restore_objects(writer, self.state.tree)

    def _checkout(self, will_install: bool) -> Origin:
        return Origin(self.project.root, python.outside_virtualenv(self.project.root, even_if_unrelated=will_install))


def release(job: JobFolder) -> None:
    """Give an ended job's workspaces back to the pool. What was edited there stays in its patch, or is set aside."""
    state = records.read_optional(job.workspaces_file, WorkspacesState)
    is_complete = job.stored().complete
    if is_complete:
        with suppress(OSError):
            folders.delete(job.old_worktrees)
    elif not state:
        cancelled.save_old_worktree(job)
    if not state or not state.reserved:
        return
    writer = state.reserved.get("write")
    # Any job may take a complete job's workspace, so that one was saved before it became complete.
    if writer and not is_complete and _still_exists(writer, job):
        state = cancelled.save_edits(job, state, writer)
    turn = records.read_optional(job.last_turn_file, LastTurn)
    if turn and turn.folder.is_relative_to(pool.root()):
        records.write(job.last_turn_file, replace(turn, folder=state.project.root, locks=[]))
    records.write(job.workspaces_file, replace(state, reserved={}))
    for reserved in state.reserved.values():
        pool.release(reserved.slot, job)


def _still_exists(reserved: Reservation, job: JobFolder) -> bool:
    return pool.is_reserved_for(reserved.slot, job) and reserved.root.is_dir()
