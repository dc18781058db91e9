"""What was written that no snapshot holds: ignored, secret and very large files, and other repositories."""

import os
import posixpath
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from copair.base import records
from copair.base.folders import can_read, can_read_file, find, is_dir
from copair.base.project import SHARED_FOLDER
from copair.base.secrets import is_secret_file
from copair.base.text import SAMPLE_BYTES, is_binary, storable
from copair.git import snapshot
from copair.git.store import Store, split_paths
from copair.workspace.sync import files
from copair.workspace.toolchains import names
from copair.workspace.workspace import Workspace

# Ignored folders of these names are taken for output. Source is too often lost to a `lib/` or `bin/` in .gitignore.
_OUTPUT_FOLDERS = ("build", "_build", "dist", "out", "target", "obj")


class Leftovers(NamedTuple):
    work: list[str]
    output: dict[str, str | None]
    """What looks like the output of a build, each with the folder of the tool that it lies in, if any."""


def in_workspace(workspace: Workspace, in_tree: Collection[str]) -> Leftovers:
    """Return the files that were written in a workspace and are not `in_tree`, apart from caches.

    A `.git` in which something was committed counts as one file.
    """
    folders = _Folders(workspace, in_tree)

    def is_output(path: str) -> bool:
        folder, name = posixpath.split(path)
        if folder in folders.of_output or names.is_report(name) or names.is_generated(path, in_tree):
            return True
        return _is_program(workspace.root / path)

    found = Leftovers(work=[], output={})
    changes = [path for path in workspace.mirror.changes(folders.enter) if path not in workspace.contents.lent]
    for path in (*changes, *folders.git_dirs):
        if path not in in_tree and is_output(path):
            found.output[path] = folders.tool_folder_of.get(posixpath.dirname(path))
        elif path not in in_tree or workspace.stays_as_copied(path):
            found.work.append(path)
    return found


class _Folders:
    """What a walk through a workspace has learnt of its folders."""

    def __init__(self, workspace: Workspace, in_tree: Collection[str]) -> None:
        self._workspace = workspace
        parents = map(PurePosixPath, set(map(posixpath.dirname, in_tree)))
        self._with_source = {str(folder) for parent in parents for folder in (parent, *parent.parents)}
        self.of_output: set[str] = set()
        self.tool_folder_of: dict[str, str] = {}
        self.git_dirs: list[str] = []
        if _has_own_history(workspace, ".git"):
            self.git_dirs.append(".git")

    def enter(self, path: str, contents: dict[str, int]) -> bool:
        """Take note of a folder, and tell whether to look inside it."""
        parent, name = posixpath.split(path)
        is_repository = ".git" in contents and _has_own_history(self._workspace, f"{path}/.git")
        if is_repository:
            self.git_dirs.append(f"{path}/.git")
        if path in self._with_source:
            return True
        belongs_to_tool = is_tool_output(name, contents)
        if belongs_to_tool or parent in self.of_output or name in _OUTPUT_FOLDERS or names.is_report(name):
            self.of_output.add(path)
        if not is_repository and (belongs_to_tool or parent in self.tool_folder_of):
            self.tool_folder_of[path] = self.tool_folder_of.get(parent, path)
        return not names.is_tool_folder(name)


def tool_output_filter(workspace: Workspace, generated: list[str]) -> Callable[[str, bool], bool]:
    """Return a test for the differences in a workspace that belong to its tools, and not to the work."""
    mirror, made_by_install = workspace.mirror, set(generated)

    @cache
    def is_output(folder: str) -> bool:
        if not folder:
            return False
        name, is_new = posixpath.basename(folder), not mirror.was_copied(folder)
        # A folder of source can have a marker too, as after `cmake .`.
        contents = []
        if is_new and can_read(workspace.root / folder):
            contents = os.listdir(workspace.root / folder)  # noqa: PTH208
        # A snapshot itself names these dependencies, and tells a virtual environment from the source in its folder.
        contents = [entry for entry in contents if entry != "pyvenv.cfg"]
        is_tools = "node_modules" not in folder.split("/") and is_tool_output(name, contents)
        return folder in made_by_install or is_tools or is_output(posixpath.dirname(folder))

    def leaves_out(path: str, untracked: bool) -> bool:
        if not untracked:
            return workspace.stays_as_copied(path)
        if path in made_by_install or path in mirror.rewritten or mirror.is_untouched(path):
            return True
        in_output = workspace.is_output(path, workspace.contents.unignored_output)
        return in_output or is_output(posixpath.dirname(path))

    return leaves_out


