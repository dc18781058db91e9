"""The folder in which a model writes: a workspace of the job's own, or the user's checkout."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import IO, BinaryIO

from copair.agents.turn import CheckTool, Fence
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import SHARED_FOLDER, Project
from copair.base.text import storable
from copair.git import snapshot
from copair.git.change import changed_files
from copair.git.snapshot import INSTALLED, UNREADABLE, Skipped
from copair.git.store import Store
from copair.git.update import merge, update_files
from copair.jobs.folder import WorkSoFar
from copair.jobs.job import Job, Stop
from copair.sandbox import defaults
from copair.sandbox.shell import CommandRunner
from copair.workspace import checks, leftovers, masks, old_worktree, patches, protected, set_aside, shells
from copair.workspace.protected import PROTECTED, WriterCommands
from copair.workspace.workspace import Workspace
from copair.workspace.workspaces import Workspaces


class Writer(ABC):
    def __init__(self, workspaces: Workspaces) -> None:
        self.workspaces = workspaces
        self.job = workspaces.job
        self.base = ""
        """The tree from which the work is measured."""

    @property
    @abstractmethod
    def store(self) -> Store:
        """A store whose work tree is the writer's folder."""

    @property
    def locks(self) -> list[IO[bytes]]:
        return self.workspaces.locks

    @abstractmethod
    def fence(self) -> Fence:
        """Return the fence for a turn that begins now."""

    def snapshot(self) -> str:
        """Return the tree that the folder holds, and record it as the work so far."""
        tree = self._read_tree()
        self._record(tree)
        return tree

    def _report_left_out(self, left_out: list[Skipped]) -> None:  # noqa: B027
        """Tell the user what a snapshot has left out of the work."""

    def snapshot_of_work(self) -> str:
        """Return the tree after a writer's turn, with any line that it wrote back masked as it was before."""
        tree = self.snapshot()
        if masks.may_add_masks(self.store, self.base, tree):
            masks.restore_lines(self.store, self.base, tree, self.workspaces.secrets)
            return self.snapshot()
        return tree

    @contextmanager
    def writing(self, base: str) -> Iterator[None]:
        """Enclose a writer's turns. If they fail or are cancelled, the work so far is still available as a diff."""
        self.base = base
        try:
            yield
        except Failure:
            with suppress(Failure, OSError):
                self.snapshot_of_work()
            raise

    def _read_tree(self) -> str:
        if not self.store.root.is_dir():
            raise Stop("storage", f"The folder that the job works in, {self.store.root}, was deleted.")
        files = snapshot.of_files(self.store)
        self._report_left_out(files.left_out)
        return files.tree

    def _record(self, tree: str) -> None:
        if self.base:
            patches.record(self.store, self.job.folder, WorkSoFar(self.base, tree))

    def _check_tool(self) -> CheckTool | None:
        if not self.workspaces.checks.commands:
            return None
        return lambda on_tick: checks.report_for_writer(self.workspaces, self.base, self.snapshot_of_work(), on_tick)


