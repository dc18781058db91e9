"""A workspace: a copy of the user's checkout, whose source files can be set to any tree and read back."""

import glob
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from copair.base import folders, records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.config.model import ExtraPermissions
from copair.git import dependencies, letter_case
from copair.git.store import Store, is_under, join_paths, split_paths
from copair.git.update import remove_file
from copair.workspace import pool
from copair.workspace.pool import Slot
from copair.workspace.sync.mirror import Mirror
from copair.workspace.sync.relocation import Relocation, other_names
from copair.workspace.toolchains import python
from copair.workspace.toolchains.model import HomeSetup

MAX_LEVELS_UP = 4

Head = tuple[str | None, str | None]
"""A commit and a branch. An unborn branch has no commit, and a detached HEAD has no branch."""


class Origin(Struct, frozen=True):
    """What a workspace is a copy of: the user's checkout, or a workspace in which dependencies were installed."""

    root: Path
    virtualenv: Path | None = None
    """A virtual environment outside the root, which is copied too."""
    lent: list[Path] = []
    """The folders that the origin only links to, since they are too large to copy."""
    lent_secrets: list[Path] = []


class WorkspaceContents(Struct, frozen=True):
    """What was found when the workspace was last filled, stored for a worker that resumes the job."""

    origin: Origin
    objects: list[Path]
    interpreters: list[Path]
    repositories: list[str]
    unignored_output: list[str]
    lent: list[str]
    notices: list[str]
    withheld: list[str]
    readable: list[Path]
    hidden: list[Path]


@dataclass(frozen=True)
class WorkspaceContext:
    """What all of a job's workspaces have in common."""

    project: Project
    store_folder: Path
    head: Head
    """Where the work starts from."""
    permissions: ExtraPermissions
    max_bytes: int
    """The size of the largest ignored folder that is copied."""
    job_id: str
    locks: Sequence[IO[bytes]] = field(default_factory=list)


