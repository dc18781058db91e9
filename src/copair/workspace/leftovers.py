"""What a writer did that no snapshot holds: files that git ignores, secret ones, and those of nested repositories."""

import os
import posixpath
import shutil
import stat
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from copair.base import records
from copair.base.project import SHARED_FOLDER
from copair.base.text import is_binary, storable
from copair.git import snapshot
from copair.git.store import Store, is_under
from copair.workspace.toolchains import names
from copair.workspace.workspace import Workspace

# Ignored folders of these names are taken for output. Source is too often lost to a `lib/` or `bin/` in .gitignore.
_OUTPUT_FOLDERS = ("build", "_build", "dist", "out", "target", "obj")


def in_workspace(workspace: Workspace, tree: str) -> list[str]:
    """Return the files that were written in a workspace, are not in `tree`, and are not the output of a build."""
    in_tree = set(workspace.store.paths_in(tree))
    tree_folders = {posixpath.dirname(path) for path in in_tree}

    def enters(path: str, contents: dict[str, int]) -> bool:
        name = posixpath.basename(path)
        if path in tree_folders:
            return True
        is_output = name in _OUTPUT_FOLDERS or names.is_report(name) or is_tool_output(name, contents)
        return not is_output or any(folder.startswith(f"{path}/") for folder in tree_folders)

    def is_leftover(path: str) -> bool:
        if path in in_tree:
            return workspace.stays_as_copied(path)
        if names.is_report(posixpath.basename(path)) or names.is_generated(path, in_tree):
            return False
        return not _is_program(workspace.root / path)

    return sorted(filter(is_leftover, workspace.mirror.changes(enters)))


def tool_output_filter(workspace: Workspace, generated: list[str]) -> Callable[[str, bool], bool]:
    """Return a test for the differences in a workspace that belong to its tools, and not to the work."""
    mirror, made_by_install = workspace.mirror, set(generated)

    @cache
    def is_output(folder: str) -> bool:
        if not folder:
            return False
        name, is_new = posixpath.basename(folder), not mirror.was_copied(folder)
        # A folder of source can have a marker too, as after `cmake .`.
        contents = os.listdir(workspace.root / folder) if is_new else []  # noqa: PTH208
        return folder in made_by_install or is_tool_output(name, contents) or is_output(posixpath.dirname(folder))

    def leaves_out(path: str, untracked: bool) -> bool:
        if not untracked:
            return workspace.stays_as_copied(path)
        if path in made_by_install or path in mirror.rewritten or mirror.is_untouched(path):
            return True
        in_output = any(is_under(path, folder) for folder in workspace.contents.unignored_output)
        return in_output or is_output(posixpath.dirname(path))

    return leaves_out


def is_tool_output(name: str, contents: dict[str, int] | list[str]) -> bool:
    """Tell whether a folder with this name and these entries was made by a package manager or a build tool."""
    return bool(names.holds_dependencies(name, contents) or names.is_tool_folder(name) or names.build_tool(contents))


def keep_copies(root: Path, paths: list[str], destination: Path) -> None:
    """Copy the regular files among `paths` to the same place under `destination`."""
    for path in paths:
        if (root / path).is_file() and not (root / path).is_symlink():
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, destination / path)


def collapse_ignored_folders(store: Store, paths: list[str]) -> list[str]:
    """Return the paths with a folder that is ignored as a whole standing for all that is in it."""
    if not paths:
        return []
    folders = [entry for entry in snapshot.ignored_paths(store) if entry.endswith("/")]
    named = (next((folder for folder in folders if path.startswith(folder)), path) for path in paths)
    return [storable(path) for path in dict.fromkeys(named)]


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


def _is_named_like_output(path: str) -> bool:
    name = posixpath.basename(path.rstrip("/"))
    is_output_folder = path.endswith("/") and name in _OUTPUT_FOLDERS
    return bool(is_output_folder or names.is_tool_folder(name) or names.is_report(name))


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK | os.X_OK):
        return False
    with path.open("rb") as file:
        return is_binary(file.read(8000).decode("latin-1"))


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