class WorkspaceWriter(Writer):
    """A writer in a workspace, whose work reaches the checkout only when the user approves it."""

    def __init__(self, workspaces: Workspaces, start: str) -> None:
        super().__init__(workspaces)
        self.base = self._start = start

    @cached_property
    def workspace(self) -> Workspace:
        workspaces = self.workspaces
        if workspace := workspaces.held("write"):
            return workspace
        tree = workspaces.state.tree or self._tree_of_old_worktree() or self._start
        if not self.job.folder.work_file.exists():
            patches.record(workspaces.store, self.job.folder, WorkSoFar(self.base, tree))
        return workspaces.reserve("write", workspaces.origin(), tree)

    @property
    def store(self) -> Store:
        self.workspace.store.leaves_out = leftovers.tool_output_filter(self.workspace, self.workspaces.state.generated)
        return self.workspace.store

    @property
    def locks(self) -> list[IO[bytes]]:
        return [*self.workspaces.locks, self.workspace.slot.lock]

    def fence(self) -> Fence:
        workspace, root = self.workspace, self.workspace.root
        names = [*PROTECTED, *(f"{path}/.git" for path in workspace.contents.repositories)]
        read_only = protected.existing_inside(root, [root / name for name in names])

        def make_shell(sandboxed: bool) -> CommandRunner:
            return shells.in_workspace(
                workspace,
                sandboxed=sandboxed,
                secrets=self.workspaces.secrets,
                on_tick=self.job.check,
                read_only=read_only,
            )

        dependencies = []
        if workspace.contents.origin.virtualenv:
            dependencies.append(str(workspace.virtualenv / "lib"))
        return Fence(
            kind="write",
            folder=root,
            dependencies=dependencies,
            permissions=self.workspaces.context.permissions,
            commands=WriterCommands(root, make_shell, self.job.folder.set_aside),
            check=self._check_tool(),
            deny_read=masks.with_secret_values(masks.secret_sources(workspace.store)),
            deny_write=[*(str(root / name) for name in names), *map(str, read_only)],
        )

    def reset(self, tree: str) -> None:
        """Put the source back to `tree`. What the user has edited since the last snapshot is set aside."""
        current = self._read_tree()
        if current != tree:
            unrecorded = changed_files(self.store, self.workspaces.state.tree or current, current, renames=False)
            edited = [entry.path for entry in unrecorded if entry.new]
            leftovers.keep_copies(self.workspace.root, edited, self.job.folder.set_aside)
            self.workspaces.add_set_aside([storable(path) for path in edited])
            self.workspace.check_out(tree, self.store.paths_in(current), self.workspace.contents.unignored_output)
        self._record(tree)

    def apply(self, before: str, after: str) -> None:
        """Make the edits that lead from one tree to another. Whatever the user has edited meanwhile stays."""
        self.reset(merge(self.store, before, self.snapshot(), after).tree)

    def set_aside_leftovers(self, step: str, after_turn: bool = False, applied: str | None = None) -> list[str]:
        """Keep a copy of what was written here and cannot be applied, as a step of the job, and return its names.

        Once the tree `applied` is in the checkout, that includes the files that were edited since it was approved.
        """

        def save(_: object) -> list[str]:
            tree = self._read_tree()
            in_tree = set(self.store.paths_in(tree))
            if applied:
                in_tree -= {entry.path for entry in changed_files(self.store, applied, tree, renames=False)}
            paths = set_aside.save(self.workspace, self.job.folder, in_tree, after_turn=after_turn)
            return set_aside.names_of(self.workspace, paths)

        return self.job.step(step, list[str], save)

    def unlisted(self, latest: list[str]) -> list[str]:
        """Return the `latest` leftovers, with what was set aside earlier and the protected names that were undone."""
        undone = [path.name for path in self.job.folder.set_aside.glob(f"{protected.SET_ASIDE_PREFIX}*/*")]
        return sorted({*latest, *self.workspaces.state.set_aside, *set(undone).intersection(PROTECTED)})

    def _read_tree(self) -> str:
        self.workspace.unlock_folders()
        return super()._read_tree()

    def _record(self, tree: str) -> None:
        super()._record(tree)
        self.workspaces.update(tree=tree)

    def _report_left_out(self, left_out: list[Skipped]) -> None:
        for skipped in left_out:
            if skipped.reason in (INSTALLED, UNREADABLE):  # the rest is set aside, and named then
                self.workspaces.add_notices(f"{skipped.file} is no part of the change ({skipped.reason}).")

    def _tree_of_old_worktree(self) -> str | None:
        """Return the work of a job that 0.1.0 began."""
        saved = old_worktree.save(self.job.folder, self.workspaces.project, self.workspaces.state.generated)
        if not saved:
            return None
        self.workspaces.add_set_aside(saved.set_aside)
        return saved.tree


class CheckoutWriter(Writer):
    """A writer that edits the user's own files."""

    def __init__(self, workspaces: Workspaces, dependencies: list[str], resources: ExitStack) -> None:
        super().__init__(workspaces)
        folder = self.job.folder.store
        self._store = Store(workspaces.project, folder, folder / "checkout-index", agent_wrote_here=True)
        self._dependencies = dependencies
        self._resources = resources

    @property
    def store(self) -> Store:
        return self._store

    def fence(self) -> Fence:
        project = self.workspaces.project
        root = project.root
        read_only = [
            *protected.existing_inside(root, [root / name for name in PROTECTED]),
            *protected.in_checkout(project),
        ]
        sources = masks.secret_sources(self.store)
        withheld = [file for file in defaults.secret_files_in(root, skip_dependencies=True) if file not in sources]
        unreadable = [*withheld, root / SHARED_FOLDER]

        def make_shell(sandboxed: bool) -> CommandRunner:
            return shells.in_checkout(
                self.workspaces.context,
                sandboxed=sandboxed,
                secrets=self.workspaces.secrets,
                on_tick=self.job.check,
                dependencies=self._dependencies,
                read_only=read_only,
                hidden=unreadable,
                resources=self._resources,
            )

        return Fence(
            kind="write",
            folder=root,
            dependencies=self._dependencies,
            permissions=self.workspaces.context.permissions,
            commands=WriterCommands(root, make_shell, self.job.folder.set_aside),
            check=self._check_tool(),
            deny_read=[*map(str, unreadable), *masks.with_secret_values(sources)],
            deny_write=[*(str(root / name) for name in PROTECTED), *map(str, read_only)],
        )

    def apply(self, before: str, after: str) -> None:
        """Make the edits that lead from one tree to another. Whatever the user has edited meanwhile stays."""
        current = self.snapshot()
        update_files(self.store, current, merge(self.store, before, current, after).tree)


def lock_checkout(job: Job, project: Project) -> BinaryIO:
    """Wait until no other job writes to the user's checkout."""
    name = records.digest(project.root)[:16]
    return job.lock(project.state / "locks" / f"checkout-{name}", "another writer to leave this checkout")
