"""Lists what a workspace gets from the folder that it is a copy of, and how each file is to be copied."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from copair.base.environment import git_environment
from copair.base.process.command import CommandFailed, run
from copair.base.secrets import is_secret_file
from copair.base.text import storable
from copair.git.store import split_paths
from copair.sandbox.defaults import secret_files_in
from copair.workspace.toolchains import names

LENT_FROM_BYTES = 50_000_000
MAX_PRIVATE_FILES = 50_000
# How far a folder that may be private is searched for generated source and dependencies.
PRIVATE_SEARCH_DEPTH = 3


class Role(IntEnum):
    SOURCE = 0
    """Git tracks it, or would. It is copied byte for byte."""
    DEPENDENCY = 1
    BUILD = 2
    GENERATED = 3
    PRIVATE = 4
    """Git ignores it and the table does not know it, so it may be somebody's notes."""
    LENT = 5
    """Too large to copy, so the workspace gets a read-only link to it."""
    PREBUILT = 6
    """Kept from this workspace's own earlier build."""


@dataclass
class Folder:
    role: Role
    entries: dict[str, int] = field(default_factory=dict)
    """Each file's `signature`, and each subfolder's mode as a negative number."""
    roles: dict[str, Role] = field(default_factory=dict)
    """The role of each file whose role is not the folder's."""
    is_backdated: bool = False
    is_guessed: bool = False
    """Whether only a common name, such as `out`, says that it is build output. People use such folders too."""


@dataclass(frozen=True)
class FileSelection:
    """Which files a workspace may have."""

    for_model: bool
    """A model gets no private files."""
    is_excluded: Callable[[str], bool] = lambda path: False
    is_granted: Callable[[str], bool] = lambda path: False
    """Tells which files the workspace gets although they are secret or private."""
    skipped: Collection[Path] = ()
    max_bytes: float = float("inf")
    """The limit for one private folder."""
    max_build_bytes: float = float("inf")


@dataclass
class Inventory:
    root: Path
    folders: dict[str, Folder] = field(default_factory=dict)
    """The folders by their path from the root, which is "". Each comes after its parent."""
    source_files: set[str] = field(default_factory=set)
    """The source files of the top repository, without its submodules."""
    tracked_files: set[str] = field(default_factory=set)
    unignored_output: list[str] = field(default_factory=list)
    """Build and dependency folders that git does not ignore."""
    repositories: list[str] = field(default_factory=list)
    virtualenvs: list[str] = field(default_factory=list)
    lent: list[str] = field(default_factory=list)
    lent_secrets: list[Path] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """Secret files, what the settings exclude, and for a model what may be private."""


def signature(info: os.stat_result, role: int = 0) -> int:
    """Return a positive number that changes whenever a file does. No program can put its ctime back."""
    return abs(hash((info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_ino, role)))


def scan_project(root: Path, selection: FileSelection) -> Inventory:
    """List a checkout, with its submodules."""
    scanner = _Scanner(root, selection)
    scanner.read_repository("")
    scanner.visit("", Role.SOURCE)
    return scanner.inventory


def scan_folder(root: Path, role: Role) -> Inventory:
    """List a folder whose files all have one role, such as a virtual environment."""
    scanner = _Scanner(root, FileSelection(for_model=False))
    scanner.visit("", role)
    return scanner.inventory


class _OverBudget(Exception):
    pass


