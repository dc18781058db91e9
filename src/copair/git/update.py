"""Merging one tree's changes into another, and bringing files on disk from one tree to the next."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.git.change import Entry, Version, changed_files, moved_on
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Store, join_paths
from copair.process.command import CommandFailed


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def merge(store: Store, base: str, ours: str, theirs: str) -> Merge:
    """`ours` with the changes from `base` to `theirs`. A change that it already has is no conflict."""
    if ours == base:
        return Merge(theirs, [])
    our_changes = {entry.path: entry for entry in _differences(store, base, ours)}
    added = {path for path, entry in our_changes.items() if entry.new}
    our_folders = {str(folder) for path in added for folder in Path(path).parents}
    lines, conflicts = [], []
    for entry in _differences(store, base, theirs):
        version, mine = entry.new, our_changes.get(entry.path)
        if mine and mine.new != version and not (version := _merge_file(store, entry, mine)):
            conflicts.append(entry.path)
        elif version and (entry.path in our_folders or not added.isdisjoint(map(str, Path(entry.path).parents))):
            conflicts.append(entry.path)  # a file on one side is a folder on the other
        else:
            lines.append(
                f"{version.mode} {version.object_id}\t{entry.path}" if version else f"0 {'0' * len(base)}\t{entry.path}"
            )
    with store.index_of(ours) as index:
        store.git("update-index", "-z", "--index-info", stdin=join_paths(lines), env=index)
        return Merge(store.line("write-tree", env=index), conflicts)


def with_file(store: Store, tree: str, path: str, content: bytes) -> str:
    blob = store.line("hash-object", "-w", "--stdin", stdin=content)
    with store.index_of(tree) as index:
        store.git("update-index", "--add", "--replace", "--cacheinfo", "100644", blob, path, env=index)
        return store.line("write-tree", env=index)


def without_changes_to(store: Store, base: str, tree: str, paths: list[str]) -> str:
    """Return `tree` with these paths as they are in `base`."""
    lines = [
        f"{entry.old.mode} {entry.old.object_id}\t{entry.path}" if entry.old else f"0 {'0' * len(base)}\t{entry.path}"
        for entry in changed_files(store, base, tree, paths, renames=False)
    ]
    with store.index_of(tree) as index:
        store.git("update-index", "-z", "--index-info", stdin=join_paths(lines), env=index)
        return store.line("write-tree", env=index)


def obstacles(store: Store, current: str, wanted: str) -> list[str]:
    """What is on disk that `current` does not know of, such as an ignored file, and that `wanted` would replace."""
    entries = _differences(store, current, wanted)
    leaving = {store.root / entry.path for entry in entries if not entry.new}

    def in_the_way(path: Path) -> bool:
        if path.is_dir() and not path.is_symlink():
            return any(map(in_the_way, path.iterdir()))
        return os.path.lexists(path) and path not in leaving

    def blocked(path: str) -> bool:
        folders = [store.root / folder for folder in Path(path).parents[:-1]]
        return in_the_way(store.root / path) or any(in_the_way(f) for f in folders if f.is_symlink() or not f.is_dir())

    # A snapshot takes git's word for a file that is marked assume-unchanged or skip-worktree.
    replaced = {entry.path for entry in entries if entry.old and entry.old.mode != SUBMODULE_MODE}
    edited = [path for path in moved_on(store, current, replaced) if os.path.lexists(store.root / path)]
    return [*(entry.path for entry in entries if not entry.old and blocked(entry.path)), *edited]


def update_files(store: Store, current: str, wanted: str) -> None:
    """Each file is replaced in one step, so an update that is killed leaves every file at one version or the other."""
    entries = [e for e in _differences(store, current, wanted) if all(v.mode != SUBMODULE_MODE for v in e.versions)]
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
    """And the folders that this leaves empty."""
    with suppress(FileNotFoundError, NotADirectoryError):
        (root / path).unlink()
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()


def _differences(store: Store, base: str, tree: str) -> list[Entry]:
    return changed_files(store, base, tree, renames=False)


def _replace(source: Path, target: Path, entry: Entry) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    # Beside the target, to be on its file system.
    partial = target.with_name(".copair-partial")
    partial.unlink(missing_ok=True)
    try:
        shutil.copy(source, partial, follow_symlinks=False)
        if entry.old and entry.new and entry.old.mode == entry.new.mode != LINK_MODE and target.exists():
            shutil.copymode(target, partial)  # git does not know that a file is private
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _merge_file(store: Store, theirs: Entry, ours: Entry) -> Version | None:
    if not (theirs.old and theirs.new and ours.new):
        return None
    versions = (ours.new, theirs.old, theirs.new)
    if any(version.mode in (LINK_MODE, SUBMODULE_MODE) for version in versions):
        return None
    with tempfile.TemporaryDirectory(dir=store.folder) as folder:
        files = [Path(folder, str(number)) for number in range(3)]
        for file, version in zip(files, versions, strict=True):
            file.write_bytes(store.git("cat-file", "blob", version.object_id))
        try:
            merged = store.git("merge-file", "--stdout", "--quiet", *map(str, files))
        except CommandFailed:
            return None
    mode = ours.new.mode if theirs.new.mode == theirs.old.mode else theirs.new.mode
    return Version(theirs.path, mode, store.line("hash-object", "-w", "--stdin", stdin=merged))