class Workspace:
    def __init__(self, slot: Slot, context: WorkspaceContext, root: Path | None = None) -> None:
        self.slot = slot
        self.context = context
        self.root = root or _root_in(slot, context)
        self.mirror = Mirror(self.root, slot.folder / "files.manifest")
        self.virtualenv = slot.folder / "venv"
        moved_project = replace(context.project, root=self.root)
        self.store = Store(moved_project, context.store_folder, own_index=slot.folder / "index", agent_wrote_here=True)
        """Reads the files through the user's repository, and never trusts the `.git` among them."""
        self.store.sees_case_changes = True
        self.tracked_files: set[str] = set()
        """The files in the origin's own index."""
        self.replaced: list[str] = []
        """The files that the last `check_out` wrote or removed."""
        self.origin_digest = ""
        """Stands for everything in the origin, apart from source, that a build can depend on."""
        self.home: HomeSetup | None = None
        """The sandbox's home folder, once a command has needed it."""
        self._contents: WorkspaceContents | None = None
        self._is_source = dependencies.source_filter(self.root)

    @property
    def contents(self) -> WorkspaceContents:
        if self._contents is None:
            self._contents = records.read(self.slot.folder / "contents.json", WorkspaceContents)
        return self._contents

    def save_contents(self, contents: WorkspaceContents) -> None:
        """Record that the workspace was filled again. The next command gets a new home folder."""
        self.home = None
        self._contents = contents
        records.write(self.slot.folder / "contents.json", contents)

    def as_origin(self) -> Origin:
        contents = self.contents
        virtualenv = self.virtualenv if contents.origin.virtualenv else None
        return Origin(self.root, virtualenv, lent=contents.readable, lent_secrets=contents.hidden)

    def unlock_folders(self) -> None:
        """Open the folders that a command has left read-only or unreadable. Call this before reading its work."""
        folders.unlock(self.root)

    def stays_as_copied(self, path: str) -> bool:
        """Tell whether a file of the tree is exempt from being checked out and from being read back."""
        return self._is_exempt(path, self.contents.unignored_output)

    def is_output(self, path: str, output_folders: list[str]) -> bool:
        """Tell whether a path is in one of these folders, and is not source beside a virtual environment."""
        return any(is_under(path, folder) and not self._is_source(path, folder) for folder in output_folders)

    def relocate(self, text: str) -> str:
        """Return a command or a variable's value with the user's own paths turned into this workspace's."""
        root, first_root = self.context.project.root, self.context.project.first_root
        if not folders.exists(first_root):  # the project has moved, perhaps since the command was given
            text = Relocation({first_root: self.root}).of_text(text)
        virtualenv = None
        if self.contents.origin.virtualenv:
            virtualenv = python.outside_virtualenv(root, even_if_unrelated=True)
        return self.relocation_from(root, virtualenv, possible_aliases=[]).of_text(text)

    def relocation_from(self, root: Path, virtualenv: Path | None, possible_aliases: list[Path]) -> Relocation:
        """Return the rewriting of every name of a checkout, and of its virtual environment, to this workspace's."""
        moves = dict.fromkeys((root, *other_names(root, possible_aliases)), self.root)
        if virtualenv:
            active = Path(os.environ.get("VIRTUAL_ENV", "/"))
            moves |= dict.fromkeys((virtualenv, *other_names(virtualenv, [active])), self.virtualenv)
        return Relocation(moves)

    def check_out(self, tree: str, present: Iterable[str], output_folders: list[str]) -> list[str]:
        """Change the source from the files that are `present` to `tree`, and return the tree's paths.

        Only files that differ get a new time. Secret files and the `output_folders` are left alone.
        """
        self.store.fetch_files_of(tree)
        self._read_tree(tree)
        paths = split_paths(self.store.git("ls-files", "-z"))
        extra = [path for path in set(present).difference(paths) if not self._is_exempt(path, output_folders)]
        for path in extra:
            remove_file(self.root, path)
        if letter_case.is_ignored(self.store):  # so that any later change of case is the writer's
            letter_case.restore(self.root, paths)
        differing = [path for path in self.modified_files() if not self._is_exempt(path, output_folders)]
        if differing:
            self.store.git("checkout-index", "--force", "-u", "-z", "--stdin", stdin=join_paths(differing))
        for path in differing:
            if path.endswith(".py"):
                delete_bytecode(self.root / path)
        self.replaced = [*extra, *differing]
        return paths

    def modified_files(self) -> list[str]:
        """Return the files of the checked-out tree whose contents now differ, or which are gone."""
        self.store.query("update-index", "-q", "--ignore-submodules", "--refresh")
        return split_paths(self.store.git("diff-files", "--name-only", "-z", "--ignore-submodules=all"))

    def tree_with(self, paths: Sequence[str]) -> str:
        """Return the checked-out tree, with these files as they now are on disk."""
        self.store.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=join_paths(paths))
        return self.store.line("write-tree")

    def _read_tree(self, tree: str) -> None:
        index = self.store.own_index
        assert index
        index.with_suffix(".lock").unlink(missing_ok=True)  # left by a killed run
        try:
            self.store.git("read-tree", "--reset", "-i", tree)
        except Failure:
            index.unlink(missing_ok=True)  # it is only a cache, and may name objects that are gone
            self.store.git("read-tree", tree)

    def _is_exempt(self, path: str, output_folders: list[str]) -> bool:
        return is_secret_file(path, tracked=True) or self.is_output(path, output_folders)


def delete_bytecode(module: Path) -> None:
    """Delete a module's .pyc files, which record its time in whole seconds and so can miss a quick edit."""
    for compiled in module.parent.glob(f"__pycache__/{glob.escape(module.stem)}.*.pyc"):
        with suppress(PermissionError):  # Python in a container wrote it, as another user
            compiled.unlink()


def _root_in(slot: Slot, context: WorkspaceContext) -> Path:
    """Return where the copy goes: deep enough for each added folder to have its place beside it."""
    root = context.project.root
    depth = 1
    for folder in context.permissions.add_dirs:
        levels_up = Path(os.path.relpath(folder, root)).parts.count("..")
        if levels_up <= MAX_LEVELS_UP:
            depth = max(depth, levels_up)
    names = root.parts[1:][-depth:]
    return slot.folder.joinpath("files", *map(pool.safe_name, names))