class _Scanner:
    def __init__(self, root: Path, selection: FileSelection) -> None:
        self.inventory = Inventory(root)
        self._selection = selection
        self._skipped = {str(path.relative_to(root)) for path in selection.skipped if path.is_relative_to(root)} - {"."}
        self._source: set[str] = set()
        self._source_names: set[str] = set()
        self._source_folders = {""}
        self._tracked_folders = {""}
        self._bytes_left = self._files_left = float("inf")

    def read_repository(self, folder: str) -> None:
        """Ask git which files are source. This command runs no program from a repository's configuration."""
        command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]
        rows = split_paths(run(command, cwd=self.inventory.root / folder, env=git_environment()))
        prefix = f"{folder}/" if folder else ""
        source = {prefix + row[2:].rstrip("/") for row in rows}
        tracked = {prefix + row[2:] for row in rows if row[0] != "?"}
        self._source |= source
        self._source_names.update(map(posixpath.basename, source))
        self._source_folders |= _folders_above(source)
        self._tracked_folders |= _folders_above(tracked)
        if not folder:
            self.inventory.source_files, self.inventory.tracked_files = source, tracked

    def visit(self, path: str, parent_role: Role, backdated: bool = False, private_depth: int = 0) -> bool:
        """List a folder and all below it, and tell whether the workspace gets it."""
        try:
            # With the dot, this also fails in a folder that can be listed but not entered.
            with os.scandir(f"{self.inventory.root}/{path}/.") as found:
                entries = {entry.name: entry for entry in found}
        except (FileNotFoundError, NotADirectoryError):
            return False
        except PermissionError:
            self.inventory.unreadable.append(path)
            return False
        role = self._role_of_folder(path, entries, parent_role) if path else parent_role
        if entries.pop(".git", None) and path:
            self._enter_repository(path, role)
        if "pyvenv.cfg" in entries:
            self.inventory.virtualenvs.append(path)
        tool = names.build_tool(entries) if role == Role.BUILD else None
        folder = Folder(role, is_backdated=backdated or bool(tool and tool.rebuilds_by_backdating))
        folder.is_guessed = role == Role.BUILD and not tool and self._is_guessed(path)
        self.inventory.folders[path] = folder
        depth = private_depth + 1 if role == Role.PRIVATE else 0
        if parent_role == Role.SOURCE and role in (Role.BUILD, Role.PRIVATE):
            return self._fill_within_budget(path, folder, entries, depth)
        return self._fill(path, folder, entries, depth)

    def _role_of_folder(self, path: str, contents: Collection[str], parent_role: Role) -> Role:
        if parent_role in (Role.DEPENDENCY, Role.LENT, Role.PREBUILT):
            return parent_role
        if path in self._tracked_folders:
            return Role.SOURCE
        name, is_ignored = posixpath.basename(path), path not in self._source_folders and path not in self._source
        if names.holds_dependencies(name, contents):
            role = Role.DEPENDENCY
        elif parent_role == Role.BUILD or names.is_tool_folder(name) or names.build_tool(contents):
            role = Role.BUILD
        elif not is_ignored:
            return Role.SOURCE
        elif parent_role == Role.SOURCE and names.is_build_folder(name):
            role = Role.BUILD
        else:
            role = Role.GENERATED if self._selection.is_granted(path) else Role.PRIVATE
        if parent_role == Role.SOURCE and not is_ignored:
            self.inventory.unignored_output.append(path)
        return role

    def _is_guessed(self, build_folder: str) -> bool:
        above, name = posixpath.split(build_folder)
        if names.is_tool_folder(name) or names.is_package_folder(name):
            return False
        parent = self.inventory.folders[above]
        return parent.role == Role.SOURCE or parent.is_guessed

    def _enter_repository(self, path: str, role: Role) -> None:
        try:
            if role == Role.SOURCE:
                self.read_repository(path)
            self.inventory.repositories.append(path)
        except CommandFailed:
            self.inventory.unreadable.append(f"{path}/.git")

    def _fill_within_budget(self, path: str, folder: Folder, entries: dict[str, os.DirEntry[str]], depth: int) -> bool:
        """List a build folder or a private one. If it is huge, leave it out whole or lend it whole."""
        inventory, is_build = self.inventory, folder.role == Role.BUILD
        self._bytes_left = self._selection.max_build_bytes if is_build else self._selection.max_bytes
        self._files_left = float("inf") if is_build else MAX_PRIVATE_FILES
        try:
            return self._fill(path, folder, entries, depth)
        except _OverBudget:
            self._forget(path)
            if is_build or self._selection.for_model:
                inventory.too_large.append(path)
                inventory.withheld.append(path)
            else:
                parent, name = posixpath.split(path)
                inventory.folders[parent].entries[name], inventory.folders[parent].roles[name] = 1, Role.LENT
                inventory.lent.append(path)
                inventory.lent_secrets += secret_files_in(inventory.root / path)
            return False
        finally:
            self._bytes_left = self._files_left = float("inf")

    def _fill(self, path: str, folder: Folder, entries: dict[str, os.DirEntry[str]], private_depth: int) -> bool:
        prefix = f"{path}/" if path else ""
        is_searched_only = folder.role == Role.PRIVATE and self._selection.for_model
        goes_deeper = not is_searched_only or private_depth < PRIVATE_SEARCH_DEPTH
        for name, entry in entries.items():
            try:
                if not entry.is_dir(follow_symlinks=False):
                    self._add_file(prefix + name, entry, folder)
                elif goes_deeper:
                    self._add_folder(prefix + name, entry, folder, private_depth)
            except FileNotFoundError:
                self._forget(prefix + name)
            except PermissionError:
                self.inventory.unreadable.append(prefix + name)
        if self._bytes_left < 0 or self._files_left < 0:
            raise _OverBudget
        if is_searched_only and entries and not folder.entries:
            del self.inventory.folders[path]
            if private_depth == 1:
                self.inventory.withheld.append(prefix)
            return False
        return True

    def _add_folder(self, path: str, entry: os.DirEntry[str], parent: Folder, private_depth: int) -> None:
        if path in self._skipped:
            return
        if self._is_excluded(f"{path}/", parent):
            self.inventory.withheld.append(f"{path}/")
        elif self.visit(path, parent.role, parent.is_backdated, private_depth):
            parent.entries[entry.name] = -(entry.stat(follow_symlinks=False).st_mode & 0o777 | 0o700)

    def _add_file(self, path: str, entry: os.DirEntry[str], folder: Folder) -> None:
        role = self._role_of_file(path, entry.name, folder)
        if role is None or not (entry.is_file(follow_symlinks=False) or entry.is_symlink()):
            return
        info = entry.stat(follow_symlinks=False)
        is_data = role == Role.PRIVATE or (role == Role.SOURCE and path not in self.inventory.tracked_files)
        if is_data and info.st_size >= LENT_FROM_BYTES:
            role = Role.LENT
            self.inventory.lent.append(path)
        else:
            self._bytes_left -= info.st_size
            self._files_left -= 1
        folder.entries[entry.name] = signature(info, role)
        if role != folder.role:
            folder.roles[entry.name] = role

    def _role_of_file(self, path: str, name: str, folder: Folder) -> Role | None:
        """Return a file's role, or None if the workspace does not get it."""
        selection, role = self._selection, folder.role
        if role in (Role.LENT, Role.PREBUILT):
            return role
        if name.endswith(".pyc") and names.is_not_copied(name):
            return None
        # Dependencies ship certificates and test keys that they need, such as certifi's cacert.pem.
        if role == Role.DEPENDENCY and not name.startswith((".env", ".npmrc")):
            return role
        is_granted = selection.is_granted(path)
        is_secret = is_secret_file(path, tracked=path in self.inventory.tracked_files)
        if not is_granted and (is_secret or self._is_excluded(path, folder)):
            self.inventory.withheld.append(path)
            return None
        if role == Role.SOURCE and path in self._source:
            return role
        if role not in (Role.SOURCE, Role.PRIVATE):
            is_kept_back = selection.for_model and not is_granted and self._may_be_private(path, name, folder)
            return None if is_kept_back else role
        is_dependency_link = name in ("node_modules", ".venv", "venv")  # to a folder that is kept elsewhere
        if is_granted or is_dependency_link or names.is_generated(path, self._source):
            return Role.GENERATED
        if selection.for_model and role == Role.SOURCE:
            self.inventory.withheld.append(path)
        if selection.for_model:
            return None
        return Role.PRIVATE

    def _may_be_private(self, path: str, name: str, folder: Folder) -> bool:
        """Tell whether a file among build output is a document or data that no build is known to have put there."""
        if not folder.is_guessed or not names.is_document_or_data(name):
            return False
        is_copy_of_source = name in self._source_names
        return not is_copy_of_source and not names.is_generated(path, self._source)

    def _is_excluded(self, path: str, folder: Folder) -> bool:
        name = path.rstrip("/")
        is_source = name in self._source or name in self._source_folders
        return not is_source and folder.role != Role.DEPENDENCY and self._selection.is_excluded(storable(path))

    def _forget(self, path: str) -> None:
        def is_outside(other: str) -> bool:
            return not f"{other}/".startswith(f"{path}/")

        inventory = self.inventory
        inventory.folders = {name: folder for name, folder in inventory.folders.items() if is_outside(name)}
        for paths in (inventory.repositories, inventory.virtualenvs, inventory.lent):
            paths[:] = filter(is_outside, paths)


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
