"""Merging one tree's changes into another, and bringing files on disk from one tree to the next."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.base.process.command import CommandFailed
from copair.git.change import Entry, changed_files, moved_on
from copair.git.store import LINK_MODE, SUBMODULE_MODE, Store, join_paths, split_paths

_NOBODY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "copair"), ("EMAIL", "copair@example.invalid"), ("DATE", "@1 +0000"))
}


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def merge(store: Store, base: str, ours: str, theirs: str) -> Merge:
    """Return `ours` with the changes from `base` to `theirs`. A file in conflict stays as it is in `ours`."""
    if base in (ours, theirs):
        return Merge(theirs if ours == base else ours, [])

    def commit(tree: str, *parents: str) -> str:
        return store.line("commit-tree", "--no-gpg-sign", "-m", "merge", *parents, f"{tree}^{{tree}}", env=_NOBODY)

    # Before git 2.40, merge-tree takes its base only from the history of two commits.
    root = commit(base)
    sides = [commit(tree, "-p", root) for tree in (ours, theirs)]
    try:
        output = store.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    except CommandFailed as error:
        if error.status != 1 or not error.stdout:
            raise
        tree, *conflicts = filter(None, split_paths(error.stdout))
        # Where a file and a folder have the same name, git sets the file aside as `name~COMMIT`.
        names = [re.sub(r"~[0-9a-f]{40,}$", "", path) for path in conflicts]
        return Merge(without_changes_to(store, ours, tree, [*conflicts, *names]), list(dict.fromkeys(names)))
    return Merge(split_paths(output)[0], [])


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