def new_source_files(workspace: Workspace, generated: list[str]) -> list[str]:
    """Return the files that were created in a workspace and that `git add` would take, apart from tools' output."""
    is_left_out = tool_output_filter(workspace, generated)
    tracked_folders = set(map(posixpath.dirname, workspace.tracked_files))

    def is_source(path: str) -> bool:
        *folders, name = path.split("/")
        if not name or is_secret_file(path) or any(map(names.is_report, (*folders, name))):
            return False
        if not set(folders).isdisjoint(_OUTPUT_FOLDERS) and posixpath.dirname(path) not in tracked_folders:
            return False
        return not is_left_out(path, True) and not _is_program(workspace.root / path)

    untracked = split_paths(workspace.store.git("ls-files", "--others", "--exclude-standard", "-z"))
    return list(filter(is_source, untracked))


def is_tool_output(name: str, contents: dict[str, int] | list[str]) -> bool:
    """Tell whether a folder with this name and these entries was made by a package manager or a build tool."""
    return bool(names.holds_dependencies(name, contents) or names.is_tool_folder(name) or names.build_tool(contents))


def keep_copies(root: Path, paths: list[str], destination: Path) -> None:
    """Copy files, links and folders to the same place under `destination`. An earlier copy that differs stays too."""
    for path in paths:
        source, target = root / path, destination / path
        if not os.path.lexists(source) or _sizes_and_times(source) == _sizes_and_times(target):
            continue
        for folder in (destination / parent for parent in reversed(Path(path).parents)):
            if folder.is_symlink() or not folder.is_dir():
                _rename_as_backup(folder)
                folder.mkdir(parents=True)
        _rename_as_backup(target)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, target, symlinks=True, ignore=_unreadable_folders, copy_function=_copy_file)
        else:
            _copy_file(str(source), str(target))


def fingerprints(store: Store) -> dict[str, str]:
    """Return, for each path of the user's checkout that no snapshot holds, a value that changes when it does."""
    left_out = [skipped.file for skipped in snapshot.of_files(store).left_out]
    return {
        storable(name): records.digest(
            sorted((info.st_ino, info.st_size, info.st_mtime_ns) for info in _stats_below(store.root / name))
        )
        for name in (*left_out, *snapshot.ignored_paths(store))
        if not name.startswith(f"{SHARED_FOLDER}/")
    }


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    """Return the paths whose fingerprints differ, apart from build output that was written."""
    changed = {name for name, _ in before.items() ^ after.items()}
    return sorted(name for name in changed if name not in after or not _is_named_like_output(name))


def _has_own_history(workspace: Workspace, git_dir: str) -> bool:
    """Tell whether a `.git` holds objects. One that copair has made only borrows them."""
    patterns = ("objects/??/*", "objects/pack/*", "modules/*")
    has_objects = any(find(workspace.root / git_dir, pattern) for pattern in patterns)
    return has_objects and not workspace.mirror.was_copied(git_dir)


def _copy_file(source: str, target: str) -> None:
    """Copy a file or a link. Pipes and sockets hold nothing, and another user's file may be closed to us."""
    with suppress(PermissionError):
        if Path(source).is_symlink():
            shutil.copy2(source, target, follow_symlinks=False)
        elif Path(source).is_file():
            files.copy(source, target)


def _unreadable_folders(parent: str, entries: list[str]) -> list[str]:
    return [name for name in entries if is_dir(Path(parent, name)) and not can_read(Path(parent, name))]


def _rename_as_backup(path: Path) -> None:
    """Give whatever is at `path` a name such as `notes.txt.~1~`."""
    if os.path.lexists(path):
        backups = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
        path.rename(next(backup for backup in backups if not os.path.lexists(backup)))


def _sizes_and_times(top: Path) -> list[tuple[int, int]]:
    return sorted((info.st_size, info.st_mtime_ns) for info in _stats_below(top))


def _is_named_like_output(path: str) -> bool:
    name = posixpath.basename(path.rstrip("/"))
    is_output_folder = path.endswith("/") and name in _OUTPUT_FOLDERS
    return bool(is_output_folder or names.is_tool_folder(name) or names.is_report(name))


def _is_program(path: Path) -> bool:
    if not os.access(path, os.X_OK) or not can_read_file(path):
        return False
    with path.open("rb") as file:
        return is_binary(file.read(SAMPLE_BYTES).decode("latin-1"))


def _stats_below(top: Path) -> Iterator[os.stat_result]:
    try:
        info = top.lstat()
        if not stat.S_ISDIR(info.st_mode):
            yield info
            return
        children = list(top.iterdir())
    except OSError:  # gone, or another user's
        return
    for child in children:
        yield from _stats_below(child)
