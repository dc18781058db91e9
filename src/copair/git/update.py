"""Merges one tree's changes into another, and updates the files on disk from one tree to the next."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.base import records
from copair.base.folders import can_read
from copair.base.process.command import CommandFailed
from copair.git.change import ChangedFile, changed_files, modified_on_disk
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Store, join_paths, split_paths
from copair.git.trees import edited_tree

_FIXED_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "copair"), ("EMAIL", "copair@example.invalid"), ("DATE", "@1 +0000"))
}


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def merge(store: Store, base: str, ours: str, theirs: str) -> Merge:
    """Return `ours` with the changes from `base` to `theirs`. A file in conflict stays as it is in `ours`."""
    if ours == base:
        return Merge(theirs, conflicts=[])
    if theirs == base:
        return Merge(ours, conflicts=[])

    tree, unmerged = _merge_tree(store, base, ours, theirs)
    if not unmerged:
        return Merge(tree, conflicts=[])
    # Where a file and a folder have the same name, git 2.39 sets the file aside as `name~COMMIT`.
    conflicts = list(dict.fromkeys(re.sub(r"~[0-9a-f]{40,}$", "", path) for path in unmerged))
    # git 2.39 reports a conflict in a moved file only under its new path, and deletes our file at the old one.
    moves = _renames(store, base, theirs) + _renames(store, ours, tree)
    old_paths = [old for old, new in moves if new in conflicts]
    return Merge(without_changes_to(store, ours, tree, paths=[*unmerged, *conflicts, *old_paths]), conflicts)


def _merge_tree(store: Store, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Run git's merge. Return its tree, which may hold conflict markers, and the unmerged paths."""

    def commit(tree: str, *parents: str) -> str:
        options = ["--no-gpg-sign", "-m", "merge", *parents]
        return store.line("commit-tree", *options, f"{tree}^{{tree}}", env=_FIXED_IDENTITY)

    # Before git 2.40, merge-tree takes its base only from the history of two commits.
    root = commit(base)
    sides = [commit(tree, "-p", root) for tree in (ours, theirs)]
    try:
        output = store.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    except CommandFailed as error:
        if error.status != 1 or not error.stdout:
            raise
        output = error.stdout
    tree, *unmerged = filter(None, split_paths(output))
    return tree, unmerged


def _renames(store: Store, base: str, tree: str) -> list[tuple[str, str]]:
    """Return the old and the new path of each file that was renamed between two trees."""
    entries = changed_files(store, base, tree)
    return [(old.path, new.path) for old, new in entries if old and new and old.path != new.path]


def with_file(store: Store, tree: str, path: str, content: bytes) -> str:
    """Return `tree` with a regular file added or replaced."""
    blob = store.line("hash-object", "-w", "--stdin", stdin=content)
    with store.index_of(tree) as index:
        store.git("update-index", "--add", "--replace", "--cacheinfo", "100644", blob, path, env=index)
        return store.line("write-tree", env=index)


def without_changes_to(store: Store, base: str, tree: str, paths: list[str]) -> str:
    """Return `tree` with these paths as they are in `base`."""
    if not paths:  # to git, no paths are all paths
        return store.tree_of(tree)
    entries = changed_files(store, base, tree, paths, renames=False)
    restored = [entry.old for entry in entries if entry.old]
    added = [entry.path for entry in entries if not entry.old]
    return edited_tree(store, store.tree_of(tree), add=restored, remove=added)


def obstacles(store: Store, current: str, wanted: str) -> list[str]:
    """Return the paths where updating from `current` to `wanted` would destroy something on disk.

    That is anything that `current` does not hold, such as an ignored file.
    """
    entries = _differences(store, current, wanted)
    deleted = {store.root / entry.path for entry in entries if not entry.new}
    deleted_in_any_case = {str(path).lower(): path for path in deleted}

    def is_deleted(path: Path) -> bool:
        """On a disk that ignores case, a file that is renamed to another case is found under its new name too."""
        twin = deleted_in_any_case.get(str(path).lower())
        return path in deleted or (twin is not None and _is_one_file(path, twin))

    def in_the_way(path: Path) -> bool:
        if path.is_dir() and not path.is_symlink():
            return not can_read(path) or any(map(in_the_way, path.iterdir()))
        return os.path.lexists(path) and not is_deleted(path)

    def cannot_create(path: str) -> bool:
        parents = [store.root / parent for parent in Path(path).parents[:-1]]
        not_folders = [parent for parent in parents if parent.is_symlink() or not parent.is_dir()]
        return in_the_way(store.root / path) or any(map(in_the_way, not_folders))

    blocked = [entry.path for entry in entries if not entry.old and cannot_create(entry.path)]
    # A snapshot takes git's word for a file that is marked assume-unchanged or skip-worktree.
    replaced = {entry.path for entry in entries if entry.old and entry.old.mode != SUBMODULE_MODE}
    edited = [path for path in modified_on_disk(store, current, replaced) if os.path.lexists(store.root / path)]
    return [*blocked, *edited]


def update_files(store: Store, current: str, wanted: str) -> None:
    """Update the files on disk from the tree `current` to the tree `wanted`.

    Each file is replaced atomically, so an update that is killed leaves every file at one version or the other.
    """
    entries = [entry for entry in _differences(store, current, wanted) if not _is_submodule(entry)]
    written = [entry for entry in entries if entry.new]
    with store.index_of(wanted) as index, tempfile.TemporaryDirectory(dir=store.folder) as staging:
        paths = join_paths(entry.path for entry in written)
        store.git("checkout-index", f"--prefix={staging}/", "-z", "--stdin", stdin=paths, env=index)
        for entry in entries:
            if not entry.new:
                remove_file(store.root, entry.path)
        for entry in written:
            _replace(Path(staging, entry.path), store.root / entry.path, entry)


def remove_file(root: Path, path: str) -> None:
    """Delete a file, and the folders below `root` that this leaves empty."""
    with suppress(FileNotFoundError, NotADirectoryError):
        (root / path).unlink()
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()


def _differences(store: Store, base: str, tree: str) -> list[ChangedFile]:
    return changed_files(store, base, tree, renames=False)


def _is_one_file(path: Path, twin: Path) -> bool:
    return os.path.lexists(twin) and os.path.samestat(path.lstat(), twin.lstat())


def _is_submodule(entry: ChangedFile) -> bool:
    return any(version.mode == SUBMODULE_MODE for version in entry.versions)


def _is_file_with_same_mode(entry: ChangedFile) -> bool:
    if not entry.old or not entry.new:
        return False
    return entry.old.mode == entry.new.mode and entry.new.mode != LINK_MODE


def _replace(source: Path, target: Path, entry: ChangedFile) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    # The copy goes beside the target, since a rename cannot cross file systems.
    partial = target.with_name(".copair-partial")
    partial.unlink(missing_ok=True)
    try:
        shutil.copy(source, partial, follow_symlinks=False)
        if _is_file_with_same_mode(entry) and target.exists():
            shutil.copymode(target, partial)  # git does not know that a file is private
        if not partial.is_symlink():
            records.sync(partial)
        partial.replace(target)
        records.sync(target.parent)
    finally:
        partial.unlink(missing_ok=True)
