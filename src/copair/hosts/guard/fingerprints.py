"""Notices a session's edits to what no snapshot holds, such as a submodule's files or one marked skip-worktree."""

import os
from contextlib import suppress
from pathlib import Path

from copair.base import records
from copair.git import checkouts
from copair.git.snapshot import OWN_WORKTREE, Snapshot
from copair.git.store import Store


def of_left_out(store: Store, files: Snapshot) -> dict[str, str]:
    """Return, for each path that a snapshot left out, a value that changes when it is edited."""
    return {
        skipped.file: _fingerprint(store, skipped.file) for skipped in files.left_out if skipped.reason != OWN_WORKTREE
    }


def changed(store: Store, before: dict[str, str], now: dict[str, str], *, passed: str) -> list[str]:
    """Return the paths that were edited. A submodule that is still as in the tree `passed` was only left behind."""
    paths = [path for path in now if now[path] != before.get(path)]
    return [path for path in paths if path in before or now[path] not in _submodule_entry(store, passed, path)]


def _submodule_entry(store: Store, tree: str, path: str) -> str:
    if not os.path.lexists(store.root / path / ".git"):
        return ""
    return store.line("ls-tree", tree, "--", path)


def _fingerprint(store: Store, path: str) -> str:
    """Return a digest of a path's state or, for a repository with nothing uncommitted, the id of its commit."""
    if not os.path.lexists(store.root / path / ".git"):
        return records.digest(_stat(store.root / path))
    head, uncommitted = checkouts.status_of(store, path)
    if head and not uncommitted:
        return head
    inner = [name for name in uncommitted if name != path]
    return records.digest([head, [_fingerprint(store, name) for name in inner]])


def _stat(path: Path) -> list[int]:
    with suppress(OSError):
        info = path.lstat()
        return [info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns]
    return []
