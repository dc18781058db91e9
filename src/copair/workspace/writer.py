"""The folder in which a model writes: a workspace of the job's own, or the user's checkout."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, BinaryIO

from msgspec.structs import replace

from copair.agents import drivers
from copair.agents.turn import CheckTool, Fence
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import SHARED_FOLDER, Project, private_folder
from copair.git import snapshot
from copair.git.store import Store
from copair.git.update import merge, update_files
from copair.jobs.folder import WorkSoFar
from copair.jobs.job import Job, Stop
from copair.sandbox import defaults, programs
from copair.sandbox.policy import Policy
from copair.sandbox.shell import Shell
from copair.workspace import checks, home, leftovers, masks, pool, protected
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
        """Return the tree that the folder holds."""
        if not self.store.root.is_dir():
            raise Stop("storage", f"The folder that the job works in, {self.store.root}, was deleted.")
        return snapshot.of_files(self.store).tree

    def snapshot_of_work(self) -> str:
        """Return the tree after a writer's turn, with any line that it wrote back masked as it was before."""
        tree = self.snapshot()
        if masks.may_add_masks(self.store, self.base, tree):
            masks.restore_lines(self.store, self.base, tree, self.workspaces.secrets)
            return self.snapshot()
        return tree

    @contextmanager
    def writing(self, base: str) -> Iterator[None]:
        """Enclose a writer's turns. If they fail or are cancelled, the work so far can still be had as a diff."""
        self.base = base
        try:
            yield
        except Failure:
            with suppress(Failure, OSError):
                records.write(self.job.folder.work_file, WorkSoFar(base, self.snapshot_of_work()))
            raise

    def _check_tool(self) -> CheckTool | None:
        if not self.workspaces.checks.commands:
            return None
        return lambda on_tick: checks.report_for_writer(self.workspaces, self.base, self.snapshot_of_work(), on_tick)


class WorkspaceWriter(Writer):
    def __init__(self, workspaces: Workspaces, start: str) -> None:
        super().__init__(workspaces)
        self.base = self._start = start

    @cached_property
    def workspace(self) -> Workspace:
        workspaces = self.workspaces
        if not (workspace := workspaces.held("write")):
            tree = workspaces.state.tree or self._tree_of_old_worktree() or self._start
            workspace = workspaces.reserve("write", workspaces.origin(), tree)
        return workspace

    @property
    def store(self) -> Store:
        self.workspace.store.leaves_out = leftovers.never_lands(self.workspace, self.workspaces.state.generated)
        return self.workspace.store

    @property
    def locks(self) -> list[IO[bytes]]:
        return [*self.workspaces.locks, self.workspace.slot.lock]

    def fence(self) -> Fence:
        workspace, root = self.workspace, self.workspace.root
        names = [*PROTECTED, *(f"{path}/.git" for path in workspace.contents.repositories)]
        read_only = protected.existing_inside(root, [root / name for name in names])

        def make_shell(sandboxed: bool) -> Shell:
            return workspace.shell(sandboxed, self.workspaces.secrets, self.job.check, read_only)

        return Fence(
            "write",
            root,
            [str(workspace.virtualenv / "lib")] if workspace.contents.origin.virtualenv else [],
            self.workspaces.context.permissions,
            WriterCommands(root, make_shell, self.job.folder.set_aside),
            self._check_tool(),
            deny_write=[*(str(root / name) for name in names), *map(str, read_only)],
        )

    def snapshot(self) -> str:
        tree = super().snapshot()
        self.workspaces.update(tree=tree)
        return tree

    def reset(self, tree: str) -> None:
        """Put the source back to `tree`."""
        if (current := self.snapshot()) != tree:
            self.workspace.lay_out(tree, self.store.paths_in(current), self.workspace.contents.unignored_output)
            self.workspaces.update(tree=tree)

    def apply(self, before: str, after: str) -> None:
        """Make the edits that lead from one tree to another. Whatever the user has edited meanwhile stays."""
        self.reset(merge(self.store, before, self.snapshot(), after).tree)

    def set_aside_leftovers(self) -> list[str]:
        """Keep a copy of what was written here and cannot land, and return its names."""
        paths = leftovers.in_workspace(self.workspace, self.snapshot())
        leftovers.keep_copies(self.workspace.root, paths, self.job.folder.set_aside)
        return leftovers.as_git_names_them(self.store, paths)

    def _tree_of_old_worktree(self) -> str | None:
        """Return the work of a job that 0.1.0 began, in a folder that it kept inside the job's own."""
        project, folder = self.workspaces.project, self.job.folder
        if not (root := folder.old_worktrees / project.root.name).is_dir():
            return None
        store = Store(replace(project, root=root), folder.store, folder.store / "worktree-index", agent_wrote_here=True)
        store.leaves_out = lambda path, untracked: untracked and path in self.workspaces.state.generated
        return snapshot.of_files(store).tree


class CheckoutWriter(Writer):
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
        unreadable = [*defaults.secret_files_in(root, skips_dependencies=True), root / SHARED_FOLDER]
        return Fence(
            "write",
            root,
            self._dependencies,
            self.workspaces.context.permissions,
            WriterCommands(
                root, lambda sandboxed: self._shell(sandboxed, read_only, unreadable), self.job.folder.set_aside
            ),
            self._check_tool(),
            deny_read=[str(path) for path in unreadable],
            deny_write=[*(str(root / name) for name in PROTECTED), *map(str, read_only)],
        )

    def apply(self, before: str, after: str) -> None:
        """Make the edits that lead from one tree to another. Whatever the user has edited meanwhile stays."""
        current = self.snapshot()
        update_files(self.store, current, merge(self.store, before, current, after).tree)

    def _shell(self, sandboxed: bool, read_only: list[Path], unreadable: list[Path]) -> Shell:
        project, permissions, secrets = (
            self.workspaces.project,
            self.workspaces.context.permissions,
            self.workspaces.secrets,
        )
        environment = drivers.command_environment(sandboxed) | {"COPAIR_JOB": self.job.id}
        if not sandboxed:
            return Shell(project.root, environment, None, secrets, self.locks)
        scratch = tempfile.TemporaryDirectory(
            prefix="shell-", dir=private_folder(pool.root() / project.key), ignore_cleanup_errors=True
        )
        folder = Path(self._resources.enter_context(scratch))
        private_home = home.prepare(folder, project, project.root, not permissions.network, self.job.check)
        checkouts, added = project.checkouts(), [Path(path) for path in permissions.add_dirs]
        virtualenvs = [Path(path).parent for path in self._dependencies if Path(path).name == "lib"]
        readable = [*defaults.readable_paths(environment.get("PATH", ""), checkouts), *private_home.readable, *added]
        readable += [path for virtualenv in virtualenvs for path in programs.base_interpreter(virtualenv)]
        hidden = [*defaults.hidden_paths(), *(path for path in checkouts if path != project.root), *unreadable]
        hidden += [file for folder in added for file in defaults.secret_files_in(folder, skips_dependencies=True)]
        policy = Policy(
            temporary=folder / "tmp",
            readable=[*readable, *read_only, *filter(None, [project.common_dir])],
            writable=[project.root, *home.writable_folders(folder, private_home)],
            hidden=[path for path in hidden if path != project.root],
            network=permissions.network,
        )
        return Shell(project.root, environment | private_home.variables, policy, secrets, self.locks)


def lock_checkout(job: Job, project: Project) -> BinaryIO:
    """Wait until no other job writes to the user's checkout."""
    name = records.digest(project.root)[:16]
    return job.lock(project.state / "locks" / f"checkout-{name}", "another writer to leave this checkout")
