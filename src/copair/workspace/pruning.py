"""Deletes the frozen checkouts, workspaces and other cached files that nothing needs. All can be made again."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from copair.base import caches, folders
from copair.base.errors import Failure
from copair.base.homes import cache_home
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.workspace import pool
from copair.workspace.sync import files

IDLE_SECONDS = 14 * 24 * 3600
# Answers that are quick to find again, and the scratch folders that a killed process leaves.
# `boards/` is not among them: it holds the only history of other tools' boards.
_SMALL_CACHES = (
    "agents/*",
    "sandbox/*",
    "probe-*",
    "stage-*",
    "*/shell-*",
    "*/trials/*",
    "*/secret-versions.json",
    "*/source-values/*",
)


def prune_all() -> None:
    """Delete what has been idle for long in any project, and all that is idle of a project that no longer exists.

    What cannot be deleted now is left for the next time.
    """
    long_ago = time.time() - IDLE_SECONDS
    with suppress(OSError, Failure):
        for pattern in _SMALL_CACHES:
            for path in cache_home().glob(pattern):
                with suppress(OSError):
                    if path.lstat().st_mtime < long_ago:
                        folders.delete(path)
        keys = {folder.parent.name for folder in cache_home().glob("*/checkouts")}
        keys |= {folder.name for folder in pool.root().glob("*")}
        for key in keys:
            with suppress(OSError, Failure):
                _prune_project(key, long_ago)


def remove_idle(project: Project) -> list[Path]:
    """Delete the project's frozen checkouts and workspaces that no job uses or has reserved.

    Return the folders that remain of them, since they hold another user's files.
    """
    _remove_slots(project.key, unused_since=float("inf"))
    remains = files.undeletable_in(project.cache / "checkouts") + files.undeletable_in(pool.root() / project.key)
    for folder in remains:
        with suppress(PermissionError):
            folders.delete(folder)
    return [folder for folder in remains if folder.exists()]


def _prune_project(key: str, long_ago: float) -> None:
    cache = cache_home() / key
    if not caches.project_is_gone(cache):
        _remove_slots(key, unused_since=long_ago)
        return
    is_empty = _remove_slots(key, unused_since=float("inf"))
    if is_empty and caches.project_is_gone(cache):  # a project that was only moved may have come back meanwhile
        folders.delete(pool.root() / key)
        folders.delete(cache)


def _remove_slots(key: str, unused_since: float) -> bool:
    """Delete a project's free slots that have not been used since then. Return whether that was all of them."""
    checkouts = (cache_home() / key / "checkouts").glob("*.lock")
    workspaces = (pool.root() / key).glob("*.lock")
    removed = [_remove_slot(path, try_lock, unused_since) for path in checkouts]
    removed += [_remove_slot(path, _lock_workspace, unused_since) for path in workspaces]
    return all(removed)


def _lock_workspace(lock_file: Path) -> BinaryIO | None:
    return pool.lock_if_free(lock_file.with_suffix(""))


def _remove_slot(lock_file: Path, take_lock: Callable[[Path], BinaryIO | None], unused_since: float) -> bool:
    if lock_file.stat().st_mtime >= unused_since:
        return False
    lock = take_lock(lock_file)
    if not lock:
        return False
    folder, removed = lock_file.with_suffix(""), lock_file.with_suffix(".removed")
    with lock:
        # It is renamed first, so that a slot whose deletion was cut short is never taken for a whole one.
        files.remove(removed)
        if folder.exists():
            folder.rename(removed)
            files.remove(removed)
    return True
